import json
from datetime import date, timedelta

import pytest

from intentnet.graph.tool_info import ToolInfo
from intentnet.planning.plans import Example
from intentnet.planning.values import Filler, Wanted, learning, mentions

TEXT = {"type": "string"}
WHOLE = {"type": "integer"}
NUMBER = {"type": "number"}
FLAG = {"type": "boolean"}
DAY = {"type": "string", "format": "date"}


def takes(required="", **properties):
    return {"type": "object", "properties": properties, "required": required.split()}


def about(schema, description):
    return schema | {"description": description}


def fill(request, schema):
    return Filler([], {}).fill(request, [Wanted(schema)])[0]


def test_unmistakable_values_are_found_in_both_languages():
    text = "Send 'it's ok' to a@b.co on May 3rd, 2024 at 3pm. 把data/a.csv的3.5万元记到AB-12，见https://x.org/a。"
    assert [(text[m.start : m.end], m.kind, m.value) for m in mentions(text)] == [
        ("'it's ok'", "quoted", "it's ok"),
        ("a@b.co", "email", "a@b.co"),
        ("May 3rd, 2024", "date", "2024-05-03"),
        ("3pm", "time", "3pm"),
        ("data/a.csv", "path", "data/a.csv"),
        ("3.5万", "number", 35000),
        ("AB-12", "id", "AB-12"),
        ("https://x.org/a", "url", "https://x.org/a"),
    ]
    assert mentions("I'd like the users' names, e.g. what's on file") == []


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("1,250.5", 1250.5),
        ("-3", -3),
        ("2.5 million", 2_500_000),
        ("two hundred and forty-one", 241),
        ("三千五", 3500),
        ("一万零二十", 10020),
        ("三点五", 3.5),
    ],
)
def test_numbers_are_read_however_they_are_written(written, number):
    assert fill(f"set the amount: {written}", takes("amount", amount=NUMBER)) == {"amount": number}


