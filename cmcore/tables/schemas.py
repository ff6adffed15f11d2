"""Checks frames against the schemas in `cmcore.schemas`.

They are in pandera's format. Its own check costs a millisecond a column, which is most of the time of a small table.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Protocol

import pandas as pd
import yaml


class SchemaError(Exception):
    """A frame that cmcore built breaks its schema."""


@dataclass(frozen=True)
class Rules:
    """What a column may hold. A schema with any other rule fails to load."""

    dtype: Any
    nullable: bool = False
    required: bool = True
    unique: bool = False
    isin: list[object] | None = None
    in_range: dict[str, float] | None = None
    greater_than_or_equal_to: float | None = None

    def broken_by(self, column: pd.Series) -> Iterator[str]:
        if not self.nullable and column.hasnans:
            yield "nullable"
        if self.unique and not column.is_unique:
            yield "unique"
        if self.isin is not None and not all(value in self.isin or pd.isna(value) for value in column.unique()):
            yield "isin"
        if self.in_range is not None:
            values = column.to_numpy()
            if ((values < self.in_range["min_value"]) | (values > self.in_range["max_value"])).any():
                yield "in_range"
        if self.greater_than_or_equal_to is not None and (column.to_numpy() < self.greater_than_or_equal_to).any():
            yield "greater_than_or_equal_to"


@dataclass(frozen=True)
class Schema:
    columns: dict[str, Rules]


@cache
def load_schema(name: str) -> Schema:
    text = files("cmcore.schemas").joinpath(f"{name}.yaml").read_bytes()
    columns = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["columns"]
    return Schema({column: Rules(**rules) for column, rules in columns.items()})


def conform(frame: pd.DataFrame, name: str, keys: Sequence[str] = ()) -> pd.DataFrame:
    """A frame that cmcore built, with the schema's types and its columns in the schema's order, after `keys`.

    A failure here is a bug, and stops a wrong number from being shown. Only a frame with no rows may lack a column.
    """
    schema = dict(load_schema(name).columns)
    if "level" in frame and frame["level"].dtype == "str":  # the user's own key, as it was typed
        schema.pop("level", None)
    own = [column for column, rules in schema.items() if rules.required or column in frame]
    names = list(dict.fromkeys([*keys, *own]))
    ordered = (frame[names] if len(frame) else frame.reindex(columns=names)).reset_index(drop=True)
    columns = {str(heading): column for heading, column in ordered.items()}
    for heading in schema.keys() & columns.keys():
        rules = schema[heading]
        if columns[heading].dtype != rules.dtype:
            columns[heading] = columns[heading].astype(rules.dtype)
        for rule in rules.broken_by(columns[heading]):
            raise SchemaError(f"the column {heading} of {name} breaks its rule {rule}")
    return pd.DataFrame(columns, copy=False)


def from_records(records: Iterable[Mapping[str, object]], name: str, others: Iterable[str] = ()) -> pd.DataFrame:
    """Rows that each leave out the columns that they have no value for. They may hold `others` beside the schema's."""
    frame = pd.DataFrame(list(records))
    required = [column for column, rule in load_schema(name).columns.items() if rule.required]
    if unknown := set(frame.columns) - {*load_schema(name).columns, *others}:
        raise KeyError(f"the schema {name} has no column {sorted(unknown)}")
    return frame.reindex(columns=list(dict.fromkeys([*frame, *required])))


def is_result_table(header: Sequence[str]) -> bool:
    """Whether a header ends as that of a table that cmcore wrote."""
    names = tuple(filter(None, header))
    return any(names[-len(own) :] == own for own in _result_columns())


@cache
def _result_columns() -> list[tuple[str, ...]]:
    inputs = ("trials.yaml", "audiograms.yaml", "patients.yaml")
    paths = [
        path for path in files("cmcore.schemas").iterdir() if path.name.endswith(".yaml") and path.name not in inputs
    ]
    schemas = (load_schema(path.name.removesuffix(".yaml")) for path in paths)
    return [tuple(name for name, rules in schema.columns.items() if rules.required) for schema in schemas]


def as_plain_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Categorical columns as ordinary strings, which take new values and group without surprises."""
    return frame.assign(
        **{
            str(name): column.cat.categories.astype("str").array.take(column.cat.codes.to_numpy(), allow_fill=True)
            for name, column in frame.items()
            if isinstance(column.dtype, pd.CategoricalDtype)
        }
    )


class Row(Protocol):
    """A row of a frame. Its schema gives the names and types of its fields."""

    def __getattr__(self, name: str) -> Any: ...


def records(frame: pd.DataFrame) -> list[Row]:
    """The rows of a small frame."""
    return list(frame.itertuples(index=False))
