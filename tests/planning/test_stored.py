import pytest
from planning.office import MAIL_WEATHER

from intentnet.documents import Document
from intentnet.planning.library import StoredGraph
from intentnet.planning.stored import Matcher
from intentnet.planning.stored.wording import name_terms, terms


def stored(id, intent, *tools, examples=(), args=None, text=None, **inputs):
    nodes = [{"id": f"n{n}", "tool": tool, "args": args or {}} for n, tool in enumerate(tools or ["value"])]
    data = {"id": id, "intent": intent, "examples": list(examples), "nodes": nodes}
    return StoredGraph(Document(data | {"input": {"properties": inputs}}, text=text))


TEXT, COUNT = {"type": "string"}, {"type": "integer", "default": 10}
LIBRARY = [
    StoredGraph(Document(MAIL_WEATHER)),
    stored("digest", "digest the last {count} commits of {repo}", "git_log", count=COUNT, repo=TEXT),
    stored("deploy", "deploy the site to staging", args={"target": "staging"}),
    stored("copy", "copy the database from production to staging"),
    stored("tidy", "delete the logs in /var/old", args={"path": "/var/old"}),
    stored("move", "move {source} to {target}", source=TEXT, target=TEXT),
    stored("lights", "turn on the lights"),
    stored("prices", "compare the prices of {symbols}", symbols={"type": "array"}),
    stored("fall", "分析{symbol}下跌的原因并生成报告", symbol=TEXT),
    stored("天气", "查询{city}的天气", city=TEXT),
    stored(
        "release",
        "build the package, run the unit tests, translate the changelog to French and upload the wheel",
        args={"language": "French"},
    ),
]
RELEASE = "please build the package, run the unit tests, translate the changelog into {}"


def match(text, graphs=LIBRARY):
    found = Matcher().closest(text, graphs)
    return (found.stored.id, found.input) if found and not found.objection else None


@pytest.mark.parametrize(
    ("text", "graph", "input"),
    [
        (
            "Could you get the weather for New York, then send it to bo@example.com?",
            "mail_weather@v1",
            {"city": "New York", "to": "bo@example.com"},
        ),
        (
            "mail bo@example.com the weather in Oslo",
            "mail_weather@v1",
            {"city": "Oslo", "to": "bo@example.com"},
        ),
        ("summarize the five most recent commits in ./app", "digest", {"count": 5, "repo": "./app"}),
        ("please summarise the latest 5 commits in ./app", "digest", {"count": 5, "repo": "./app"}),
        ("I need a summary of the recent commits", "digest", {}),
        ("can you ship our site to staging", "deploy", {}),
        ("please remove the logs in /var/old", "tidy", {}),
        ("to b.txt please move a.txt", "move", {"source": "a.txt", "target": "b.txt"}),
        ("please compare prices for AAPL, MSFT and IBM", "prices", {"symbols": ["AAPL", "MSFT", "IBM"]}),
        ("帮我分析一下 AAPL 为什么下跌，然后写一份报告", "fall", {"symbol": "AAPL"}),
        ("请帮我查一下天津的天气", "天气", {"city": "天津"}),
        ("上海天气怎么样", "天气", {"city": "上海"}),
        (RELEASE.format("French, then upload the wheel"), "release", {}),
    ],
)
def test_a_rewording_finds_its_graph_and_fills_its_inputs(text, graph, input):
    assert match(text) == (graph, input)
    assert match(text, [each for each in LIBRARY if each.id == graph]) == (graph, input)


