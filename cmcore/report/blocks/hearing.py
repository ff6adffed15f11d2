"""The audiogram, its grade and the prescribed gain."""

import math
from functools import partial

import pandas as pd

from cmcore import plots
from cmcore.conventions import GRADED_FREQUENCIES, UNHEARD_LEVEL
from cmcore.report.blocks.base import View, view
from cmcore.report.context import Context, NotApplicable, by_ear, same
from cmcore.report.figures import figure
from cmcore.report.sentences import opened
from cmcore.spec.blocks import Audiogram
from cmcore.tables.schemas import Row, records
from cmcore.tables.wording import day, ear_name, is_null, joined


def _grade(row: Row, thresholds: pd.DataFrame) -> str:
    opening = ", ".join(filter(None, [ear_name(row.ear), day(row.date)]))
    if is_null(row.grade):
        return opened(opening, f"no grade, because {row.reason}.")
    least = "at least " if row.at_least else ""
    text = (
        f"the mean of 0.5, 1, 2 and 4 kHz is {least}{row.average:g} dB HL, {least}in the {row.grade} range of WHO 2021."
    )
    # A mean can hide a steep loss.
    own = thresholds[same(thresholds["ear"], row.ear) & ~thresholds["aided"] & (thresholds["conduction"] == "air")]
    own = own.sort_values(["frequency", "masked"]).drop_duplicates("frequency", keep="last")
    unheard = own[own["no_response"]]
    worst = records(own.sort_values(["no_response", "threshold"]))[-1]
    if len(unheard):
        text += f" There was no response at {joined([f'{hertz / 1000:g}' for hertz in unheard['frequency']])} kHz."
        if unheard["threshold"][unheard["frequency"].isin(GRADED_FREQUENCIES)].isna().any():
            text += f" In the mean, that counts as {UNHEARD_LEVEL} dB HL."
    elif worst.threshold >= max(row.average + 20, 35):
        text += f" The threshold reaches {worst.threshold:g} dB HL at {worst.frequency / 1000:g} kHz."
    return opened(opening, text)


def _overall(row: Row) -> str:
    if row.overall == "unilateral":
        return f"WHO 2021 grade: unilateral hearing loss, with the {ear_name(row.ear).lower()} in the normal range."
    grade = "normal hearing" if row.overall == "normal" else f"{row.overall} hearing loss"
    return f"WHO 2021 grade, by the better ear: {'at least ' if row.at_least else ''}{grade}."


@view.register
def _audiogram(block: Audiogram, context: Context) -> View:
    if not context.has("audiograms"):
        raise NotApplicable("no audiogram was given")
    grades = [_grade(records(rows)[0], context.table("audiograms")) for _, rows in by_ear(context.table("grades"))]
    grades += map(_overall, records(context.table("grades").dropna(subset="overall")))
    gains, notes = [], []
    for ear, frame in by_ear(context.table("prescription")) if block.gain else ():
        rows, given = records(frame), frame.dropna(subset="gain")
        if len(given):
            cells = ["–" if is_null(row.gain) else f"{row.gain:.0f}{'*' if row.interpolated else ''}" for row in rows]
            name = ear_name(ear).removesuffix(" ear") or "Gain"
            gains.append({"ear": name, "rule": given["rule"].iloc[0], "cells": cells})
        if given["interpolated"].any():
            notes.append("* from a threshold interpolated between its neighbours.")
        for note in frame["note"].dropna().unique():
            notes.append(opened(ear_name(ear), f"{note}."))
        if reasons := "; ".join(frame["reason"].dropna().unique()):
            lacking = "a dash stands where no gain can be given" if len(given) else "no gain is given"
            notes.append(opened(ear_name(ear), f"{lacking} ({reasons})."))
    prescription = context.table("prescription")
    if gains and context.job.layout.figures:
        figure(context, [partial(plots.prescribed_gain, prescription)], 55, width=87)
    frequencies = prescription["frequency"][same(prescription["ear"], prescription["ear"].iloc[0])]
    thresholds = context.table("audiograms")
    key_entries = (
        len(thresholds[["ear", "conduction", "aided", "masked"]].drop_duplicates()) + thresholds["no_response"].any()
    )
    top = 1 + 3.7 * max(2, math.ceil(key_entries / 2))
    return {
        "figure": figure(context, [partial(plots.audiogram, thresholds)], 64 + top, width=72, margins=(11, 1, top, 9)),
        "grades": grades,
        "frequencies": [f"{hertz / 1000:g}k" if hertz >= 1000 else str(hertz) for hertz in frequencies],
        "gains": gains,
        "notes": list(dict.fromkeys(notes)),
    }
