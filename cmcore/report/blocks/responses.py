"""What one ear heard: curves, heat maps, the hardest sounds and their patterns."""

from functools import partial

import pandas as pd

from cmcore import plots
from cmcore.conventions import FEW_TRIALS
from cmcore.plots.responses import matrix_of
from cmcore.plots.style import short
from cmcore.report import sentences
from cmcore.report.blocks.base import UNUSUAL, View, view
from cmcore.report.context import Context, NotApplicable, by_ear, latest
from cmcore.report.figures import figure
from cmcore.spec.blocks import Consistency, Curves, EntropyChart, HardestSounds, HeatMap, Patterns
from cmcore.tables.schemas import records
from cmcore.tables.wording import NO_RESPONSE, ear_name, interval, is_null, joined, percent

ONE_SNR = "fewer than two SNRs"
_MOST_COLUMNS = 42


def _shades(share: float) -> int:
    return 0 if share <= 0 else 1 + min(int(share * 5), 4)


@view.register
def _curves(block: Curves, context: Context) -> View:
    figures, notes = [], []
    for ear, rows in by_ear(latest(context.table("curves")).dropna(subset="snr")):
        if rows["snr"].nunique() > 1:
            measures = ["score", *(["it"] if (rows["it"].notna() & ~rows["few_trials"]).any() else [])]
            panels = [
                partial(plots.snr_curve, context.ordered(rows), name, legend=name == measures[-1]) for name in measures
            ]
            titles = [ear_name(ear) if ear != context.ear else "", ""]
            figures.append(figure(context, panels, 40, titles=titles))
            sounds = sorted(set(rows["stimuli"][rows["common"]]))
            notes.append(f"Each line is about the {joined([*map(str, sounds)], 'or')} sounds of its headline.")
            notes.append("Bars are 95% intervals.")
            if rows["estimated"].any():
                notes.append(
                    "At a hollow point on a line, some sounds were not played: its score is estimated, with no IT."
                )
            if not rows["common"].all():
                notes.append("A point off the line was tested on other sounds, and cannot be compared.")
            notes += [f"IT is left out below {FEW_TRIALS} trials a sound."] if rows["few_trials"].any() else []
    if not figures:
        raise NotApplicable(ONE_SNR)
    return {"figures": figures, "note": " ".join(dict.fromkeys(notes))}


@view.register
def _heat_map(block: HeatMap, context: Context) -> View:
    maps: list[View] = []
    for test in context.tests():
        rows = context.rows("confusions", test)
        if rows.empty:
            continue
        shares, in_percent = matrix_of(rows, "share"), block.values == "percent" or rows["proportional"].any()
        if shares.shape[1] > _MOST_COLUMNS:
            raise NotApplicable(f"over {_MOST_COLUMNS} sounds")
        shown = 100 * shares if in_percent else matrix_of(rows, "count")
        cells = [
            [
                (f"{value:.0f}" if share else "", _shades(share), row == column)
                for column, (value, share) in enumerate(zip(*pair))
            ]
            for row, pair in enumerate(zip(shown.to_numpy(), shares.to_numpy()))
        ]
        maps.append(
            {
                "label": ", ".join(filter(None, [context.label(test), "percent" if in_percent else ""])),
                "responses": [short(label or NO_RESPONSE, 10) for label in shares.columns],
                "rows": list(zip((short(label, 10) for label in shares.index), cells)),
                "wide": shares.shape[1] > 18 or shown.to_numpy().max() >= 1000,
                "turned": max(map(len, shares.columns)) > 3 and shares.shape[1] > 8,
            }
        )
        if context.job.layout.figures:
            figure(context, [partial(plots.heat_map, rows)], 100, width=110, margins=(16, 2, 2, 14))
    if not maps:
        raise NotApplicable("no trials pass the block's filter")
    silent = f" {NO_RESPONSE} is no response." if any(NO_RESPONSE in own["responses"] for own in maps) else ""
    return {
        "maps": maps,
        "note": "Rows are what was played, and columns what was answered. Correct answers are boxed." + silent,
    }