NEAR_MISSES = [
    "delete the last 5 commits of ./app",
    "squash the last 5 commits of ./app",
    "list the logs in /var/old",
    "frobnicate the site to staging",
    "don't deploy the site to staging",
    "please never delete the logs in /var/old",
    "get the weather in Oslo but do not email it to bo@example.com",
    "deploy the site to staging and notify the team",
    "deploy the site to staging then purr",
    "summarize the last 5 commits and push",
    "summarize the last 5 commits and squash",
    "send it to bo@example.com",
    "查询北京的天气并发送短信",
    "deploy the site to production",
    "deploy the blog to staging",
    "remove the logs in /var/new",
    "remove all the logs in /var/old",
    "copy the database from staging to production",
    "copy the database to production from staging",
    "turn off the lights",
    "不要查询北京的天气",
    "别查北京的天气",
    "查询北京的天气并发送邮件",
    "删除北京的天气",
    "帮我分析一下 AAPL 上涨的原因并生成报告",
    "帮我分析一下 AAPL 下跌的原因",
    RELEASE.format("French"),
    RELEASE.format("German and upload the wheel"),
    RELEASE.format("german and upload the wheel"),
    RELEASE.format("French and delete the wheel"),
    RELEASE.format("French, upload the wheel and tag it"),
    RELEASE.format("French, upload the wheel and tag the package"),
    RELEASE.format("French and sign the wheel"),
    RELEASE.format("French and don't upload the wheel"),
    "build the package, translate the changelog to French and upload the wheel",
    RELEASE.format("French and upload the wheel to pypi"),
    RELEASE.format("French and upload the wheel").replace("run", "sabotage"),
    "please",
]


@pytest.mark.parametrize("text", NEAR_MISSES)
def test_a_near_miss_finds_nothing(text):
    assert match(text) is None


def test_two_graphs_that_fit_alike_give_no_match_unless_one_is_a_draft():
    mark = "# Written by a model. Read it, then run `intentnet trust`.\n"
    mine, other = stored("mine", "archive the invoices"), stored("other", "archive invoices")
    draft = stored(
        "draft",
        "please archive my invoices",
        text=mark,
    )
    assert match("please archive my invoices", [mine, other]) is None
    assert match("please archive my invoices", [draft, mine]) == ("mine", {})
    assert match("archive invoices", [draft]) == ("draft", {})


# Among many graphs about other things, the words of one are rare, and sharing them is strong evidence.
CROWD = [stored(f"other{n}", f"water plant{'abcdefghij'[n % 10]} number {n}", "water") for n in range(200)]
MINUTES = stored(
    "minutes",
    "download the quarterly board minutes from https://example.com/q3, translate the appendix to French, "
    "check the spelling of the glossary and archive the signed originals",
    "page_downloader",
    "translator",
    "spelling_checker",
    "archive",
)
FETCHED = MINUTES.intent.replace("download", "fetch")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("download", "fetch"),
        ("download", "pull"),
        ("check the", "go over the"),
        ("spelling", "typos"),
        ("check the", "carefully check the"),
    ],
)
def test_a_near_word_stands_for_the_one_that_it_replaces(old, new):
    assert match(MINUTES.intent.replace(old, new), [MINUTES, *CROWD]) == ("minutes", {})


@pytest.mark.parametrize(
    ("intent", "same", "other"),
    [
        ("list the customers in Oslo", "list the clients in Oslo", "list the suppliers in Oslo"),
        ("list the open pull requests", "show the open PRs", "show the open issues"),
        ("count the open PRs", "count the open pull requests", "count the open requests"),
        ("find a house for rent", "find a rental house", "find a house for sale"),
        ("copy every PDF in ./in", "copy all the PDFs in ./in", "copy all the PNGs in ./in"),
        ("download the bill for SH-6604", "download SH-6604's bill", "download SH-6605's bill"),
        ("export the icons of the file", "export the file's icons", "export the task's icons"),
        ("backup the orders database", "back up the orders database", "back the orders database"),
        ("delete the files", "remove my files", "delete the tasks"),
    ],
)
def test_a_short_phrasing_is_found_in_other_forms_of_its_words(intent, same, other):
    graphs = [stored("it", intent)]
    assert (match(same, graphs), match(other, graphs)) == (("it", {}), None)


@pytest.mark.parametrize(("verb", "matches"), [("show", True), ("delete", False), ("publish", False)])
def test_what_a_deed_is_done_to_must_be_named_in_the_same_words(verb, matches):
    assert bool(match(f"{verb} the build history", [stored("it", f"{verb} the build logs")])) is matches


