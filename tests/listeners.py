"""Simulated listeners, and small ways to look at results."""

import io
import re
import shutil
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf

ROOT = Path(__file__).parents[1]
SCRIPT = shutil.which("cmcore", path=sysconfig.get_path("scripts"))
IOWA = ROOT / "examples" / "iowa"
SOUNDS = ["p", "t", "k", "f", "θ", "s", "ʃ", "b", "d", "g", "v", "ð", "z", "ʒ", "m", "n"]


def iowa(name):
    return pd.read_csv(IOWA / f"{name}.csv", index_col=0).to_numpy()


def listen(random, correct, trials=10, tokens=1, sounds=SOUNDS, **keys):
    """Trials of one test. `correct` and `trials` are numbers, or have a value for each sound or token."""
    count = len(sounds) * tokens

    def spread(values):
        return np.repeat(values, count // np.size(values))

    token = np.repeat(np.arange(count), spread(trials))
    sound = token // tokens
    wrong = random.random(len(token)) >= spread(correct)[token]
    heard = (sound + wrong * random.integers(1, min(4, len(sounds)), len(token))) % len(sounds)
    labels = np.array(sounds)
    names = [f"{labels[own]}{number % tokens}" for own, number in zip(sound, token)]
    return pd.DataFrame({**keys, "token": names, "stimulus": labels[sound], "response": labels[heard]})


def two_sittings(random, correct, added, tokens=2, **keys):
    """Four trials a token, then more for the tokens that had errors."""
    first = listen(random, correct, 4, tokens, **keys)
    errors = (first["stimulus"] != first["response"]).to_numpy().reshape(-1, 4).sum(1)
    second = listen(random, correct, np.array(added)[errors], tokens, **keys)
    return pd.concat([first.assign(sitting=1), second.assign(sitting=2)], ignore_index=True)


def from_counts(counts, sounds=SOUNDS, **keys):
    rows, columns = np.nonzero(counts)
    labels = np.array(sounds, object)
    return pd.DataFrame(
        {**keys, "stimulus": labels[rows], "response": labels[columns], "count": np.asarray(counts)[rows, columns]}
    )


def patient(name="007", seed=0, ears=("R", "L"), conditions=(("flat", 0.55), ("NAL-R", 0.8)), snrs=(0, np.inf), **keys):
    random = np.random.default_rng(seed)
    return pd.concat(
        [
            listen(
                random, correct - 0.15 * (snr == 0), 5, 2, patient=name, ear=ear, condition=condition, snr=snr, **keys
            )
            for ear in ears
            for condition, correct in conditions
            for snr in snrs
        ],
        ignore_index=True,
    )


def audiogram(name="007", ear="R", levels=(20, 30, 40, 50, 60, 70), **more):
    frequencies = [250, 500, 1000, 2000, 4000, 8000]
    return pd.DataFrame({"patient": name, "ear": ear, "frequency": frequencies, "threshold": list(levels), **more})


def pdf_pages(path):
    return [
        " ".join(page.extract_text().split()) for page in pypdf.PdfReader(io.BytesIO(Path(path).read_bytes())).pages
    ]


def page_text(path):
    """The words of an HTML report."""
    import html

    body = Path(path).read_text("utf-8").split("<body>")[1]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


def small(name, **keys):
    """One short test of one ear."""
    return patient(name, ears="L", conditions=[("flat", 0.6)], snrs=[0], **keys)
