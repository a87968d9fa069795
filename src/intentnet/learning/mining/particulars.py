"""Tells what names one person or record from a setting, where the traces never varied a value."""

import re

_NAME = re.compile(
    r"(?:^|_)(?:u?u?id|(?<!page_)(?<!line_)(?:number|no)|email|phone|login|recipient|assignee"
    r"|(?:user|customer|client|account|patient|employee|member|person|contact)(?:_?name)?)s?$"
)
_NOBODY_IN_PARTICULAR = {"me", "self", "primary", "default", "root", "all", "*"}
_IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?<![\w.+-])(?!git@|no-?reply@)[\w.+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z]{2,63})+"
    r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|(?=\d*[a-f])[0-9a-f]{24,64}"
    r"|(?!(?i:iso|rfc|cp|windows|ieee)-?\d)[A-Za-z]{1,8}[_-]?(?!(?:19|20)\d\d(?:\d{4})?\b)\d{4,}(?:-\d+)*"
    r"|[a-z]{2,8}_(?=[a-z0-9]*[A-Z])(?=[A-Za-z]*\d)[A-Za-z0-9]{8,}"
    r"|(?:(?<=[a-z]s/)|(?<=id=)|(?<=id = ))(?!(?:19|20)\d\d\b)\d{3,}"
    r")(?![A-Za-z0-9])",
    re.ASCII,
)
_WITH_A_DIGIT = re.compile(r"(?<![\w.-])(?=[A-Za-z_.-]{0,40}\d)[\w.-]{2,}\w", re.ASCII)
_LONGEST_SEARCHED = 300
"""A longer text is a document, whose codes are seldom what the call is about."""


def is_identifier(name: str, text: str) -> bool:
    """By the argument's name, or by the value's shape."""
    is_named = _NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower())
    return text not in _NOBODY_IN_PARTICULAR and bool(is_named or _IDENTIFIER.fullmatch(text))


def identifiers_in(text: str) -> list[str]:
    return _IDENTIFIER.findall(text) if len(text) <= _LONGEST_SEARCHED else []


def codes_in(request: str) -> list[str]:
    """Its words that can hardly stand in an argument by chance."""
    return _IDENTIFIER.findall(request, 0, 2000) + _WITH_A_DIGIT.findall(request, 0, 2000)


def is_vocabulary(text: str) -> bool:
    """Whether it could be a program, a subcommand, a flag or a word of prose."""
    return len(text) < 3 or re.fullmatch(r"-.*|[a-z]+(?:[:-][a-z]+)*", text) is not None