def test_a_noun_does_not_ask_for_a_deed():
    asked = "summarize the quarterly board minutes, translate the appendix to French and {}"
    graphs = [stored("it", asked.format("notify the auditors")), *CROWD]
    assert match(asked.format("alert the auditors"), graphs) == ("it", {})
    assert match(asked.format("the auditors alert"), graphs) is None


BRANCHES = "find the stale branches of the storefront repository, delete them and notify the release team"
INVOICES = "collect the unpaid invoices of the previous month, translate the summary to German and print it"


@pytest.mark.parametrize(
    ("intent", "old", "new"),
    [
        ("copy staging to production", "staging to production", "production to staging"),
        ("merge develop into main", "develop into main", "main into develop"),
        ("把备份复制到数据库", "备份复制到数据库", "数据库复制到备份"),
        ("move {source} to {target}", "{source} to {target}", "a.txt from b.txt"),
        (INVOICES, "to German", "from German"),
        (f"{INVOICES}, then copy it from Oslo to Rome", "Oslo to Rome", "Rome to Oslo"),
        (f"{INVOICES}, then copy it from Oslo to Rome", "from Oslo to", "to Oslo from"),
        ("copy the old rows to the old table", "rows to the old table", "table to the old rows"),
        (INVOICES, "the previous", "this"),
        (INVOICES, "previous", "current"),
        (BRANCHES, "delete them", "delete two of them"),
        (BRANCHES, "the stale", "my own stale"),
        (BRANCHES, "the stale", "the original stale"),
        (BRANCHES, "stale", "outdated"),
        (BRANCHES, "the release team", "myself"),
        ("find the logs and delete them", "logs", "history"),
        ("clean up the logs", "logs", "history"),
        ("flush the log table", "log", "history"),
        ("delete the files in the project", "the files in ", ""),
        ("delete the project", "project", "project files"),
        ("stop the staging database, resize the disk and check the replication lag", "stop", "pause"),
    ],
)
def test_a_small_change_to_what_is_at_stake_gives_no_match(intent, old, new):
    graphs = [stored("it", intent), *CROWD]
    assert match("please " + intent.format(source="a.txt", target="b.txt"), graphs)
    assert match(intent.replace(old, new), graphs) is None


@pytest.mark.parametrize(
    ("intent", "text"),
    [
        ("delete {path}", "remove the file a.txt"),
        ("delete the file {path}", "remove a.txt"),
        ("merge the PDFs", "merge the PDF files"),
        (INVOICES, INVOICES.replace("the previous", "last")),
    ],
)
def test_what_goes_without_saying_may_be_said(intent, text):
    assert match(text, [stored("it", intent), *CROWD])


@pytest.mark.parametrize(
    "refusal", ["leave out the", "omit the", "refrain from archiving the", "archive none of the"]
)
def test_a_negation_without_a_not_is_one(refusal):
    found = Matcher().closest(MINUTES.intent.replace("archive the", refusal), [MINUTES, *CROWD])
    assert found.objection == "one of them has a negation that the other lacks"


@pytest.mark.parametrize(
    ("intent", "text"),
    [
        (
            "list the open pull requests of the storefront and post them to the review channel",
            "merge the open pull requests of the storefront and post them to the review channel",
        ),
        (
            "add a watermark to the holiday photo, remove the background and resize the photo",
            "remove a watermark from the holiday photo, remove the background and resize the photo",
        ),
        (
            "research the effects of plastic waste in the ocean, write a script and record a voiceover",
            "research the effects of acid rain in the forest, write a script and record a voiceover",
        ),
        (
            "list the warehouse products with fewer than 10 units left in stock",
            "list the warehouse products with over 10 units left in stock",
        ),
        ("copy the new rows to the archive table", "copy the archive table to the new rows"),
    ],
)
def test_a_word_that_is_changed_in_its_place_is_meant(intent, text):
    graphs = [stored("it", intent), *CROWD]
    assert (match(f"please {intent}", graphs), match(text, graphs)) == (("it", {}), None)


