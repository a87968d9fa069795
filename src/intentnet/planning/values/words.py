"""A request as tokens, and how near each token is to a word."""

import re
from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from intentnet.planning.values.literals import Mention, mentions


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = vocabulary(
    """a an the this that these those my our your his her their its it i me we us you he she they them of
    in on at to for from by with without as into onto about over under between during within through via
    per and or but nor if so than then also too is are was were be been being am do does did have has had
    will would should shall can could may might must not no please what which who whom whose when where
    why how there here any some all each both such very just only up out off after before since until till
    while first next finally lastly additionally furthermore afterwards once now named called titled
    labelled labeled saying using based regarding including specific specifically given following i'm i'd
    i'll let's what's it's don't like want need help tell give show get find provide retrieve know thanks
    thank e g eg etc 's"""
)
CHINESE_FUNCTION_WORDS = vocabulary(
    """的 了 是 为 在 和 与 及 或 把 将 给 从 到 至 对 我 你 您 他 她 请 吗 呢 吧 并 都 也 想 去 叫 用 这
    那 里 我们 帮我 帮忙 一下 一个 一些 一份 一张 这个 那个 这些 然后 以及 并且 而且 还有 另外 同时 需要
    想要 希望 能否 可以 是否 关于 有关 包括 使用 通过 根据 进行 名为 叫做 设为 设置为 改为 改成 分别 最近
    目前 现在 正在 如何 什么 哪些 怎么样 多少 查询 查看 查找 搜索 获取 了解 知道 告诉 提供 位于 针对
    特别是 主要 查 分析 评估 计算 统计 生成 创建 制定 推荐 预测 检查 添加 删除 更新 修改 设置 安排 预订
    播放 发送 打开 关注 返回 计划 打算 准备 考虑 看看 一家 一款 一种 一封 一条 一次 我家 喜欢 特别 尤其
    比如 例如 大约 已经 应该 麻烦 比较 平时 大概 当前 当时 方面 左右 非常 有 找 发 订 能 要 但 再 就 还 很
    让 向 感兴趣 今年"""
)
NEGATIONS = vocabulary("not no don't dont never without except excluding exclude disable skip 不 别 无 非 勿")
_HAN = "\u4e00-\u9fff"
_TOKEN = re.compile(rf"[^\W{_HAN}]+(?:(?:[-&/]|['’](?!s\b))[^\W{_HAN}]+)*[+#]{{0,2}}|['’]s\b|\S|\n")
_PIECE = re.compile(rf"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[{_HAN}]+")
# Ordinary words that hold a function character, which must not split them.
_COMPOUNDS = vocabulary(
    """用户 用品 用电 用水 用餐 用途 应用 费用 信用 作用 通用 商用 家用 利用 在线 存在 行为 华为 成都 首都
    都市 对象 对话 对比 派对 目的 发展 发动 发电 发票 发布 发热 发烧 发现 发生 开发 研发 出发 批发 头发
    沙发 订单 订阅 能源 能力 能量 能耗 智能 性能 功能 技能 节能 阳能 有机 有效 有限 所有 重要 摘要 要求
    就业 还款 再生 方向 公里 里程 阿里 调查 审查 思想 和平 温和 参与 到达 到期 供给 过去 普及"""
)
_CHINESE_FUNCTION = re.compile(
    "|".join(sorted(CHINESE_FUNCTION_WORDS | _COMPOUNDS, key=lambda word: (-len(word), word)))
)
_ABBREVIATIONS = vocabulary("mr mrs ms dr st prof vs")
_SYNONYMS = {"identifier": "id", "num": "number", "qty": "quantity", "repo": "repository", "dir": "folder"}
_SYNONYMS |= {"directory": "folder", "msg": "message", "max": "maximum", "min": "minimum", "old": "age"}
_SYNONYMS |= {"q": "query", "lang": "language", "lat": "latitude", "lon": "longitude", "lng": "longitude"}
ENDING = "ies?|ied|ing|ed|es|ely|(?<!s)s|e|y"
_REACH = 5.0


def is_chinese(text: str) -> bool:
    return "\u4e00" <= text[:1] <= "\u9fff"


@lru_cache(maxsize=20000)
def stem(word: str) -> str:
    word = _SYNONYMS.get(word, word)
    return re.sub(f"(?<=...)(?:{ENDING})$", "", word)


def terms(text: str) -> list[str]:
    """The stems of a name or a description. Chinese gives pairs of characters."""
    found: list[str] = []
    for piece in _PIECE.findall(text):
        if is_chinese(piece):
            found += (pair for i in range(len(piece) - 1) if "的" not in (pair := piece[i : i + 2]))
        elif piece.lower() not in FUNCTION_WORDS:
            found.append(stem(piece.lower()))
    return found


