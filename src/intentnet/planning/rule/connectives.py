"""The small words between and beside two steps, which tell whether one works on the other's result."""

import re

from intentnet.planning.rule.steps import Step
from intentnet.planning.rule.wording import Wording

_BETWEEN = {
    "set_apart": r"\b(?:also|additionally|separately|as well)\b",
    "new_material": r"\bI (?:also )?have\b",
}
_AT_TARGET = {
    "based_on": r"based on|according|as per|to match|using the",
    "users_own": r"\b(?:my|provided|given|following|specified)\b",
    "the_original": r"\b(?:original|same)\b",
}
_POINTING_BACK = {
    "the_result": r"\b(?:result\w*|final)\b",
    "it": r"\b(?:it|them)\b",
    "its": r"\b(?:its|their)\b",
}
_BY_MEANS_OF = r"\b(?:using|by|based on|according)\b"
_MADE_FROM = rf"{_BY_MEANS_OF}|\b(?:from|with|of)\b"
_AIM = r"(?:want|like|need) to (?:create|make)"


def connective_signs(wording: Wording, source: Step, target: Step) -> dict[str, float]:
    def says(pattern: str, start: int, end: int) -> bool:
        return bool(re.compile(pattern, re.I).search(wording.bare, start, end))

    between = min(source.place, target.place), max(source.place, target.place)
    at_target = target.clause[0], target.span[1]
    is_forward, is_close = source.place < target.place, not says(r"[.!?] ", *between)
    return {
        **{key: is_forward and says(pattern, *between) for key, pattern in _BETWEEN.items()},
        **{key: says(pattern, *at_target) for key, pattern in _AT_TARGET.items()},
        **{key: is_forward and says(pattern, *at_target) for key, pattern in _POINTING_BACK.items()},
        "values_between": is_forward * min(wording.literals_in(between), 2),
        "made_from_source": is_close and not is_forward and says(_MADE_FROM, *between),
        "made_by_target": is_close and is_forward and says(_BY_MEANS_OF, *between),
        "side_by_side": is_close and is_forward and says(r"\band\b", *between) and not says(",", *between),
        "source_is_aim": says(_AIM, source.clause[0], source.place),
        "target_is_aim": says(_AIM, target.clause[0], target.place),
        "source_is_done": says(r"\wed\b", max(source.place - 6, 0), source.place + 12),
    }
