"""True matrices on which `estimate_it` is judged, and the judging."""

from pathlib import Path

import numpy as np
import pandas as pd

import cmcore
from cmcore.sounds.features import FeatureTable

Panel = dict[str, pd.DataFrame]
IOWA = Path(__file__).parents[1] / "examples" / "iowa"
SOUNDS = ["p", "t", "k", "f", "θ", "s", "ʃ", "b", "d", "g", "v", "ð", "z", "ʒ", "m", "n"]
# The estimator's constants were chosen on the first pairs of SNRs, and not on the second.
TUNED_SNRS = ((-12, -6), (0, 6), (12, np.inf))
FRESH_SNRS = ((-6, 0), (6, 12))


def matrix(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.fillna({"response": "NR"}).pivot_table("count", "stimulus", "response", "sum", fill_value=0)


def public_panel() -> Panel:
    """The matrices that need no outside data: the Iowa subjects, and simulated listeners."""
    panel = {f"Iowa subject {n}": matrix(cmcore.read_trials(IOWA / f"subject{n}.csv")) for n in (1, 2, 3)}
    simulated = {
        f"near-perfect, {error:.0%} errors": np.eye(16) * (1 - error) + error / 15 * (1 - np.eye(16))
        for error in (0.01, 0.03)
    }
    simulated["near-perfect, one confusion"] = 0.95 * np.eye(16) + 0.05 * np.roll(np.eye(16), 1, 1)
    simulated["guesser"] = np.ones((16, 16))
    return panel | {name: pd.DataFrame(cells, SOUNDS, SOUNDS) for name, cells in simulated.items()}


def real_ears(data: Path, neighbours: tuple[tuple[float, float], ...]) -> Panel:
    """Ears pooled over neighbouring SNRs, keeping the sounds that have 20 trials."""
    panel = {}
    for study in ("white-noise", "aided"):
        for (patient, ear), trials in cmcore.read_trials(data / study / "trials.csv").groupby(["patient", "ear"]):
            for snrs in neighbours:
                pooled = matrix(trials[trials["snr"].isin(snrs)])
                if len(pooled := pooled[pooled.sum(axis=1) >= 20]) >= 8:
                    panel[f"{study} {patient} {ear} from {snrs[0]} dB"] = pooled
    return panel


def main_panel(data: Path) -> Panel:
    tables = {path.stem: matrix(cmcore.read_trials(path)) for path in sorted((data / "miller-nicely").glob("*.tsv"))}
    return real_ears(data, TUNED_SNRS) | tables | public_panel()


def fresh_panel(data: Path) -> Panel:
    """Cases that no constant was fitted to: other poolings, other studies, other test sizes."""
    panel = real_ears(data, FRESH_SNRS)
    panel["Cutler et al., 22 consonants"] = matrix(cmcore.read_trials(data / "as-saved" / "percentages.tsv"))
    tokens = cmcore.read_trials(
        data / "as-saved" / "token-percentages.tsv", values="percent", token_rows="{stimulus}_{}"
    )
    panel["Trevino & Allen, 14 consonants"] = matrix(tokens)
    for condition, words in cmcore.read_trials(data / "as-saved" / "words.csv").groupby("condition"):
        panel[f"Havill & Roberts, 8 words, {condition}"] = matrix(words)
    random = np.random.default_rng(2026)
    for size in (8, 12, 24):
        for blur in (0.08, 0.15, 0.3):
            places = random.random((size, 2))
            panel[f"simulated vowels, {size}, blur {blur}"] = pd.DataFrame(
                np.exp(-((places[:, None] - places) ** 2).sum(-1) / (2 * blur**2))
            )
    return panel


def _collapsings(truth: pd.DataFrame) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each feature that all the stimuli have, the matrices that collapse the two axes."""
    classes = FeatureTable("english").classes(frozenset(map(str, truth.index)), frozenset(map(str, truth.columns)))
    found = {}
    for feature, own in classes.items():
        order = sorted(set(own.values()))
        if set(truth.index) <= own.keys() and len({own[label] for label in truth.index}) > 1:
            down, across = ([order.index(own[label]) if label in own else 5 for label in axis] for axis in truth.axes)
            found[feature] = np.eye(6)[down], np.eye(6)[across]
    return found


def judge(panel: Panel, trials_per_row: list[int], replications: int, *, features: bool = False) -> pd.DataFrame:
    """Absolute bias, error, coverage and width for each matrix, or feature table, and number of trials."""
    random, records = np.random.default_rng(1), []
    for name, table in panel.items():
        rows = table.to_numpy() / table.to_numpy().sum(1, keepdims=True)
        side = 17 if max(rows.shape) <= 17 else 24
        whole = {"all": (np.eye(rows.shape[0], side), np.eye(rows.shape[1], side))}
        for trials in trials_per_row:
            samples = random.multinomial(trials, rows, (replications, len(rows)))
            for feature, (down, across) in (_collapsings(table) if features else whole).items():
                truth, counts = float(cmcore.information_transfer(down.T @ rows @ across)), down.T @ samples @ across
                result = cmcore.estimate_it(counts)
                low, high = np.asarray(result.low), np.asarray(result.high)
                record = {
                    "matrix": name,
                    "feature": feature,
                    "trials": trials,
                    "truth": truth,
                    "width": (high - low).mean(),
                }
                record["coverage"] = ((low <= truth + 1e-6) & (truth - 1e-6 <= high)).mean()
                for prefix, values in (("", result.value), ("jackknife_", cmcore.jackknife_it(counts).value)):
                    errors = np.asarray(values) - truth
                    record |= {f"{prefix}signed": errors.mean(), f"{prefix}bias": abs(errors.mean())}
                    record[f"{prefix}rmse"] = np.sqrt((errors**2).mean())
                records.append(record)
    return pd.DataFrame(records)
