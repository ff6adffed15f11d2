"""Gives one spelling to each sound, and matches a patient's responses to that patient's stimuli."""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np
import pandas as pd

from cmcore import limits
from cmcore.errors import Faults, InputError, listed, quoted
from cmcore.tables import values
from cmcore.tables.sheets import recode
from cmcore.tables.sounds import sounds_of, split_frame

_SAME_SOUND = str.maketrans({"ɡ": "g", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "\u0361": None, "\u035c": None})
_SAMPA_CAPITALS = "SZTDNBGJLRXCHAEIOUVQY"


def label(cell: str) -> str | None:
    """A label without its slashes or brackets, and with look-alike letters made one."""
    cleaned = values.text(cell) or ""
    return values.text(re.sub(r"^(?:/([^/]+)/|\[([^][]+)\])$", r"\1\2", cleaned).translate(_SAME_SOUND))


def is_no_response(cell: str) -> bool:
    return re.fullmatch(r"|\?+|nr|n/r|no[ _-]?(response|answer)|\(none\)", cell, re.IGNORECASE) is not None


def align_labels(trials: pd.DataFrame) -> pd.DataFrame:
    """Respells categorical stimuli and responses. Each patient is settled from that patient's rows alone."""
    pairs = {role: _patient_pairs(trials, role) for role in limits.PER_PATIENT}
    for role, (_, patients, _) in pairs.items():
        sizes = np.bincount(patients + 1)
        if sizes.max() > limits.PER_PATIENT[role]:
            raise InputError(
                f"{_named(trials, int(sizes.argmax()) - 1)} has {sizes.max():,} different values of {role}, and the "
                f"limit is {limits.PER_PATIENT[role]:,}. Is that the right column? Choose with --column {role}=NAME."
            )

    own: dict[str, dict[int, set[str]]] = {"stimulus": defaultdict(set), "response": defaultdict(set)}
    for role, by_patient in own.items():
        for patient, text in zip(*pairs[role][1:]):
            if text is not None:
                by_patient[patient].add(text)
    faults, spellings = Faults(), {}
    anyone = set().union(*own["stimulus"].values())
    for patient, stimuli in own["stimulus"].items():
        responses = own["response"][patient]
        try:
            spellings[patient] = _spellings(frozenset(stimuli), frozenset(responses))
            if len(responses) > 1 and not anyone & {spellings[patient][text] for text in responses}:
                raise ValueError(
                    f"no response ({listed(sorted(responses), 5)}) is spelled like any stimulus "
                    f"({listed(sorted(stimuli), 5)}). Check the columns, or map labels with --label FROM=TO"
                )
        except ValueError as error:
            faults.add(f"{_named(trials, patient)}: {error}.")
    faults.raise_any()

    for role in own:
        combined, patients, texts = pairs[role]
        respelled = [text and spellings[patient][text] for patient, text in zip(patients, texts)]
        if respelled != texts:
            trials = trials.assign(**{role: recode(pd.factorize(combined)[0], respelled)})
    return trials


def _named(trials: pd.DataFrame, patient: int) -> str:
    return f"Patient {quoted(trials['patient'].cat.categories[patient])}" if patient >= 0 else "The table"


def _patient_pairs(trials: pd.DataFrame, role: str) -> tuple[np.ndarray, np.ndarray, list[str | None]]:
    """A code for each row's patient and value, then the patient and the value of each distinct code."""
    column = trials[role].astype("category")
    texts = np.array([None, *column.cat.categories], object)
    if len(texts) <= limits.PER_PATIENT[role] and role not in ("stimulus", "response"):
        return np.zeros(0, int), np.zeros(1, int), []  # nobody can be over the limit
    combined = trials["patient"].cat.codes.to_numpy().astype(np.int64) * len(texts) + column.cat.codes.to_numpy() + 1
    distinct = pd.unique(combined)
    return combined, distinct // len(texts), texts[distinct % len(texts)].tolist()


@lru_cache(maxsize=256)
def _spellings(stimuli: frozenset[str], responses: frozenset[str]) -> dict[str, str]:
    spellings = _merge_case(stimuli)
    merged = frozenset(spellings.values())
    sounds = sounds_of(merged, responses)
    has_sampa = any(_differ_as_sampa(text, text.lower()) and text in sounds for text in merged) and any(
        text.islower() for text in merged
    )
    strangers = set()
    for response in sorted(responses - stimuli):
        fits = [text for text in merged if text.casefold() == response.casefold()]
        if has_sampa and response in sounds:
            fits = [text for text in fits if not _differ_as_sampa(text, response)]
        if not fits and response in sounds:
            frame = split_frame(response)[1]
            fits = [
                text
                for text in merged
                if sounds.get(text) == sounds[response] and (frame == "_" or split_frame(text)[1] in (frame, "_"))
            ]
        if not fits:
            fits = [text for text in merged if split_frame(text)[0] == response]
        if len(fits) > 1:
            raise ValueError(
                f"the response {quoted(response)} could be any of the stimuli {listed(sorted(fits))}. Spell it as one "
                "of them, or score the consonant alone by mapping the stimuli with --label FROM=TO"
            )
        if fits:
            spellings[response] = fits[0]
        else:
            strangers.add(response)
    return spellings | _merge_case(frozenset(strangers))


def _merge_case(labels: frozenset[str]) -> dict[str, str]:
    """Spellings that differ only in case become one, unless SAMPA tells them apart."""
    kept: dict[str, list[str]] = defaultdict(list)
    spellings = {}
    for text in sorted(labels, reverse=True):
        twins = kept[text.casefold()]
        spellings[text] = next((twin for twin in twins if not _differ_as_sampa(twin, text)), text)
        twins += [text] if spellings[text] == text else []
    return spellings


def _differ_as_sampa(first: str, second: str) -> bool:
    """Whether two spellings differ just in the case of one letter that SAMPA has as a capital."""
    changed = [letter for letter, other in zip(first, second) if letter != other]
    word = len(first) > 2 and first[1:] == second[1:] and first.isalpha()
    return len(changed) == 1 and changed[0].upper() in _SAMPA_CAPITALS and not word
