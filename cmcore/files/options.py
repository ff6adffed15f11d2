"""What a user can say about input files."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field

from cmcore.errors import InputError, choices, option, quoted
from cmcore.tables.roles import SPELLINGS


@dataclass(frozen=True)
class ReadOptions:
    """See `read_trials`."""

    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    name: str | None = None
    date_order: str | None = None
    values: str | None = None
    token_rows: str | None = None
    trials_per_row: int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in SPELLINGS:
                raise InputError(f"{option('columns')}: {quoted(role)} is not a role. {choices(role, SPELLINGS)}")
        for keyword, given, allowed in (
            ("date_order", self.date_order, ("day", "month")),
            ("values", self.values, ("counts", "percent")),
        ):
            if given is not None and given not in allowed:
                raise InputError(f"{option(keyword)}: got {quoted(given)}. {choices(given, allowed)}")
        if self.trials_per_row is not None and not 1 <= self.trials_per_row <= 1_000_000:
            raise InputError(f"{option('trials_per_row')}: got {self.trials_per_row}; expected 1 to 1,000,000.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"{option('encoding')}: got {quoted(self.encoding)}; expected a code page.") from None
