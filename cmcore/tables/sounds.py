"""Which English sound a label stands for, in IPA, SAMPA or plain letters, bare or in a frame."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files


def _load(name: str) -> dict[str, dict[str, str]]:
    rows = csv.DictReader(files("cmcore.tables").joinpath(name).read_text("utf-8").splitlines())
    return {row["sound"]: row for row in rows}


CONSONANTS, VOWELS = _load("consonants.csv"), _load("vowels.csv")
_SOUNDS = CONSONANTS | VOWELS
_SPELLED = {spelling: sound for sound, row in _SOUNDS.items() for spelling in (sound, *row["spellings"].split())}
_SAMPA = {row["sampa"]: sound for sound, row in _SOUNDS.items() if row["sampa"]}
_RANK = {sound: rank for rank, sound in enumerate(_SOUNDS)}
_VOWEL = "aeiouɑæəɪʊʌɛɔAEIOUː:"
_IN_VOWELS = re.compile(f"([{_VOWEL}]*)([^{_VOWEL}]+)([{_VOWEL}]*)")
_IN_CONSONANTS = re.compile(r"([hbHB])(.+)([dtDT])")


def split_frame(label: str) -> tuple[str, str]:
    """A label's consonant, and the vowels around it with a gap for it: "aSHa" gives "SH" and "a_a"."""
    found = _IN_VOWELS.fullmatch(label)
    return (found[2], f"{found[1]}_{found[3]}".lower()) if found else (label, "_")


@lru_cache(maxsize=256)
def sounds_of(stimuli: frozenset[str], responses: frozenset[str] = frozenset()) -> dict[str, str]:
    """The sound of each label that has one. The stimuli, as a set, settle the notation and the frame."""
    readings = [_consonants(stimuli, responses), _vowels(stimuli, responses)]
    return max(readings, key=lambda reading: len(stimuli & reading.keys()))


def is_sampa(spellings: Iterable[str]) -> bool:
    """Whether capitals carry meaning: some spellings have none, and all the others are SAMPA symbols."""
    spellings = list(spellings)
    capitals = [spelling for spelling in spellings if spelling != spelling.lower()]
    return len(capitals) < len(spellings) and all(spelling in _SAMPA for spelling in capitals)


def in_phonetic_order(labels: Iterable[str], stimuli: Iterable[str] | None = None) -> list[str]:
    """Labels with like sounds side by side, as Miller and Nicely order them. Unknown ones come last."""
    given = frozenset(labels)
    sounds = sounds_of(given if stimuli is None else frozenset(stimuli), given)
    return sorted(given, key=lambda label: (_RANK.get(sounds.get(label, ""), len(_RANK)), len(label), label))


def is_unusual(stimulus: str | None, response: str | None) -> bool:
    """Whether a confusion between two sounds crosses Miller and Nicely's groups."""
    groups = [CONSONANTS.get(sound or "", {}).get("group") for sound in (stimulus, response)]
    return all(groups) and groups[0] != groups[1]


def _consonants(stimuli: frozenset[str], responses: frozenset[str]) -> dict[str, str]:
    parts = {label: split_frame(label) for label in stimuli | responses}
    frames = {parts[label][1] for label in stimuli}
    # Words such as "gee" and "the" are not spelled by their sounds, so only a plain frame is taken off.
    if len(frames) > 1:
        frames = {frame for frame in frames if re.fullmatch("[aiuɑ]?_[aiuɑ]?", frame)}
    if frames == {"_"}:
        frames |= {"_a", "a_a", "_ɑ", "ɑ_ɑ"}
    spellings = {label: core for label, (core, frame) in parts.items() if frame in frames or frame == "_"}
    sounds = _look_up(spellings, stimuli, CONSONANTS)
    # "j" is the first sound of "yes" in IPA, and of "jam" in plain letters.
    others = {spellings[label].lower(): sound for label, sound in sounds.items() if label in stimuli}
    for label in [label for label in sounds if spellings[label].lower() == "j"]:
        if "y" in others:
            sounds[label] = "dʒ"
        elif "dʒ" not in others.values() and not any(
            not spelling.isascii() or spelling in _SAMPA for spelling in spellings.values()
        ):
            del sounds[label]
    return sounds


def _vowels(stimuli: frozenset[str], responses: frozenset[str]) -> dict[str, str]:
    spellings = {label: label for label in stimuli | responses}
    whole = _look_up(spellings, stimuli, VOWELS)
    framed = {label: found for label in spellings if (found := _IN_CONSONANTS.fullmatch(label))}
    frames = {(framed[label][1] + framed[label][3]).lower() if label in framed else "" for label in stimuli}
    phonetic = any(not found[2].isascii() or found[2] in _SAMPA for found in framed.values())
    if len(frames) == 1 and phonetic and not all(label.isupper() for label in stimuli):
        inner = {label: found[2] for label, found in framed.items() if (found[1] + found[3]).lower() in frames}
        return _look_up(spellings | inner, stimuli, VOWELS)
    # The letters a, e, i, o and u say too little by themselves: "e" and "o" differ between languages.
    return {} if stimuli <= set("aeiou") else whole


def _look_up(spellings: dict[str, str], stimuli: frozenset[str], kind: dict[str, dict[str, str]]) -> dict[str, str]:
    sent = [spelling for label, spelling in spellings.items() if label in stimuli]
    sampa = is_sampa(sent) or any(spelling.lower() in sent for spelling in sent if spelling != spelling.lower())
    sounds = {}
    for label, spelling in spellings.items():
        capital = sampa and (spelling in _SAMPA or (len(spelling) == 1 and spelling.isupper()))
        sound = _SAMPA.get(spelling) if capital else _SPELLED.get(spelling.lower())
        if sound in kind:
            sounds[label] = str(sound)
    return sounds
