"""Checks frames against the pandera schemas in `cmcore.schemas`."""

from functools import cache
from importlib.resources import files

import pandas as pd
import pandera.pandas as pandera


@cache
def load_schema(name: str) -> pandera.DataFrameSchema:
    return pandera.DataFrameSchema.from_yaml(files("cmcore.schemas").joinpath(f"{name}.yaml").read_text("utf-8"))


def conform(frame: pd.DataFrame, name: str, keys: tuple[str, ...] = ()) -> pd.DataFrame:
    """A frame that cmcore built, with the schema's types and its columns in the schema's order, after `keys`.

    A failure here is a bug, and stops a wrong number from being shown.
    """
    schema = load_schema(name)
    own = [column for column, rule in schema.columns.items() if rule.required or column in frame]
    ordered = frame.reindex(columns=list(dict.fromkeys([*keys, *own]))).reset_index(drop=True)
    return schema.validate(ordered, lazy=True, inplace=True)


def as_plain_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Categorical columns as ordinary strings, which take new values and group without surprises."""
    return frame.assign(
        **{
            str(name): column.cat.categories.astype("str").array.take(column.cat.codes.to_numpy(), allow_fill=True)
            for name, column in frame.items()
            if isinstance(column.dtype, pd.CategoricalDtype)
        }
    )