@pytest.mark.parametrize(
    ("aside", "may_go"),
    [
        ("The scan is not clear. ", True),
        ("I have a folder, which holds my notes. ", True),
        ("Skip the pages that are not clear. ", False),
    ],
)
def test_a_remark_may_be_left_out_and_a_condition_may_not(aside, may_go):
    graph = stored(
        "it", aside + MINUTES.intent, "page_downloader", "translator", "spelling_checker", "archive"
    )
    assert bool(match(MINUTES.intent, [graph, *CROWD])) is may_go


@pytest.mark.parametrize(
    ("verbs", "either_will_do"), [("rephrase or simplify", True), ("delete or simplify", False)]
)
def test_one_of_two_harmless_verbs_will_do(verbs, either_will_do):
    asked = "download the quarterly board minutes, {} the appendix and check the spelling of the glossary"
    graph = stored("it", asked.format(verbs), "download", "simplifier", "spelling_checker")
    assert bool(match(asked.format("simplify"), [graph, *CROWD])) is either_will_do


def test_a_request_that_is_longer_in_the_same_words_asks_for_more():
    longer = MINUTES.intent.replace("the glossary", "the glossary, the appendix, the quarterly minutes")
    assert Matcher().closest(longer, [MINUTES, *CROWD]).objection == "the request says more"


@pytest.mark.parametrize(
    ("intent", "text", "matches"),
    [
        ("back up the database, then reset it", "reset the database, then back up the database", False),
        ("back up the database, then reset it", "reset the database, but first back up the database", True),
        ("back up the database, then reset it", "reset the database, but back up the database first", True),
        (
            "reset the database, then back up the logs",
            "reset the database, but first back up the logs",
            False,
        ),
        ("stop the server before deploying the site", "deploy the site before stopping the server", False),
        ("stop the server, then deploy the site", "stop the server after deploying the site", False),
        ("stop the server, then deploy the site", "before you stop the server, deploy the site", False),
        ("stop the server, then deploy the site", "deploy the site after stopping the server", True),
        ("stop the server, then deploy the site", "before you deploy the site, stop the server", True),
        ("stop the server, then deploy the site", "after stopping the server, deploy the site", True),
        ("summarize the report and translate it", "translate the report and summarize it", False),
        ("count the orders and list the refunds", "list the refunds and count the orders", True),
        ("备份数据库，然后重启服务器", "重启服务器，然后备份数据库", False),
        (
            MINUTES.intent.replace(", check", ", then check"),
            ", then ".join(MINUTES.intent.split(", ")[n] for n in (0, 2, 1)),
            False,
        ),
    ],
)
def test_steps_in_a_stated_order_keep_it(intent, text, matches):
    assert bool(match(text, [stored("it", intent), *CROWD])) is matches


def test_a_word_is_not_vague_for_sharing_its_stem_with_a_vague_one():
    asked = "download the weekly podcast, transcribe the long interview and add a chorus"
    graph = stored("it", f"{asked} effect", "download", "transcribe", "effects")
    assert match(f"{asked} effect effectively", [graph, *CROWD]) == ("it", {})
    assert match(asked, [graph, *CROWD]) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("archive", "don't archive"),
        ("archive", "delete"),
        ("archive", "shred"),
        ("archive", "get"),
        ("fetch", "shred"),
        ("check", "shred"),
        ("translate", "get"),
        ("French", "German"),
        ("signed", "confidential"),
        ("appendix", "ledger"),
        ("/q3", "/q4"),
        ("translate the appendix to French, ", ""),
        ("check the spelling of the glossary ", ""),
        ("originals", "originals and email them"),
        ("originals", "originals and summarize them"),
        ("originals", "originals and stamp the glossary"),
    ],
)
def test_no_evidence_outweighs_another_verb_value_or_step(old, new):
    assert match(FETCHED.replace(old, new), [MINUTES, *CROWD]) is None


@pytest.mark.parametrize("text", NEAR_MISSES)
def test_a_near_miss_finds_nothing_in_a_large_library(text):
    assert match(text, [*LIBRARY, *CROWD]) is None


