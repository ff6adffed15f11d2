"""An ear beside a reference group."""

from functools import partial

from cmcore import plots
from cmcore.report.blocks.base import View, view
from cmcore.report.context import Context, NotApplicable, by_ear, latest, same
from cmcore.report.figures import figure
from cmcore.report.sentences import opened
from cmcore.spec.blocks import Reference
from cmcore.tables.schemas import records
from cmcore.tables.wording import joined, percent

_MOST_SOUNDS = 48


@view.register
def _reference(block: Reference, context: Context) -> View:
    if not context.has("reference"):
        raise NotApplicable("no reference group was given")
    table, figures, texts = latest(context.table("reference")), [], []
    if table["error"].isna().all():
        raise NotApplicable(table["note"].iloc[0])
    for _, own in by_ear(table.dropna(subset="error")):
        for condition in (*context.conditions(), None):
            rows = own[same(own["condition"], condition)].nlargest(_MOST_SOUNDS, "excess")
            if len(rows):
                label, harder = context.label(records(rows)[0], snr=False), records(rows[rows["harder"]])
                found = joined(
                    [
                        f"{row.stimulus} ({percent(row.error)} errors, against {percent(row.reference_error)})"
                        for row in harder
                    ]
                )
                texts.append(
                    opened(
                        label,
                        f"clearly harder than for the group: {found}."
                        if found
                        else "no sound was clearly harder than for the group.",
                    )
                )
                figures.append(
                    figure(
                        context,
                        [partial(plots.reference_errors, rows)],
                        36,
                        titles=[label[:30]],
                        margins=(12, 3, 5.5, 7),
                    )
                )
    people = sorted({int(table["people"].min()), int(table["people"].max())})
    note = (
        f"The group is {' to '.join(map(str, people))} other people. "
        "Each sound is compared at the SNRs that this ear and they share."
    )
    return {"paragraphs": texts, "figures": figures, "note": note}
