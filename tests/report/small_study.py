"""Counts small enough to check a block's words by hand. Rows are p, b and m, with 20 trials each."""

import numpy as np
import pandas as pd

from tests.listeners import from_counts

SOUNDS = ["p", "b", "m"]
COUNTS = {
    ("flat", np.inf): [[10, 10, 0], [2, 18, 0], [0, 0, 20]],  # 80%
    ("flat", 0): [[2, 18, 0], [8, 10, 2], [0, 8, 12]],  # 40%
    ("aid", np.inf): [[19, 1, 0], [2, 18, 0], [0, 0, 20]],  # 95%
    ("aid", 0): [[17, 3, 0], [8, 10, 2], [0, 8, 12]],  # 65%
}


def one_ear(patient="007", ear="R", slips=0, **keys):
    """`slips` moves that many of the aided ear's right answers for p in noise to b."""
    moved = np.array([[-slips, slips, 0], [0, 0, 0], [0, 0, 0]])
    return pd.concat(
        from_counts(
            counts + moved * (test == ("aid", 0)),
            SOUNDS,
            patient=patient,
            ear=ear,
            condition=test[0],
            snr=test[1],
            **keys,
        )
        for test, counts in COUNTS.items()
    )


def cohort():
    """Three patients who gain 20, 15 and 10 points. Each sound has two tokens, which are heard alike."""
    ears = pd.concat(one_ear(patient, slips=slips) for patient, slips in zip("abc", (0, 6, 12)))
    return pd.concat(ears.assign(token=ears["stimulus"] + talker) for talker in "12")