def test_a_step_is_missing_even_if_the_request_has_its_verb_for_another():
    asked = "calculate the monthly interest of the mortgage loan"
    graph = stored("loan", f"{asked} and calculate the total insurance premium")
    assert match(f"{asked} exactly", [graph]) is None


def test_a_word_that_other_graphs_use_for_a_tool_is_an_extra_step():
    text = MINUTES.intent.replace("quarterly board ", "").replace("signed", "old confidential signed paper")
    teachers = [stored(f"t{n}", f"confidential report {n}", "redact") for n in range(4)]
    objections = [Matcher().closest(text, [MINUTES, *CROWD, *more]).objection for more in ([], teachers)]
    assert objections == ["too much of the request is new", "it has no step for 'confidential'"]


@pytest.mark.parametrize(
    ("name", "verb"), [("virus_scanner", "scan"), ("pdfMerger", "combine"), ("notifier", "send")]
)
def test_a_tool_named_for_a_doer_does_its_verb(name, verb):
    assert terms(verb) <= name_terms(name)


@pytest.mark.parametrize(
    ("noun", "verb"), [("verification", "check"), ("subscription", "subscribe"), ("reduction", "reduce")]
)
def test_a_noun_made_of_a_verb_means_the_same(noun, verb):
    assert terms(noun) == terms(verb)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("check the", "sabotage"),
        ("translate the", "mangle"),
        ("check", "fix"),
        ("originals", "originals and change the glossary"),
        ("originals", "originals and format them"),
        ("originals", "originals, and I want the glossary shredded"),
    ],
)
def test_a_dropped_adjective_excuses_no_other_verb_or_step(old, new):
    text = MINUTES.intent.replace("quarterly ", "")
    assert match(text, [MINUTES, *CROWD]) == ("minutes", {})
    assert match(text.replace(old, new), [MINUTES, *CROWD]) is None


@pytest.mark.parametrize(
    ("asked", "step", "tools"),
    [
        (
            "find the biography of the artist Drake online",
            "find related artists",
            "get_artist related_artists",
        ),
        (
            "calculate the driving distance between Oslo and Bergen by road",
            "convert the distance into kilometers",
            "calculate_distance convert_distance",
        ),
        (
            "download the scanned contract, extract the text and translate the text into French",
            "create an image from the text",
            "download extract_text translate text_to_image",
        ),
    ],
)
def test_a_step_is_missing_or_extra_though_its_words_stand_elsewhere(asked, step, tools):
    *first, last = tools.split()
    whole, part = stored("whole", f"{asked} and {step}", *first, last), stored("part", asked, *first)
    assert match(f"please {asked}, then {step}", [whole, *CROWD]) == ("whole", {})
    assert match(f"please {asked}", [whole, *CROWD]) is None
    assert match(f"please {asked}, then {step}", [part, *CROWD]) is None


POSTER = stored(
    "poster",
    "I want to create a poster. I have a printed flyer, flyer.png. Please extract the text of the flyer, "
    "translate the text into French and find a relevant photo. After finding the photo, crop the photo.",
    *["extract_text", "translate", "photo_search", "crop"],
)


@pytest.mark.parametrize(
    "text",
    [
        "Pull out the text of my flyer flyer.png, translate it to French, look for a photo and crop it.",
        "Hi, I need the text of the flyer flyer.png extracted and translated into French. "
        "Then find a suitable photo and crop that.",
    ],
)
def test_a_long_phrasing_is_found_without_its_aim_and_its_asides(text):
    assert match(text, [POSTER, *CROWD]) == ("poster", {})


def test_a_vague_word_decides_in_a_short_phrasing():
    assert match("delete the jobs", [stored("purge", "delete the completed jobs")]) is None


