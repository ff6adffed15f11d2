"""The audiogram, its grade and the prescribed gain."""

from functools import partial
from typing import Any

import pandas as pd

from cmcore import plots
from cmcore.report.blocks.base import View, view
from cmcore.report.context import Context, NotApplicable, by_ear, records, same
from cmcore.report.figures import figure
from cmcore.report.sentences import opened
from cmcore.spec.blocks import Audiogram
from cmcore.tables.wording import day, ear_name, is_null


def _grade(row: Any, thresholds: pd.DataFrame) -> str:
    opening = ", ".join(filter(None, [ear_name(row.ear), day(row.date)]))
    if is_null(row.grade):
        return opened(opening, f"no grade, because {row.reason}.")
    grade = "in the normal range" if row.grade == "normal" else f"a {row.grade} loss"
    text = f"the mean of 0.5, 1, 2 and 4 kHz is {row.average:g} dB HL, {grade} by WHO 2021."
    # A mean can hide a steep loss.
    own = thresholds[same(thresholds["ear"], row.ear) & ~thresholds["aided"]]
    worst = records(own.sort_values(["no_response", "threshold"]))[-1]
    if worst.no_response:
        text += f" There was no response at {worst.frequency / 1000:g} kHz."
    elif worst.threshold >= max(row.average + 20, 35):
        text += f" The threshold reaches {worst.threshold:g} dB HL at {worst.frequency / 1000:g} kHz."
    return opened(opening, text)


@view.register
def _audiogram(block: Audiogram, context: Context) -> View:
    if not context.has("audiograms"):
        raise NotApplicable("no audiogram was given")
    grades = [_grade(records(rows)[0], context.table("audiograms")) for _, rows in by_ear(context.table("grades"))]
    gains, notes = [], []
    for ear, frame in by_ear(context.table("prescription")) if block.gain else ():
        rows = records(frame)
        if frame["gain"].notna().any():
            cells = ["–" if is_null(row.gain) else f"{row.gain:.0f}{'*' if row.interpolated else ''}" for row in rows]
            gains.append(
                {
                    "ear": ear_name(ear).removesuffix(" ear") or "Gain",
                    "rule": frame["rule"].dropna().iloc[0],
                    "cells": cells,
                }
            )
            notes += (
                ["* from a threshold interpolated between its neighbours."]
                if any(cell.endswith("*") for cell in cells)
                else []
            )
        reasons = "; ".join(frame["reason"].dropna().unique())
        if reasons:
            notes.append(
                opened(ear_name(ear), f"no gain is given{' at –' if frame['gain'].notna().any() else ''} ({reasons}).")
            )
    prescription = context.table("prescription")
    if gains and context.job.layout.figures:
        figure(context, [partial(plots.prescribed_gain, prescription)], 55, width=87)
    frequencies = prescription["frequency"][same(prescription["ear"], prescription["ear"].iloc[0])]
    return {
        "figure": figure(
            context, [partial(plots.audiogram, context.table("audiograms"))], 72, width=72, margins=(11, 1, 8, 9)
        ),
        "grades": grades,
        "frequencies": [f"{hertz / 1000:g}k" if hertz >= 1000 else str(hertz) for hertz in frequencies],
        "gains": gains,
        "notes": list(dict.fromkeys(notes)),
    }