class Token(NamedTuple):
    start: int
    end: int
    word: str
    kind: str
    """word, chinese, function, value, pause (punctuation) or stop (the end of a sentence)."""
    mention: Mention | None = None


_WIDTHS = {"word": 1.0, "chinese": 0.5, "function": 0.35, "value": 1.6, "pause": 0.2, "stop": 4.0}


class Text:
    def __init__(self, text: str):
        self.text = text = text.encode(errors="replace").decode()  # JSON has no lone surrogates.
        self.lowered = text.replace("İ", "i").lower()  # The one letter whose lower case is longer.
        self.tokens: list[Token] = []
        at = 0
        for mention in mentions(text):
            self._read(at, mention.start)
            word = text[mention.start : mention.end].lower()
            self.tokens.append(Token(mention.start, mention.end, word, "value", mention))
            at = mention.end
        self._read(at, len(text))
        self.starts = [token.start for token in self.tokens]
        widths = (1.5 if t.word in (",", "，", "、", "and", "和") else _WIDTHS[t.kind] for t in self.tokens)
        self._offsets = [0.0, *accumulate(widths)]
        self.sentence = list(accumulate(int(token.kind == "stop") for token in self.tokens))
        self.places: dict[str, list[tuple[int, int]]] = {}
        """The runs of tokens at which each term stands."""
        for i, token in enumerate(self.tokens):
            if token.kind == "word":
                for term in terms(text[token.start : token.end]):
                    self.places.setdefault(term, []).append((i, i + 1))
            elif is_chinese(token.word) and is_chinese(self.word(i + 1)):
                self.places.setdefault(self.pair(i), []).append((i, i + 2))
        self._near: dict[str, tuple[dict[int, float], dict[int, float]]] = {}

    def _read(self, start: int, end: int) -> None:
        matches = _CHINESE_FUNCTION.finditer(self.text, start, end)
        function = {at for match in matches if match[0] not in _COMPOUNDS for at in range(*match.span())}
        for match in _TOKEN.finditer(self.text, start, end):
            word = match[0].lower().replace("’", "'")
            if is_chinese(word):
                kind = "function" if match.start() in function else "chinese"
            elif word in FUNCTION_WORDS and not (len(word) > 1 and match[0].isupper()):
                kind = "function"
            elif word[0].isalnum():
                kind = "word"
            elif word == "." and self.tokens and _is_abbreviation(self.tokens[-1].word):
                kind = "pause"
            else:
                kind = "stop" if word in ".!?;。！？；\n" else "pause"
            self.tokens.append(Token(match.start(), match.end(), word, kind))

    def word(self, i: int) -> str:
        return self.tokens[i].word if 0 <= i < len(self.tokens) else ""

    def pair(self, i: int) -> str:
        """The Chinese term that starts at this token."""
        return self.word(i) + self.word(i + 1)

    def kind(self, i: int) -> str:
        return self.tokens[i].kind if 0 <= i < len(self.tokens) else "stop"

    def between(self, first: int, last: int) -> str:
        """The text of the tokens from `first` up to, but without, `last`."""
        return self.text[self.tokens[first].start : self.tokens[last - 1].end] if first < last else ""

    def covering(self, start: int, end: int) -> tuple[int, int]:
        return bisect_left(self.starts, start), bisect_left(self.starts, end)

    def near(self, term: str) -> tuple[dict[int, float], dict[int, float]]:
        """By token index, from 0 to 1: how closely `term` precedes it, and how closely it follows."""
        if term not in self._near:
            before: dict[int, float] = {}
            after: dict[int, float] = {}
            offsets = self._offsets
            for first, last in self.places[term]:
                i = last
                while i < len(offsets) and (gap := offsets[i] - offsets[last]) < _REACH:
                    before[i] = 0.6**gap
                    i += 1
                i = first
                while i >= 0 and (gap := offsets[first] - offsets[i]) < _REACH / 2:
                    after[i] = max(after.get(i, 0), 0.3**gap)
                    i -= 1
            self._near[term] = before, after
        return self._near[term]

    def negated(self, first: int) -> bool:
        for i in range(first - 1, first - (6 if is_chinese(self.word(first)) else 4), -1):
            if self.kind(i) in ("stop", "pause", "value") or self.word(i) in ("but", "and", "但"):
                break
            if self.word(i) in NEGATIONS and self.word(i - 1) not in ("分", "特", "类", "性", "级", "识"):
                return self.word(i + 1) not in ("more", "less", "later", "超", "少", "低", "同", "常")
        return False


def _is_abbreviation(word: str) -> bool:
    return word in _ABBREVIATIONS or (len(word) == 1 and "a" <= word <= "z")
