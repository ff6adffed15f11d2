"""Reads a labelled confusion matrix as trials with counts."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cmcore import limits
from cmcore.errors import Faults, log, quoted
from cmcore.tables import values
from cmcore.tables.columns import Table, plain, role_of
from cmcore.tables.labels import label
from cmcore.tables.naming import match_pattern
from cmcore.tables.options import ReadOptions
from cmcore.tables.sheets import Sheet
from cmcore.tables.sounds import sounds_of, split_frame

_TOTAL = re.compile(r"(row|col|column|grand)?(totals?|sums?)|all|σ|trials")
_SUMMARY = re.compile(r"%|\b(percent|correct|score|accuracy)\b", re.IGNORECASE)
_REMARKS = re.compile(r"remarks?|notes?|comments?", re.IGNORECASE)
_ZERO = ("", "-", "–", "—", ".", "·")


@dataclass(frozen=True)
class Corner:
    """Where a matrix's row of responses meets its column of stimuli."""

    row: int
    column: int


def find_matrix(sheet: Sheet, options: ReadOptions) -> Corner | None:
    """The first row whose labels recur down a column, over cells that hold numbers."""
    if sheet.cells.shape[1] < 3 or len(sheet.cells) > 5 * limits.PER_PATIENT["stimulus"] + limits.TITLE_ROWS:
        return None
    grid = sheet.cells.to_numpy(object)
    for row, cells in enumerate(sheet.top):
        if sum(map(bool, cells)) < 2 or any(":" in cell[:-1] and len(cell) > 5 for cell in cells[2:]):
            continue
        found = []
        for column in {*range(min(5, len(cells))), len(cells) - 1}:
            down = _cleaned(grid[row + 1 :, column].tolist(), options)
            across = _cleaned(cells[:column] + cells[column + 1 :], options)
            overlap = _overlap(down, across) if len(across) > 1 else 0
            # Counts recur too, so labels that are all numbers must be the same both ways.
            numbers = all(re.fullmatch(r"[\d.,]+", text) for text in down)
            if overlap and (not numbers or (down == across and len(down) >= sum(map(bool, cells)) - 2)):
                found.append((overlap, -column))
        if found and not role_of(cells[0], ("patient", "date")):
            column = -max(found)[1]
            below = np.delete(grid[row + 1 : row + 4], column, 1)[:, column if column < len(cells) - 1 else 0 :]
            if np.mean([cell in _ZERO or re.search(r"\d", cell) is not None for cell in below.ravel()]) > 0.6:
                return Corner(row, column)
    return None


def _cleaned(cells: list[str], options: ReadOptions) -> set[str]:
    return {options.labels.get(cell, cell).strip("/[]") for cell in cells if cell and not _TOTAL.fullmatch(plain(cell))}


def _overlap(down: set[str], across: set[str]) -> int:
    sounds = sounds_of(frozenset(down), frozenset(across))

    def forms(text: str) -> set[str]:
        return {text.casefold(), sounds.get(text, text), split_frame(text)[0] if len(text) < 5 else text}

    wanted = set().union(*map(forms, across))
    return sum(bool(wanted & (forms(text) | set(re.split("[_-]", text)))) for text in down)


