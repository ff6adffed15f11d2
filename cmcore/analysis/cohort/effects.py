"""What a condition did to the cohort: its mean effect, the arrow categories, and the angles to the correct answer."""

import numpy as np
import pandas as pd

from cmcore.analysis.changes import tested, with_verdicts
from cmcore.analysis.comparisons import baseline_code, comparison_table, preferred_levels
from cmcore.analysis.study import Study, cached, cohort_table
from cmcore.analysis.tokens import angle_to_correct
from cmcore.conventions import LEVEL
from cmcore.core.change import ARROWS
from cmcore.tables.schemas import conform, from_records

PAIR = ["baseline", "against"]


def cohort_baseline(study: Study) -> int:
    """One baseline for everyone, so that all differences point the same way."""
    wanted = baseline_code(study, "condition")
    levels = preferred_levels(study, "condition", np.arange(len(study.rows)))
    return wanted if wanted is not None else levels[0] if levels else -2


def listener_columns(study: Study) -> list[str]:
    """A person's two ears are not independent, so they count once unless ears are asked for."""
    return ["patient"] if study.settings.unit == "patient" else ["patient", "ear"]


def t_test(differences: pd.Series) -> dict[str, float]:
    """The mean of paired differences, with its 95% interval and two-sided p-value."""
    from scipy.stats import ttest_1samp  # it is slow to load

    values = np.asarray(differences, float)
    if len(values) < 2 or np.ptp(values) < 1e-9:
        return {"difference": values.mean() if len(values) else np.nan}
    test = ttest_1samp(values, 0)
    low, high = test.confidence_interval(1 - LEVEL)
    return {"difference": values.mean(), "low": low, "high": high, "t": test.statistic, "p_value": test.pvalue}


def _all_changes(study: Study) -> pd.DataFrame:
    return tested(study, "condition", cohort_baseline(study))


def _usable(study: Study, unit: str) -> pd.DataFrame:
    frame = _all_changes(study)
    return frame[(frame["unit"] == unit) & frame["p_value"].notna()]


@cohort_table
def cohort_changes(study: Study) -> pd.DataFrame:
    return comparison_table(study, with_verdicts(_all_changes(study)), "changes")


@cohort_table
def cohort_effect(study: Study) -> pd.DataFrame:
    records, ears = [], _all_changes(study).query("unit == 'ear'")
    for pair, own in ears.groupby(PAIR):
        usable = own[own["p_value"].notna()]
        means = usable.groupby(listener_columns(study))["difference"].mean()
        notes = (
            [] if len(usable) == len(own) else [f"{len(own) - len(usable)} left out: {own['note'].dropna().iloc[0]}"]
        )
        notes += ["an interval needs at least two listeners who differ"] if means.nunique() < 2 else []
        test = {name: np.clip(value, -1, 1) for name, value in t_test(means).items()}
        records.append(dict(zip(PAIR, pair)) | test | {"listeners": len(means), "note": "; ".join(notes) or None})
    return conform(from_records(records, "cohort_effect", ["t"]).assign(unit=study.settings.unit), "cohort_effect")


@cohort_table
def arrows(study: Study) -> pd.DataFrame:
    records = [
        dict(zip(PAIR, pair))
        | {"arrow": arrow, "count": (own["arrow"] == arrow).sum(), "share": (own["arrow"] == arrow).mean()}
        | {"chance_share": own[f"chance {arrow}"].mean()}
        for pair, own in _usable(study, "token").groupby(PAIR)
        for arrow in ARROWS
    ]
    return conform(pd.DataFrame(records), "arrows")


@cohort_table
def arrow_counts(study: Study) -> pd.DataFrame:
    pairs = study.decode(_usable(study, "token"))
    if pairs.empty:
        return conform(pd.DataFrame(), "arrow_counts")
    ear = (pairs["patient"].fillna("") + " " + pairs["ear"].fillna("")).str.strip()
    parts = [
        pairs.assign(item=items).groupby([*PAIR, "item", "arrow"]).size().rename("count").reset_index().assign(by=by)
        for by, items in (("ear", ear), ("stimulus", pairs["stimulus"]), ("token", pairs["item"]))
    ]
    return conform(pd.concat(parts), "arrow_counts")


@cohort_table
@cached
def angles(study: Study) -> pd.DataFrame:
    pairs = _usable(study, "token")
    if pairs.empty:
        return conform(pd.DataFrame(), "angles")
    degrees = pairs.assign(
        **{side: angle_to_correct(pairs[f"score_{side}"]) for side in PAIR},
        first=pairs["baseline"],
        second=pairs["against"],
    )
    listeners = degrees.groupby(["first", "second", "item", *listener_columns(study)])[PAIR].mean()
    by_token = listeners.groupby(["first", "second", "item"])
    frame = by_token.mean().add_prefix("mean_").join(by_token.std().add_prefix("sd_")).assign(listeners=by_token.size())
    return conform(frame.rename_axis([*PAIR, "token"]).reset_index(), "angles")


@cohort_table
def angle_tests(study: Study) -> pd.DataFrame:
    records = []
    for pair, own in angles(study).groupby(PAIR):
        for statistic in ("mean", "sd"):
            differences = (own[f"{statistic}_against"] - own[f"{statistic}_baseline"]).dropna()
            names = dict(zip(PAIR, pair)) | {"statistic": statistic, "tokens": len(differences)}
            records.append(names | t_test(differences))
    return conform(from_records(records, "angle_tests"), "angle_tests")
