"""Tells words and sentences that were answered freely from a closed set of words."""

import re
from collections.abc import Mapping

from cmcore.sounds.spelling import MISSING_VALUES, clean_label, is_no_response

# What a score counts. Every closed set counts syllables.
SYLLABLES, WORDS, SENTENCES = "syllables", "words", "words in sentences"
BARE_SCORE = "(score)"  # the stimulus of a row that holds only a total

_A_LIST = 20  # different words; a smaller set is soon learned
_MOSTLY = 0.75
_FEW_ERRORS = 3
_WORD_TESTS = re.compile(
    r"\b(cnc|cvc|nu.?6|ab|pb.?k?|w.?22|m?lnt|nva|mono\w*|bis[ií]\w*|freiburg\w*|\w*silber|words?|w[oö]rter|palabras)\b",
    re.IGNORECASE,
)


def is_closed_set(pairs: Mapping[tuple[str, str | None], float], repeats: float) -> bool:
    """Whether the answers to some words were chosen from among them.

    `pairs` has the trials of each stimulus and response, and `repeats` is how often a word came in one test.
    """
    played = {_plain(stimulus) for stimulus, _ in pairs}
    errors = [
        (answer, trials)
        for (stimulus, response), trials in pairs.items()
        if response and not is_no_response(response) and response not in MISSING_VALUES
        if (answer := _plain(response)) != _plain(stimulus)
    ]
    strangers = {answer for answer, _ in errors} - played
    wrong, among_them = sum(trials for _, trials in errors), sum(n for answer, n in errors if answer in played)
    small = len(played) < _A_LIST
    if repeats >= (1.5 if small else 3):
        return len(strangers) < _FEW_ERRORS or (among_them >= _MOSTLY * wrong and len(strangers) <= len(played))
    return (wrong >= _FEW_ERRORS and among_them >= _MOSTLY * wrong) or (small and wrong == among_them > 0)


def _plain(label: str) -> str:
    return clean_label(label).casefold()


def counted_in_test(name: str) -> str:
    """What a bare score counts, by its test's name. Sentences give the wider interval, so they are the safer guess."""
    return WORDS if _WORD_TESTS.search(name) and not re.search("sentenc|satz|sätz|fras", name, re.I) else SENTENCES
