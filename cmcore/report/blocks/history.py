"""A patient's results over visits."""

from functools import partial

from cmcore import plots
from cmcore.report import sentences
from cmcore.report.blocks.base import View, view
from cmcore.report.blocks.features import feature_names
from cmcore.report.context import Context, NotApplicable, by_ear
from cmcore.report.figures import figure
from cmcore.report.sentences import opened, subject, whole_ear
from cmcore.spec.blocks import History
from cmcore.tables.wording import ear_name, joined, snr_phrase


@view.register
def _history(block: History, context: Context) -> View:
    if not context.has("history"):
        raise NotApplicable("one visit")
    figures, notes = [], []
    for ear, rows in by_ear(context.table("history")):
        measured = rows.dropna(subset="value")["measure"].unique().tolist()
        features = feature_names(
            [name for name in rows["measure"].unique() if name not in ("score", "it")], block.features
        )
        title = [ear_name(ear) if ear != context.ear else "", *[""] * len(measured)]
        for names, height in ((["score", "it"], 36), (features, 32)):
            if names := [name for name in names if name in measured]:
                panels = [partial(plots.history, context.ordered(rows), name, legend=name == "score") for name in names]
                margins = 12, 4, 5.5 if height > 32 else 2, 8
                figures.append(
                    figure(context, panels, height, columns=min(len(names), 3), titles=title, margins=margins)
                )
                title = [""] * len(title)
        common = rows[rows["common"]]
        where = joined([snr_phrase(snr) for snr in common["snr"].dropna().unique()])
        notes.append(
            f"Joined visits are measured on the sounds that they share{', ' if where else ''}{where}. "
            "Bars are 95% intervals."
        )
        if not common["all_stimuli"].all():
            notes.append(
                f"Those are only {common['stimuli'].max()}, so a point can differ from its visit's full score."
            )
        if rows["value"][rows["measure"] == "it"].hasnans:
            notes.append("IT is left out for a visit with too few trials, or with sounds told apart but misnamed.")
        if not rows["common"].all():
            notes.append("A hollow point had other sounds, another SNR or another level, and cannot be compared.")
    # The findings already give these sentences, where a report has them.
    repeated = any(other.kind == "findings" for other in context.job.layout.spec.blocks())
    texts = []
    for comparison, role in sentences.visits_to_tell(context.comparisons("visit_changes"), context.job.layout.baseline):
        row = whole_ear(comparison)
        texts += [opened(subject(row), sentences.verdict(comparison, role))] if not repeated else []
        if row.trials_used and row.trials_left_out:
            notes.append(f"Against {role}, {row.trials_left_out:,.0f} trials with no counterpart were left out.")
    return {"paragraphs": texts, "figures": figures, "note": " ".join(dict.fromkeys(notes))}