def matrix_table(sheet: Sheet, corner: Corner, options: ReadOptions) -> Table:
    """A row for each cell that is not zero."""
    grid = sheet.cells.iloc[corner.row :].astype(object)
    down = _cleaned(grid[corner.column].iloc[1:].tolist(), options)
    # Beside the responses there may be remarks, a banner or row numbers. None of those is headed by a stimulus.
    responses = [
        number
        for number, column in grid.drop(columns=corner.column).items()
        if _overlap(down, _cleaned([column.iloc[0]], options))
        or (
            (number > corner.column or corner.column == grid.shape[1] - 1)
            and column.iloc[1:].map(lambda cell: cell in _ZERO or bool(re.search(r"\d", cell))).mean() > 0.5
            and not _REMARKS.fullmatch(column.iloc[0])
        )
    ]
    grid = grid[[corner.column, *responses]]
    grid = grid[(grid != "").any(axis=1) & ~grid.iloc[:, 0].str.match(r"#(\s|$)").astype(bool)]
    title, stimuli = grid.iloc[0, 0], grid.iloc[1:, 0]
    grid = grid.loc[:, (grid != "").any()]
    responses, cells = grid.iloc[0, 1:].tolist(), grid.iloc[1:, 1:]
    if title and title in stimuli.tolist() and responses[-1] == "":  # R writes no corner cell
        title, responses = "", [title, *responses[:-1]]
    wanted_rows = [not _SUMMARY.search(text) for text in stimuli]
    wanted_columns = [not _SUMMARY.search(text) for text in responses]
    cells, stimuli = cells.loc[wanted_rows, wanted_columns], stimuli[wanted_rows]
    responses = [text for text, wanted in zip(responses, wanted_columns) if wanted]

    amounts = pd.DataFrame(_amounts(sheet, cells, responses), index=stimuli.index)
    amounts, stimuli, responses = _without_totals(sheet, amounts, stimuli, responses)
    above = " ".join(sheet.top[corner.row - 1]).strip() if corner.row else ""
    if _is_transposed(title, above):
        amounts = amounts.T.set_axis([corner.row] * len(responses))
        stimuli, responses = pd.Series(responses, index=amounts.index), stimuli.tolist()
    filled = amounts.sum(axis=1).to_numpy() > 0
    amounts, stimuli = amounts[filled], stimuli[filled]

    faults = Faults()
    for kind, texts in (("row", stimuli.tolist()), ("column", responses)):
        if repeated := sorted({text for text in texts if texts.count(text) > 1}):
            faults.add(f"{sheet.place}: two {kind}s are labelled {quoted(repeated[0])}. Keep one matrix a sheet.")
    tokens = stimuli
    stimuli = _stimuli_of_rows(sheet, stimuli, responses, options, faults)
    counts, proportional = _as_counts(
        sheet, amounts.to_numpy(), (cells.map(lambda c: "%" in c)).any(axis=None), options, faults
    )
    faults.raise_any()

    rows, columns = np.nonzero(counts)
    frame = pd.DataFrame(
        {
            "stimulus": stimuli.to_numpy()[rows],
            "response": np.array(responses, object)[columns],
            "token": tokens.to_numpy()[rows] if options.token_rows else "",
            "count": [f"{value:.10f}" for value in counts[rows, columns]],
            "proportional": "yes" if proportional else "no",
        },
        index=stimuli.index[rows],
        dtype="str",
    )
    return Table(sheet, frame.astype("category"), {"stimulus": "row labels", "response": "column labels"})


def _is_transposed(title: str, above: str) -> bool:
    def role(text: str) -> str | None:
        return "stimulus" if plain(text) == "sent" else role_of(text, ("stimulus", "response"))

    down, across = (*re.split(r"[\\/]", title, maxsplit=1), above)[:2]
    return (role(down), role(across)) == ("response", "stimulus")


def _amounts(sheet: Sheet, cells: pd.DataFrame, responses: list[str]) -> np.ndarray:
    faults, amounts = Faults(), np.zeros(cells.shape)
    texts = cells.to_numpy()
    # Among plain whole numbers, "1,204" is a count in the thousands or a slip. Among decimals it is one too.
    decimal = any(re.search(r"^0[.,]|[.,](\d{1,2}|\d{4,})$", text) for text in texts.ravel())
    decimal |= all(re.search("[.,]", text) or text in _ZERO for text in texts.ravel())
    for (row, column), text in np.ndenumerate(texts):
        if text not in _ZERO:
            try:
                amounts[row, column] = (values.amount if decimal else values.count)(text.removesuffix("%").strip())
            except ValueError as error:
                place = f"{sheet.at(cells.index[row])}, column {quoted(responses[column])}"
                faults.add(f"{place}: got {quoted(text)}; {error}.")
                if len(faults.messages) > 20:
                    break
    faults.raise_any()
    return amounts


