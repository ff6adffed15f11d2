"""An analysis's settings, from a spec and the options that override it."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cmcore.analysis.settings import Settings
from cmcore.files.features import FeatureSource, load_features
from cmcore.spec.loading import LoadedSpec


def settings_from(
    loaded: LoadedSpec,
    by: str | Sequence[str] | None,
    compare: str | None,
    baseline: Any,
    seed: int | None,
    features: FeatureSource | None,
    reference: pd.DataFrame | None,
    device: str | None,
) -> Settings:
    own = loaded.spec.analysis
    return Settings.of(
        by=own.by if by is None else by,
        compare=compare or own.compare,
        baseline=own.baseline if baseline is None else baseline,
        seed=own.seed if seed is None else seed,
        features=load_features(loaded.features if features is None else features),
        reference=reference,
        device=device,
        clusters=own.clusters,
        groups=own.groups,
        sparsity=own.sparsity,
        unit=own.unit,
    )
