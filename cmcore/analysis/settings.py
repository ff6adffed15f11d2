"""The choices that an analysis takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from cmcore.errors import InputError, choices, quoted
from cmcore.sounds.features import FeatureTable
from cmcore.tables.values import as_text


@dataclass(frozen=True)
class Settings:
    """See `analyze`. Nothing here needs JAX, so settings can go to any worker."""

    by: tuple[str, ...] | None = None
    compare: str | None = None
    baseline: str | None = None
    seed: int = 0
    features: FeatureTable = field(default_factory=lambda: FeatureTable("english"))
    reference: pd.DataFrame | None = None
    device: str | None = None
    clusters: int = 4
    groups: tuple[int, ...] | str = (3, 4)
    sparsity: float = 1.0
    unit: str = "patient"

    @classmethod
    def of(
        cls, *, by: str | Sequence[str] | None, baseline: Any, groups: int | Sequence[int] | str, **rest: Any
    ) -> "Settings":
        """Settings from the looser forms that users may give."""
        names = [name.strip() for name in by.split(",")] if isinstance(by, str) else by
        return cls(
            by=None if names is None else tuple(filter(None, names)),
            baseline=None if baseline is None else as_text(baseline),
            groups=(groups,) if isinstance(groups, int) else groups if isinstance(groups, str) else tuple(groups),
            **rest,
        )

    def __post_init__(self) -> None:
        for option, given, allowed in (
            ("--compare", self.compare, ("condition", "date", "visits", "ear")),
            ("--device", self.device, ("cpu", "gpu")),
            ("unit", self.unit, ("patient", "ear")),
        ):
            if given is not None and given not in allowed:
                raise InputError(f"{option}: got {quoted(given)}. {choices(given, allowed)}")
        sizes = (self.clusters,) if self.groups == "auto" else (self.clusters, *self.groups)
        if not all(isinstance(size, int) and 1 <= size <= 12 for size in sizes):
            raise InputError(
                f'clusters and groups must be 1 to 12, or groups "auto"; got {self.clusters} and {self.groups}.'
            )
