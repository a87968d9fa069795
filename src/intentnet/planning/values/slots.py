"""The places in an input schema that take one value, and what each says about that value."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from msgspec import json

from intentnet.planning.values.dates import layout
from intentnet.planning.values.literals import mentions
from intentnet.planning.values.numbers import UNIT_ASKED
from intentnet.planning.values.words import terms, vocabulary
from intentnet.schemas import BadSchema, Schema

_MAX_DEPTH = 4
_MAX_SLOTS = 200
FORMS = ("path", "url", "email")
"""Sorts whose values are known by their form."""
_LIMITS = vocabulary("minimum maximum exclusiveMinimum exclusiveMaximum pattern minLength maxLength")
_SORTS = {
    "email": "email mail 邮箱",
    "url": "url uri link website endpoint webpage 网址 链接",
    "phone": "phone telephone mobile 电话 手机",
    "date": "date day deadline birthday since until dob 日期",
    "time": "time timestamp datetime 时间",
    "period": "duration period interval range timeframe term 时长 周期",
    "path": "path file filename filepath folder image video audio photo document csv pdf 路径 文件",
    "column": "column sheet 列名",
    "id": "id code key token number sku isbn symbol password "
    "version hash account 编号 标识 别码 代码 密钥 号码",
    "place": "city location country region destination origin address "
    "place state area 城市 地点 地区 位置 地址",
    "text": "text message content body description query keyword comment note subject sentence question "
    "prompt summary topic 内容 描述 消息 文本 关键 主题",
    "name": "name title company brand 名称 标题",
    "person": "author artist owner creator singer director user username person customer recipient "
    "作者 歌手 姓名 名字 责人 件人 系人",
    "currency": "currency 货币 币种",
    "language": "language 语言",
    "kind": "type category mode method format style status level genre unit 类型 类别 方式 格式",
}
_NUMBER_SORTS = {
    "year": "year 年份",
    "id": "id 编号",
    "age": "age 年龄",
    "share": "percent percentage rate ratio discount 百分 比例",
    "money": "price amount cost budget salary income fee balance principal 价格 金额 预算",
    "count": "count number quantity limit size top maximum total 数量 次数 人数",
}
_ROLES = {
    "from": "from start source src input origin begin since "
    "minimum departure pickup old 开始 起始 出发 最小 最低",
    "to": "to end target out output dst dest destination until maximum "
    "return arrival dropoff new 结束 截止 目标 目的 到达 最大 最高",
}
_PADDING = re.compile("列表|数组|唯一|具体|详细|用户(?=的)|需要|进行")
_EXAMPLES = re.compile(
    r"(?:\be\.?g\b\.?|such as|for example|examples?:|\blike\b|one of|options?:|values?:"
    r"|[(（]|[例比]?如|可选|包括)"
    r"[:：,，]?([^()（）。\n]{1,300})",
    re.I,
)


def _index(table: dict[str, str]) -> dict[str, str]:
    return {term: sort for sort, words in table.items() for term in terms(words)}


_SORT_OF, _NUMBER_SORT_OF = _index(_SORTS), _index(_NUMBER_SORTS)
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}


@dataclass(eq=False, slots=True)
class Slot:
    path: tuple[str | None, ...]
    """None stands for the items of a list of objects."""
    type: str
    """Of the value, or of each item when `many`."""
    many: bool
    required: bool
    siblings: tuple[str, ...]
    """What the object that holds the slot requires."""
    sort: str
    role: str
    name: dict[str, float]
    """The terms that name the value, with weights."""
    described: dict[str, float]
    members: list[Any]
    examples: list[str]
    description: str
    layout: str
    unit: str
    fraction: bool
    accepts: Callable[[Any], bool] | None

    @property
    def need(self) -> str:
        return (
            "required"
            if self.required
            else "required within"
            if self.path[-1] in self.siblings
            else "optional"
        )

    @property
    def key(self) -> str:
        return str(self.path[-1]).lower().replace("_", "")


@lru_cache(maxsize=2048)
def read_slots(encoded: bytes) -> tuple[list[Slot], Schema | None]:
    root = json.decode(encoded)
    walk = _walk(_resolved(root, root), root, (), True)
    return [slot for slot, _ in zip(walk, range(_MAX_SLOTS), strict=False)], _checker(root)


def _checker(schema: dict[str, Any]) -> Schema | None:
    with suppress(BadSchema):
        return Schema(schema)
    return None


def _part(schema: Any, key: str, kind: type) -> Any:
    """Tools publish schemas that are not valid, so a keyword of the wrong type counts as absent."""
    value = schema.get(key) if isinstance(schema, dict) else None
    return value if isinstance(value, kind) else kind()


def _resolved(schema: Any, root: dict[str, Any]) -> dict[str, Any]:
    """`schema` without its `$ref`, and as the first of its alternatives that is not null."""
    result = dict(schema) if isinstance(schema, dict) else {}
    for _ in range(_MAX_DEPTH):
        inner: Any = root
        if reference := _part(result, "$ref", str):
            for key in reference.split("/")[1:]:
                inner = _part(inner, key, dict)
        else:
            options = (each for key in ("anyOf", "oneOf", "allOf") for each in _part(result, key, list))
            usable = [each for each in options if isinstance(each, dict) and each.get("type") != "null"]
            if not usable:
                break
            inner = usable[0]
            if all("const" in each for each in usable):
                inner = {"enum": [each["const"] for each in usable]}
        result = inner | {k: v for k, v in result.items() if k not in ("$ref", "anyOf", "oneOf", "allOf")}
    kinds = [kind for kind in _part(result, "type", list) if kind != "null"]
    return result | {"type": kinds[0]} if kinds else result


def _walk(
    holder: dict[str, Any], root: dict[str, Any], path: tuple[str | None, ...], required: bool
) -> Iterator[Slot]:
    siblings = tuple(map(str, _part(holder, "required", list)))
    for name, raw in _part(holder, "properties", dict).items():
        schema = _resolved(raw, root)
        many = schema.get("type") == "array"
        item = _resolved(schema.get("items"), root) if many else schema
        needed = required and name in siblings
        fields = _part(item, "properties", dict)
        about = _part(schema, "description", str) or _part(item, "description", str)
        # An object is a slot too, since the request may hold it whole, as JSON.
        yield _slot(
            (*path, name), {"type": "object"} if fields else item, about[:600], many, needed, siblings
        )
        if fields and len(path) < _MAX_DEPTH:
            yield from _walk(item, root, (*path, name, None) if many else (*path, name), needed)


def _slot(
    path: tuple[str | None, ...],
    schema: dict[str, Any],
    description: str,
    many: bool,
    required: bool,
    siblings: tuple[str, ...],
) -> Slot:
    name, kind, form = str(path[-1]), _part(schema, "type", str), _part(schema, "format", str)
    gist = re.split(r"[(（，。]|\. |e\.g|such as", description, maxsplit=1)[0]
    own, said = [term for term in terms(name) if not term.isdigit()], terms(gist)
    chinese = [term for term in terms(_PADDING.sub(" ", gist)) if not term.isascii()]
    # An English name means nothing in a Chinese request, where the end of the description names the value.
    named = {term: 0.75**n for n, term in enumerate(reversed(chinese[-6:]))}
    named |= {term: 1 if len(own) == 1 else 1.3 / len(own) for term in own}
    outer = [term for key in path[:-1] for term in terms(key or "")]
    described = {term: 1 / (1 + n / 4) for n, term in enumerate(said[:12]) if term not in named}
    members = _part(schema, "enum", list) or ([schema["const"]] if "const" in schema else [])
    clues = [*terms(form), *reversed(own), *reversed(chinese[-3:]), *said[:2]]
    if kind == "boolean" or {str(each).lower() for each in members} == {"true", "false"}:
        sort = "boolean"
    elif members:
        sort = "enum"
    elif kind in ("number", "integer"):
        sort = "#" + next((_NUMBER_SORT_OF[term] for term in clues if term in _NUMBER_SORT_OF), "number")
    elif re.match(r"(?:num|number|count)_?of|(?:n|num)_", name, re.I):
        sort = "#count"
    elif kind == "object":
        sort = kind
    else:
        sort = next((_SORT_OF[term] for term in clues if term in _SORT_OF), "other")
        if sort == "other":
            sort = next(filter(None, map(_form, _examples(schema, ""))), sort)
        if sort in ("id", "place", "name"):
            sort = next((s for term in own if (s := _SORT_OF.get(term)) in ("email", "phone", "path")), sort)
        if sort == "name":
            sort = next((s for term in clues if (s := _SORT_OF.get(term)) in ("place", "person")), sort)
    wanted = layout(form, f"{description} {_part(schema, 'pattern', str)}")
    if "%d" in wanted and sort not in ("period", "enum") and kind in ("string", ""):
        sort = "date"
    role_words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    role_words += [*chinese, *gist.lower().split()[:2]]
    unit = UNIT_ASKED.search(f"_{name} {description}")
    limits = {key: value for key, value in schema.items() if key in _LIMITS}
    checker = _checker(limits) if limits else None
    return Slot(
        path=path,
        type=kind,
        many=many,
        required=required,
        siblings=siblings,
        sort=sort,
        role=next((_ROLE_OF[word] for word in role_words if word in _ROLE_OF), ""),
        name=named,
        described=dict.fromkeys(outer, 0.5) | described,
        members=members,
        examples=_examples(schema, description),
        description=description,
        layout=wanted,
        unit=unit[1].lower() if unit else "",
        fraction=schema.get("maximum") == 1
        or bool(re.search(r"decimal|fraction|小数|\b0(?:\.0)? ?(?:-|to|and|到) ?1\b", description)),
        accepts=checker.accepts if checker else None,
    )


def _form(example: str) -> str:
    whole = (each for each in mentions(example) if (each.start, each.end) == (0, len(example)))
    return next((each.kind for each in whole if each.kind in FORMS), "")


def _examples(schema: dict[str, Any], description: str) -> list[str]:
    found = [
        each for each in (*_part(schema, "examples", list), schema.get("default")) if isinstance(each, str)
    ]
    for listing in _EXAMPLES.findall(description):
        listing = re.sub(r"^\s*(?:e\.?g\.?|such as|[例比]?如)[:：,，]?", "", listing)
        found += re.split(r"[,，、;或]|\bor\b|\betc\b|等", listing)
    found += re.findall(r"""(?<!\w)['"“‘]([^'"”’]{1,40})['"”’]""", description)
    return list(dict.fromkeys(text for each in found if (text := each.strip(" .'\"“”‘’`"))))