@pytest.mark.parametrize(
    ("text", "schema", "args"),
    [
        (
            "move a.txt to old/b.txt",
            takes("dst src", dst=TEXT, src=TEXT),
            {"src": "a.txt", "dst": "old/b.txt"},
        ),
        ("晚上十一点叫我", takes("time", time=TEXT | {"pattern": r"^\d{2}:\d{2}$"}), {"time": "23:00"}),
        (
            "请包含交通数据",
            takes(a=about(FLAG, "是否包含交通数据"), b=about(FLAG, "是否包含人口数据")),
            {"a": True},
        ),
        ("add 54 and 24", takes("a b", a=WHOLE, b=WHOLE), {"a": 54, "b": 24}),
        ("wait for two hours", takes("seconds", seconds=WHOLE), {"seconds": 7200}),
        ("a tax rate of 7%", takes("rate", rate=about(NUMBER, "As a decimal")), {"rate": 0.07}),
        (
            "sales from March 1 to 2 April 2024",
            takes("end start", end=DAY, start=DAY),
            {"start": "2024-03-01", "end": "2024-04-02"},
        ),
        ("due May 3, 2024", takes("due", due=about(TEXT, "DD/MM/YYYY")), {"due": "03/05/2024"}),
        (
            "meet on 2024-08-10 at 3:30 pm",
            takes("start", start=about(TEXT, "YYYY-MM-DD HH:MM")),
            {"start": "2024-08-10 15:30"},
        ),
        (
            "invite Ann, Bo Li and Cy",
            takes("names", names={"type": "array", "items": TEXT}),
            {"names": ["Ann", "Bo Li", "Cy"]},
        ),
        (
            "copy it recursively, do not overwrite",
            takes(recursive=FLAG, overwrite=FLAG, verbose=FLAG),
            {"recursive": True, "overwrite": False},
        ),
        ("list open issues, not closed ones", takes(state={"enum": ["closed", "open"]}), {"state": "open"}),
        (
            "email bob@x.org saying the build is green",
            takes("to body", to=TEXT, body=TEXT, cc=TEXT),
            {"to": "bob@x.org", "body": "the build is green"},
        ),
        (
            "resize to width 30 and height 20",
            takes("size", size={"anyOf": [{"$ref": "#/$defs/Size"}, {"type": "null"}]})
            | {"$defs": {"Size": takes("width height", width=WHOLE, height=WHOLE)}},
            {"size": {"width": 30, "height": 20}},
        ),
        (
            "order sku A1 with quantity 2, and sku B2 with quantity 5",
            takes("rows", rows={"type": "array", "items": takes("sku quantity", sku=TEXT, quantity=WHOLE)}),
            {"rows": [{"sku": "A1", "quantity": 2}, {"sku": "B2", "quantity": 5}]},
        ),
        (
            'bill the rows [{"price": 3}]',
            takes("rows", rows={"type": "array", "items": takes(price=WHOLE)}),
            {"rows": [{"price": 3}]},
        ),
        (
            "\ufeff订一张2024年3月5日从上海到成都的机票，\r\n\r\n要经济舱",
            takes(
                "a b day",
                b=about(TEXT, "到达城市"),
                a=about(TEXT, "出发城市"),
                day=DAY,
                cabin={"enum": ["经济舱", "商务舱"]},
            ),
            {"a": "上海", "b": "成都", "day": "2024-03-05", "cabin": "经济舱"},
        ),
        (
            "搜索关于人工智能的论文，返回前十篇，不需要摘要",
            takes(
                "query",
                query=about(TEXT, "搜索关键词"),
                limit=about(WHOLE, "结果的数量"),
                abstract=about(FLAG, "是否返回摘要"),
            ),
            {"query": "人工智能", "limit": 10, "abstract": False},
        ),
        (
            "read the prices in data/a.csv",
            takes(table=TEXT | {"default": "data/b.csv"}, price_column=TEXT, price_unit=TEXT),
            {"table": "data/a.csv"},
        ),
        (
            "read prices from a.csv with price column Close",
            takes(csv=TEXT, price_column=TEXT),
            {"csv": "a.csv", "price_column": "Close"},
        ),
        ("post the alert https://x.org/a", takes(alert=TEXT, url=TEXT), {"url": "https://x.org/a"}),
        (
            "每周提醒一次，优先级高，不要英文",
            takes(
                every={"enum": ["Daily", "Weekly"]},
                priority=about({"enum": ["low", "high"]}, "任务的优先级"),
                language={"enum": ["English", "French"]},
            ),
            {"every": "Weekly", "priority": "high"},
        ),
        (
            "标题是登录页面无法打开，技能包括Python和SQL，工作地点待定",
            takes("title skills", title=about(TEXT, "标题"), skills=about({"type": "array"}, "所需技能")),
            {"title": "登录页面无法打开", "skills": ["Python", "SQL"]},
        ),
        ("查询销售部门的支出", takes("unit", unit=about(TEXT, "部门名称")), {"unit": "销售"}),
    ],
)
def test_arguments_come_from_the_wording(text, schema, args):
    assert fill(text, schema) == args


def test_tomorrow_becomes_a_date_where_a_format_is_asked_for():
    earliest = date.today() + timedelta(1)
    filled = date.fromisoformat(fill("remind me tomorrow", takes("day", day=DAY))["day"])
    assert earliest <= filled <= date.today() + timedelta(1)