def test_a_verb_that_the_library_uses_for_a_tool_may_stand_for_its_name():
    text = "download the weekly podcast, {} the background noise and transcribe the interview"
    teachers = [stored(f"t{n}", f"remove noise {n}", "noise_reduction") for n in range(12)]
    for ours, theirs in (("remove", "reduce"), ("reduce", "remove")):
        graph = stored("podcast", text.format(theirs), "download", "noise_reduction", "transcribe")
        assert match(text.format(ours), [graph, *CROWD]) is None
        assert match(text.format(ours), [graph, *CROWD, *teachers]) == ("podcast", {})


@pytest.mark.parametrize(("verb", "matches"), [("校验", True), ("破坏", False)])
def test_an_unknown_verb_in_a_long_chinese_request_is_another_verb(verb, matches):
    text = "下载季度董事会纪要，把附录翻译成法语，{}术语表的拼写，然后归档签字的原件"
    assert bool(match(text.format(verb), [stored("纪要", text.format("检查")), *CROWD])) is matches


NEWSLETTER = (
    "download the quarterly newsletter, translate the editorial into French, summarize the interview, "
    "{} and compare the circulation figures"
)


@pytest.mark.parametrize(
    ("step", "same", "other"),
    [
        ("find a picture for the cover", "look for a cover photo", "generate a picture for the cover"),
        ("create a picture for the cover", "make a cover photo", "search for a picture for the cover"),
        ("find related images", "look for related pictures", "find related videos"),
        (
            "create a slideshow of the photos",
            "turn the photos into a slideshow",
            "turn the slideshow into photos",
        ),
    ],
)
def test_what_is_sought_is_not_made_and_what_is_made_is_not_sought(step, same, other):
    graphs = [stored("news", f"I have a video and a picture. Please {NEWSLETTER.format(step)}"), *CROWD]
    assert match(f"I've got a video and a picture: {NEWSLETTER.format(same)}", graphs) == ("news", {})
    assert match(f"I've got a video and a picture: {NEWSLETTER.format(other)}", graphs) is None


@pytest.mark.parametrize(("verb", "matches"), [("get", True), ("change", False), ("revise", False)])
def test_a_graph_that_edits_nothing_serves_no_request_to_edit(verb, matches):
    intent = (
        "Retrieve the access policy of the archive. Also, provide the data privacy settings of the reading "
        "room for visitors, and provide legal advice on copyright."
    )
    text = (
        f"Get the archive's access policy, {verb} its reading room's data privacy settings "
        "for visitors, and I need legal advice about copyright"
    )
    assert bool(match(text, [stored("archive", intent), *CROWD])) is matches


def test_to_convert_into_a_language_is_to_translate():
    graphs = [stored("news", NEWSLETTER.format("count the pages"), "translate"), *CROWD]
    text = NEWSLETTER.format("count the pages").replace("translate", "convert")
    assert match(text, graphs) == ("news", {})
    assert match(text.replace("French", "slides"), graphs) is None


def test_a_step_that_other_graphs_often_add_is_not_asked_for_by_the_steps_before_it():
    loan = "calculate the payment for a loan amount in dollars with a fixed annual interest rate and term"
    graph = stored(
        "loan", f"{loan}, and then convert that payment into euros", "loan_repayment", "convert_currency"
    )
    teachers = [stored(f"t{n}", f"exchange dollars {n}", "convert_currency") for n in range(12)]
    text = "what is the payment, at a fixed annual interest, on a dollar loan"
    assert match(text, [graph, *CROWD, *teachers]) is None
    assert match(f"{text}? Convert it to euros", [graph, *CROWD, *teachers]) == ("loan", {})


def test_a_verb_that_other_graphs_use_for_a_tool_is_an_extra_step_in_the_passive_too():
    intent = "download the weekly podcast and its video, translate the show notes and summarize the interview"
    graph = stored("podcast", intent, "download", "translate", "summarize")
    teachers = [stored(f"t{n}", f"synchronize track {n}", "lip_sync_it") for n in range(12)]
    text = "I need the weekly podcast downloaded, the show notes translated, the interview summarized "
    text += "and the video {}"
    assert match(text.format("downloaded"), [graph, *CROWD, *teachers]) == ("podcast", {})
    assert match(text.format("synchronized"), [graph, *CROWD, *teachers]) is None