def _without_totals(
    sheet: Sheet, amounts: pd.DataFrame, stimuli: pd.Series, responses: list[str]
) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Checks and drops the rows and columns that are called totals, or have no label."""
    rows = np.array([not text or bool(_TOTAL.fullmatch(plain(text))) for text in stimuli], bool)
    columns = np.array([not text or bool(_TOTAL.fullmatch(plain(text))) for text in responses], bool)
    words = {text for text in stimuli if text in responses and plain(text) in ("all", "sum")}
    if words and not rows[-1]:  # these are words in a word test
        rows &= ~stimuli.isin(words).to_numpy()
        columns &= [text not in words for text in responses]
    inner, faults = amounts.loc[~rows, ~columns], Faults()
    whole = (amounts % 1 == 0).all(axis=None)

    def check(stated: float, parts: pd.Series, place: str) -> None:
        slack = 0 if whole and stated != 100 else 0.03 * stated
        if stated and abs(stated - parts.sum()) > slack:
            faults.add(
                f"{place}: the total is given as {stated:g}, but the cells add up to {parts.sum():g}. "
                "Correct it or, if that is no total, give it a label."
            )

    for row in inner.index:
        for column in np.flatnonzero(columns):
            check(amounts.loc[row, column], inner.loc[row], sheet.at(row))
    for row in amounts.index[rows]:
        for column in inner.columns:
            check(amounts.loc[row, column], inner[column], f"{sheet.at(row)}, column {quoted(responses[column])}")
    faults.raise_any()
    return inner, stimuli[~rows], [text for text, total in zip(responses, columns) if not total]


def _stimuli_of_rows(
    sheet: Sheet, rows: pd.Series, responses: list[str], options: ReadOptions, faults: Faults
) -> pd.Series:
    if options.token_rows is None:
        tokens = [text for text in rows if text not in responses and set(re.split("[_-]", text)) & set(responses)]
        if tokens and not set(tokens) <= {label(text) for text in options.labels}:
            faults.add(
                f"{sheet.place}: rows such as {quoted(tokens[0])} look like tokens, not stimuli. Say where the "
                'stimulus stands in their names, as in --token-rows "{stimulus}_{talker}".'
            )
        return rows
    stimuli = rows.map(lambda text: (match_pattern(options.token_rows, text) or {}).get("stimulus", ""))
    for row, text in rows[stimuli == ""].items():
        faults.add(f"{sheet.at(row)}: {quoted(text)} has no {{stimulus}} by the pattern {quoted(options.token_rows)}.")
    return stimuli


def _as_counts(
    sheet: Sheet, amounts: np.ndarray, marked_percent: bool, options: ReadOptions, faults: Faults
) -> tuple[np.ndarray, bool]:
    """The cells, and whether they are still only proportions."""
    totals, whole = amounts.sum(1), bool((amounts % 1 == 0).all())
    if not len(totals):
        return amounts, False
    span = f"{totals.min():.4g}" + (f" to {totals.max():.4g}" if np.ptp(totals) > 1e-9 else "")
    said_percent = marked_percent or options.values == "percent" or options.trials_per_row is not None
    scale = next((unit for unit in (1, 100) if ((totals >= 0.85 * unit) & (totals <= 1.05 * unit)).all()), None)
    if whole and (options.values == "counts" or (scale is None and options.values is None and not marked_percent)):
        return amounts, False
    if whole and not said_percent:
        if scale == 100 and totals.min() >= 90 and (np.ptp(totals) > 0 or totals[0] == 100):
            faults.add(
                f"{sheet.place}: the rows total {span}, so these whole numbers could be counts or percentages. "
                "Say which, with --values counts or --values percent."
            )
        return amounts, False
    if scale is None or options.values == "counts":
        faults.add(
            f"{sheet.place}: the rows total {span}, and the cells are {'' if whole else 'not '}whole numbers. "
            "Counts must be whole, and each row of percentages must total about 100 (or 1, for proportions)."
        )
        return amounts, False
    if options.trials_per_row is None:
        log.warning(
            "%s holds %s (rows total %s), so it gets the raw measures only. Corrections and intervals need "
            "counts, which --trials-per-row gives.",
            *(sheet.place, "percentages" if scale == 100 else "proportions", span),
        )
        return amounts * (100 / scale), True
    exact = amounts / scale * options.trials_per_row
    step = next(
        (10.0**-digits for digits in range(4) if np.allclose(amounts, amounts.round(digits), atol=1e-9, rtol=0)), 1e-4
    )
    if (abs(exact - exact.round()) > step / scale * options.trials_per_row).any():
        faults.add(
            f"{sheet.place}: no whole counts out of {options.trials_per_row} trials a row round to these values."
        )
    return exact.round(), False