@pytest.mark.parametrize(
    ("text", "schema"),
    [
        ("", takes("path", path=TEXT)),
        ("Delete the file", takes("path", path=TEXT)),
        ("Delete a.txt or b.txt", takes("path", path=TEXT)),
        ("帮我发一封邮件", takes("to", to=about(TEXT, "收件人邮箱"))),
        ("set the volume to 300", takes("volume", volume=WHOLE | {"maximum": 100})),
        ("set the count to 2.5", takes("count", count=WHOLE)),
        ("due 03/04/2024", takes("due", due=DAY)),
        ("due February 30, 2024", takes("due", due=DAY)),
        ("due 2024-03-03 \ud800", takes("due", due=about(TEXT, "dd-dd-dd") | {"pattern": "^x"})),
        ("use [NaN]", takes("rows", rows={"type": "array", "items": takes(price=NUMBER)})),
        ("due March 3", takes("due", due=DAY)),
        ("read the prices in a.csv", takes(price_column=TEXT)),
        ("分析高端市场", takes("risk", risk=about({"enum": ["low", "high"]}, "风险等级"))),
        ("resize to width 30", takes("size", size=takes("width height", width=WHOLE, height=WHOLE))),
        ("any mode", takes("mode", mode={"enum": ["fast", "safe"], "default": "safe"})),
    ],
)
def test_a_value_that_is_absent_doubtful_or_unfit_is_left_out(text, schema):
    assert fill(text, schema) == {}


def test_calls_share_a_value_that_both_need_and_skip_what_is_linked():
    weather, hotel = takes("city", city=TEXT), takes("city day", city=TEXT, day=DAY)
    calls = [Wanted(weather, "weather"), Wanted(hotel, "hotel", linked=["day"])]
    filled = Filler([], {}).fill("Check the weather in Oslo on 2024-05-01. Then book a hotel there.", calls)
    assert filled == [{"city": "Oslo"}, {"city": "Oslo"}]


def test_calls_of_one_tool_take_values_in_order_unless_their_spans_say_otherwise():
    text, schema = "weather in Oslo and weather in New York", takes("city", city=TEXT)
    oslo, york = {"city": "Oslo"}, {"city": "New York"}
    assert Filler([], {}).fill(text, [Wanted(schema, "w")] * 2) == [oslo, york]
    calls = [Wanted(schema, "w", (20, len(text))), Wanted(schema, "w", (0, 15))]
    assert Filler([], {}).fill(text, calls) == [york, oslo]


def test_broken_and_endless_schemas_spoil_no_other_parameter():
    schema = takes("path", path=TEXT, a=True, b={"type": 3, "enum": 1}, c={"$ref": "#"}, d={"pattern": "("})
    assert fill("read notes.txt", schema) == {"path": "notes.txt"}


@pytest.mark.parametrize("piece", ["a", "'a ", "1,", "a.", "a-", "[", "一", "A ", "9", "1年2月", "a@"])
def test_a_value_is_found_after_a_long_run_of_noise(piece):
    assert fill(piece * 1500 + "\nmail bo@x.org", takes("email", email=TEXT)) == {"email": "bo@x.org"}


def test_what_examples_teach_is_kept_until_they_change(tmp_path, monkeypatch):
    schema = takes(tint=TEXT)
    tools = {"paint": ToolInfo("paint", "read", input_schema=schema)}
    graph = {"nodes": [{"id": "a", "tool": "paint", "args": {"tint": "${input.x}"}}]}
    colours = ["red", "blue", "green", "pink", "grey", "white", "black", "brown"]
    examples = [Example(f"paint it in {colour}", graph, {"x": colour}) for colour in colours]

    def tint(known):
        return Filler(known, tools, tmp_path / "cache").fill("paint it in teal", [Wanted(schema, "paint")])[0]

    assert tint([]) == {}
    assert tint(examples) == {"tint": "teal"}
    (cache,) = (tmp_path / "cache").iterdir()
    assert "pink" not in json.dumps(json.loads(cache.read_bytes())["values"])
    with monkeypatch.context() as patch:
        patch.delattr(learning, "_learn")
        assert tint(examples) == {"tint": "teal"}
    cache.write_text("{")
    assert tint(examples) == {"tint": "teal"}
    bare = {"nodes": [{"id": "a", "tool": "paint", "args": {}}]}
    assert tint([Example(each.request, bare) for each in examples]) == {}
