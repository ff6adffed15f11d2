"""Feature tables: the built-in English ones, and those that users supply."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from cmcore import limits
from cmcore.errors import Faults, InputError, choices, quoted
from cmcore.tables import values
from cmcore.tables.columns import table_below
from cmcore.tables.labels import label
from cmcore.tables.sheets import PathLike, Sheet, frame_sheet, open_sheets
from cmcore.tables.sounds import CONSONANTS, VOWELS, sounds_of, split_frame

_VOWEL_FEATURES = ("height", "backness", "tenseness")
BUILT_IN = {
    "english": ("voicing", "manner", "place", "nasality", "affrication", "duration"),
    "english-consonants": ("voicing", "manner", "place"),
    "english-vowels": _VOWEL_FEATURES,
    "miller-nicely": ("voicing", "nasality", "affrication", "duration", "place"),
}
FeatureSource: TypeAlias = PathLike | pd.DataFrame
Classes = dict[str, dict[str, str]]  # feature, then label, then class


@dataclass(frozen=True)
class FeatureTable:
    """A built-in table by its name, or a user's classes."""

    name: str
    own: Classes | None = None

    def classes(self, stimuli: frozenset[str], responses: frozenset[str]) -> Classes:
        """Each feature's class for the labels that have one."""
        sounds = sounds_of(stimuli, responses)
        if self.own is None:
            vowels = self.name == "english" and any(sound in VOWELS for sound in sounds.values())
            known = CONSONANTS | VOWELS
            return {
                feature: {text: known[sound][feature] for text, sound in sounds.items() if feature in known[sound]}
                for feature in (_VOWEL_FEATURES if vowels else BUILT_IN[self.name])
            }
        listed = frozenset(text for classes in self.own.values() for text in classes)
        entries = {text: _entry(text, sounds.get(text), listed, stimuli) for text in stimuli | responses}
        return {
            feature: {text: classes[entry] for text, entry in entries.items() if entry in classes}
            for feature, classes in self.own.items()
        }


def _entry(text: str, sound: str | None, listed: frozenset[str], stimuli: frozenset[str]) -> str | None:
    """The row of a user's table for a label: by its spelling, without its shared frame, or by its sound."""
    core, frame = split_frame(text)
    if text in listed:
        return text
    if core in listed and {split_frame(stimulus)[1] for stimulus in stimuli} == {frame}:
        return core
    same = [entry for entry, its_sound in sounds_of(listed).items() if its_sound == sound]
    return same[0] if len(same) == 1 else None


def load_features(source: FeatureSource) -> FeatureTable:
    """A built-in table, or a file or frame with the labels in its first column and a column for each feature."""
    if isinstance(source, pd.DataFrame):
        frame = source if pd.api.types.is_integer_dtype(source.index) else source.reset_index()
        return FeatureTable("a supplied table", _read(frame_sheet(frame, "features")))
    if os.fspath(source) in BUILT_IN:
        return FeatureTable(os.fspath(source))
    if not Path(source).is_file():
        raise InputError(f"--features: {quoted(source)} is not a file or a built-in table. {choices(source, BUILT_IN)}")
    return FeatureTable("a supplied table", _read(open_sheets(Path(source))[0]))


def _read(sheet: Sheet) -> Classes:
    rows = [(number, row) for number, row in enumerate(sheet.top) if not row[0].startswith("#")] if sheet.top else []
    widest = max((sum(map(bool, row[1:])) for _, row in rows), default=0)
    if not 0 < widest <= limits.FEATURES:
        raise InputError(f"{sheet.place}: expected a column of labels, then 1 to {limits.FEATURES} of features.")
    header = next(number for number, row in rows if sum(map(bool, row[1:])) == widest)
    sheet.top[header][0] = sheet.top[header][0] or "label"
    table, faults = table_below(sheet, header, (), {}), Faults()
    table.typed = {name: name for name in table.cells}
    features = [name for n, name in enumerate(table.cells) if not (n and name.casefold() in ("remarks", "notes"))]
    first = next((name for name in features if table.cells[name].is_unique), features[0])
    features.remove(first)
    labels = list(table.convert(first, lambda cell: label(values.required_text(cell)), faults))
    columns = {name: list(table.convert(name, lambda cell: values.text(cell.casefold()), faults)) for name in features}
    for row in table.cells.index[pd.Index(labels).duplicated()][:10]:
        faults.add(f"{sheet.at(row)}: this label is listed twice.")
    if not labels or not features:
        faults.add(f"{sheet.place}: there are no labels, or no features, under the header.")
    faults.raise_any()
    return {
        name: {text: value for text, value in zip(labels, column) if isinstance(value, str)}
        for name, column in columns.items()
    }
