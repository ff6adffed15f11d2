"""The names of the result tables. Listing them needs no JAX, and each is imported only when asked for."""

from collections.abc import Iterable

from cmcore.errors import InputError, choices, quoted

# Each table is the function of its name in this module of `cmcore.analysis`.
PATIENT_TABLES = {
    **dict.fromkeys(("information", "confusions"), "information"),
    **dict.fromkeys(("features", "sinfa"), "features"),
    **dict.fromkeys(("tokens", "stimuli"), "tokens"),
    **dict.fromkeys(("curves", "history"), "series"),
    **dict.fromkeys(("changes", "visit_changes", "ear_changes"), "changes"),
    **dict.fromkeys(("paired_confusions", "information_changes"), "matched_tables"),
    "reference": "reference",
}
COHORT_TABLES = {
    **dict.fromkeys(("cohort_effect", "cohort_changes", "arrows", "arrow_counts"), "cohort.effects"),
    **dict.fromkeys(("angles", "angle_tests"), "cohort.effects"),
    "anova": "cohort.anova",
    **dict.fromkeys(("clusters", "cluster_members", "centroids", "curve_counts"), "cohort.clusters"),
    **dict.fromkeys(("moves", "move_shares"), "cohort.clusters"),
    **dict.fromkeys(("response_groups", "group_weights"), "cohort.groups"),
    **dict.fromkeys(("listener_confusions", "token_summary", "token_errors", "cohort_confusions"), "cohort.summaries"),
}
DEFAULT_TABLES = ("information", "confusions", "features", "tokens", "changes")


def check_names(names: Iterable[str]) -> list[str]:
    wanted = list(dict.fromkeys(names))
    for name in wanted:
        if name not in PATIENT_TABLES | COHORT_TABLES:
            raise InputError(f"There is no table {quoted(name)}. {choices(name, PATIENT_TABLES | COHORT_TABLES)}")
    return wanted
