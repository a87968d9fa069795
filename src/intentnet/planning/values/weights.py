"""Hand-set log-odds that a candidate is a slot's value. Examples shift them."""

_KINDS_BY_SORT = {
    "email": "email 5, name -2, phrase -3, chinese -3",
    "url": "url 5, path 1.5, name -3, phrase -3, chinese -3",
    "phone": "phone 5, id 2, number 1, range 1, name -4, phrase -4, chinese -4",
    "date": "date 3.5, moment 3, period 2, year 0, name -2, phrase -3, chinese -3, quoted -1",
    "time": "time 3.5, moment 3.8, date 2, period 2, measure 1.5, name -2, phrase -2, chinese -2, quoted 0",
    "period": "period 3.5, measure 2, range 2, year 1, date 0, name -1, phrase -1, chinese -1",
    "path": "path 4, url 2.5, id 0.5, name -1, phrase -1.5, chinese -2",
    "id": "id 3, number 1.3, year 0, range 1, phone 0, email -1, name 0, phrase -2, chinese -3",
    "place": "name 2.3, id 0, path 0.5, chinese 0.3",
    "text": "quoted 2.6, clause 0, name 1.6, id 0, path -1, phrase 0",
    "name": "quoted 2.5, name 2, chinese 0.3, id 1, path 0, email -1",
    "person": "quoted 2, name 2, id 1.3, email 1.5",
    "column": "quoted 2.5, name 1.1, id 1.1, chinese 0.3, number -0.5",
    "currency": "name 0.5, phrase -1, chinese -1.5",
    "language": "name 1, phrase -1, chinese -1.5",
    "kind": "phrase 0.2, name 0.8, id 0",
    "other": "name 1.1, id 1.1, number -0.5, measure 0, path 1.2, "
    "email 1.5, chinese 0.3, year -1, range 0, period -1, url 0.5",
    "enum": "member 4, number 1.9, spelled 1.9, year 1.9",
    "boolean": "member 4",
    "object": "json 4",
    "#year": "year 4, number -1, spelled -2",
    "#id": "number 1.7, year 0, spelled -2",
    "#age": "number 1.5, year -3, spelled 1",
    "#share": "number 1.7, year -2, spelled 1",
    "#money": "number 1.7, year 0.5, spelled 0.5",
    "#count": "number 1.9, year -0.5, spelled 1.6",
    "#number": "number 1.7, year 0, spelled 1",
}
_KINDS = "quoted 1.7, known 4.2, json 3, phrase -0.3, chinese -0.3, clause -1.5"
_BEFORE = {
    "from": "from 2, between 1.5, since 2, starting 1.5, 从 2, "
    "自 1, to -2.5, until -2, and -1, 到 -2.5, 至 -2.5",
    "to": "to 2, into 2, until 2, through 1.5, and 0.7, 到 2, "
    "至 2, 去 2, 往 2, 成 2, from -2.5, between -1, 从 -2.5",
    "place": "in 1.3, at 0.7, near 1.3, for 0.3, 在 1.3, 于 1",
    "name": "named 2, called 2, titled 2, for 0.3, by -0.5, 叫 2",
    "person": "by 2, named 2, called 2, 由 2, 给 1.5, 叫 2",
    "text": "saying 3, says 2, about 1.5, regarding 1.5, : 1.5, ： 1.5, for 1, to -1, 说 2, 于 1, 索 1.5",
    "email": "to 0.5",
    "path": "in 0.3, of 0.3",
    "#count": "top 2, last 1.5, first 1.5, latest 1.5, 前 1.5",
}
_GENERAL = {
    "required": -0.9,
    "required within": -1.5,
    "optional": -2.9,
    "name before": 3.2,
    "name after": 2.7,
    "described before": 1.3,
    "described after": 1.0,
    "labelled": 1.0,
    "holds name": -2.0,
    "holds described": -1.5,
    "holds tool": -1.8,
    "off topic": -2.5,
    "rival": -1.2,
    "seen": 2.5,
    "seen for sort": 0.7,
    "like examples": 0.8,
    "in quotes": 0.5,
    "unit agrees": 2.0,
    "unit differs": -2.0,
    "list for many": 1.5,
    "list for one": -1.5,
    "negated": -6.0,
    "opens sentence": -2.5,
    "cut": -2.5,
    "cut left": -0.9,
    "cut right": -0.9,
    "joined": -0.7,
    "mixed": -1.0,
    "holds value": -1.5,
    "partial": -0.5,
    "unknown unit": -1.0,
    "one": -2.0,
    "in order": 0.5,
    "is what it takes": 2.0,
    "is something else": -1.0,
    "chinese:>的": 0.9,
    "name:>的": 0.5,
    "chinese:<是": 0.7,
    "chinese:<为": 0.7,
    "chinese:<的": -0.5,
    "phrase:>for": -0.7,
    "ends at name": 1.8,
    "starts at name": 1.3,
    "rest of clause": 3.0,
    "subject": 1.0,
    "form of another": -2.5,
    "path for file tool": 2.0,
    "pattern=*.a": 4.0,
    "file for folder": -2.5,
    "written to": 3.0,
    "long name": 0.3,
    "part of list": -1.0,
    "member is tool": -1.0,
    "one word": -2.5,
    "hint": -1.5,
    "stated": 1.0,
    "part of name": -2.0,
    "phrase of 2": 0.1,
    "phrase of 4": -0.5,
    "chinese of 5": -0.3,
}
UNLIKELY = -4.0
"""For a kind of candidate that no table pairs with the slot's sort."""


def _row(text: str) -> dict[str, float]:
    return {name: float(weight) for name, weight in map(str.split, text.split(", "))}


FIT = {sort: _row(_KINDS) | _row(row) for sort, row in _KINDS_BY_SORT.items()}
PRIOR = (
    _GENERAL
    | {"fit": 1.0}
    | {f"{sort}<{word}": weight for sort, row in _BEFORE.items() for word, weight in _row(row).items()}
)
