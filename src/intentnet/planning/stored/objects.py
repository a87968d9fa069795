"""What a wording seeks and what it makes: "find a picture" is not "draw a picture", nor "find a video"."""

from itertools import dropwhile, takewhile

from intentnet.planning.stored.lexicon import PREPOSITIONS, SEEKING
from intentnet.planning.stored.profiles import MEDIA, Wording
from intentnet.planning.stored.wording import Token
from intentnet.planning.terms import stem

_SEEKING = set(map(stem, SEEKING.split()))
_CONVERTING = ("turn", "convert", "transform")
_ENDS_OBJECT = set(PREPOSITIONS.split())


class _Objects:
    def __init__(self, wording: Wording):
        self._wording = wording
        verbs = {each.verb: stem(wording.word(each.verb)) for each in wording.clauses if each.verb}
        converting = [verb for verb, word in verbs.items() if word in _CONVERTING]
        making = [verb for verb in verbs if verb.term in ("create", "draw") and verb not in converting]
        self.sought = self._after([verb for verb, word in verbs.items() if word in _SEEKING])
        self.converted = self._after(converting)
        self.results = self._after([token for token in wording.tokens if token.term == "into"])
        self.made = self._after(making) | self.results

    def _after(self, marks: list[Token]) -> set[str]:
        tokens, found = self._wording.tokens, set[str]()
        for mark in marks:
            phrase = takewhile(
                lambda each: each.kind not in ("stop", "joiner") and each.term not in _ENDS_OBJECT,
                dropwhile(lambda each: each.term == "for", tokens[tokens.index(mark) + 1 :]),
            )
            found.update(each.term for each in phrase if each.kind == "word")
        return found


def other_objects(request: Wording, phrasing: Wording) -> set[str]:
    """The request's terms for things that have another part in the phrasing."""
    ours, theirs = _Objects(request), _Objects(phrasing)
    new, gone, unmade = ours.sought - theirs.sought, theirs.sought - ours.sought, theirs.made - ours.made
    found = (new & unmade) | (gone & (ours.made - theirs.made))
    if gone & MEDIA:
        found |= new & MEDIA
    if ours.results - theirs.made:
        found |= ours.converted & unmade
    return found
