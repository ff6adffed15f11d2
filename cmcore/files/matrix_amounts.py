"""The numbers in a matrix: counts, percentages or proportions."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from cmcore.errors import Faults, quoted
from cmcore.files.matrix_layout import ZEROS
from cmcore.files.sheets import Sheet
from cmcore.messages import later
from cmcore.tables import values

_MOST_FAULTS = 20


def parse_amounts(
    sheet: Sheet, typed: np.ndarray, rows: list[int], columns: list[int], across: list[str]
) -> np.ndarray:
    """`rows` and `columns` are the numbers in the sheet of those of `typed`."""
    codes, texts = pd.factorize(typed.ravel())
    # Among plain whole numbers, "1,204" is a count in the thousands or a slip. Among decimals it is one too.
    decimal = any(re.search(r"^0[.,]|[.,](\d{1,2}|\d{4,})%?$", text) for text in texts)
    decimal |= all(re.search("[.,]", text) or text in ZEROS for text in texts)
    parse = values.amount if decimal else values.count
    amounts, faults = np.zeros(len(texts)), Faults()
    for code, text in enumerate(texts):
        try:
            amounts[code] = 0 if text in ZEROS else parse(str(sheet.content(text)).removesuffix("%").strip())
        except ValueError as error:
            for row, column in np.argwhere(typed == text)[:_MOST_FAULTS]:
                faults.add(f"{sheet.cell_at(rows[row], columns[column], across[column])}: got {quoted(text)}; {error}.")
            if len(faults.messages) > _MOST_FAULTS:
                break
    faults.raise_any()
    return amounts[codes].reshape(typed.shape)


def note_uneven_rows(sheet: Sheet, counts: np.ndarray, stimuli: list[str], rows: list[int]) -> None:
    """Where all the rows but one have the same total and that one is far from it, a count was probably mistyped."""
    totals = counts.sum(1)
    usual, times = Counter(totals).most_common(1)[0]
    odd = int(abs(totals - usual).argmax())
    if times == len(totals) - 1 > 1 and abs(totals[odd] - usual) >= max(3, usual / 4):
        values = {"sound": quoted(stimuli[odd]), "total": f"{totals[odd]:.0f}", "usual": f"{usual:.0f}"}
        caution = later(
            "In a matrix, {sound} totals {total} trials, and every other sound {usual}. A count may be mistyped.",
            **values,
        )
        sheet.note(str(caution), caution, row=rows[odd])
