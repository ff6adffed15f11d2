"""The change in dB from each earlier visit to the latest."""

import pandas as pd

from cmcore.analysis.comparisons import comparison_table
from cmcore.analysis.study import Study, patient_table
from cmcore.analysis.threshold_changes import _changes, _with_verdicts


@patient_table
def visit_threshold_changes(study: Study) -> pd.DataFrame:
    return comparison_table(study, _with_verdicts(_changes(study, "visits", None), True), "threshold_changes")