@view.register
def _hardest(block: HardestSounds, context: Context) -> View:
    tables = []
    for test in context.tests():
        confusions, rows = records(context.rows("confusions", test)), []
        for row in sentences.hardest(context.rows("stimuli", test), block.count):
            errors = sentences.wrong_responses(confusions, row.stimulus)[:3]
            bounds = interval(1 - row.error_high, 1 - row.error_low)
            heard = ", ".join(
                f"{sentences.heard_as(error)} {percent(error.share)}".replace("no response", NO_RESPONSE)
                for error in errors
            )
            rows.append((row.stimulus, percent(1 - row.error) + (f" ({bounds})" if bounds else ""), heard))
        if rows:
            tables.append((context.label(test), rows))
    if not tables:
        raise NotApplicable("no errors")
    marked = any("* " in heard for _, rows in tables for _, _, heard in rows)
    return {"tables": tables, "note": (UNUSUAL if marked else "")}


@view.register
def _consistency(block: Consistency, context: Context) -> View:
    paragraphs = []
    for test in context.tests():
        confusions = records(context.rows("confusions", test))
        kinds: dict[str, list[str]] = {"misheard": [], "narrow": [], "scattered": [], "silent": [], "unsure": []}
        for row in records(context.rows("stimuli", test)):
            if row.error >= 0.5 and not is_null(row.p_value):
                main = sentences.wrong_responses(confusions, row.stimulus)[0]
                if row.audibility == "audible" and main.share > 0.5:
                    kinds["misheard"].append(f"{row.stimulus} as {sentences.heard_as(main)}")
                elif row.audibility == "inaudible":
                    kinds["silent" if row.no_response_share > 0.5 else "scattered"].append(row.stimulus)
                else:
                    kinds["narrow" if row.audibility == "audible" else "unsure"].append(row.stimulus)
        if found := {
            kind: joined(sounds if len(sounds) <= 16 else [*sounds[:15], f"{len(sounds) - 15} more"])
            for kind, sounds in kinds.items()
            if sounds
        }:
            paragraphs.append((context.label(test), found))
    if not paragraphs:
        raise NotApplicable("no counted sound was missed half the time")
    return {"paragraphs": paragraphs, "note": "These are the sounds missed on at least half of their trials."}


@view.register
def _patterns(block: Patterns, context: Context) -> View:
    figures, labels = [], []
    for test in context.main_tests():
        rows = context.rows("confusions", test, ["ear", "condition", "date"])
        curves = rows.groupby("stimulus")["snr"].nunique()
        stimuli = context.rows("stimuli", test)
        stimuli = stimuli[stimuli["stimulus"].map(curves) > 1].sort_values("error", ascending=False, kind="stable")
        if names := stimuli["stimulus"].head(block.count).tolist():
            panels = [partial(plots.confusion_pattern, rows[rows["stimulus"] == name]) for name in names]
            columns, titles = 4 if block.width == "full" else 2, [short(name, 5) for name in names]
            figures.append(
                figure(context, panels, 37, columns=columns, titles=titles, shared_y=True, margins=(12, 1, 5.5, 9))
            )
            labels.append(context.label(test, snr=False))
    if not figures:
        raise NotApplicable(ONE_SNR)
    text = (
        "the hardest sounds that were tested at several SNRs. The solid line is the correct answer, "
        "and the others are its commonest confusions."
    )
    return {"figures": figures, "note": sentences.opened("; ".join(filter(None, labels)), text)}


def judged_rows(tokens: pd.DataFrame, stimuli: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Tokens where they have enough trials to be judged, and stimuli otherwise."""
    finer = len(tokens) > len(stimuli) and tokens["trials"].fillna(FEW_TRIALS).median() >= FEW_TRIALS
    return (tokens, "token") if finer else (stimuli, "sound")


@view.register
def _entropy_chart(block: EntropyChart, context: Context) -> View:
    tests = context.tests()
    rows, unit = judged_rows(
        *(pd.concat([context.rows(name, test) for test in tests]) for name in ("tokens", "stimuli"))
    )
    if rows.empty:
        raise NotApplicable("no trials pass the block's filter")
    ears = list(by_ear(rows))
    panels = [partial(plots.entropy_chart, context.ordered(own), names="stimulus") for _, own in ears]
    where = joined(list(dict.fromkeys(filter(None, map(context.where, tests)))))
    return {
        "figures": [
            figure(context, panels, 45, titles=[(ear_name(ear) if ear != context.ear else "") for ear, _ in ears])
        ],
        "note": f"Each point is a {unit}{' ' if where else ''}{where}. Low is consistent, "
        "and above 2 bits is scattered. "
        "The curves are for 1 to 4 equally likely confusions.",
    }
