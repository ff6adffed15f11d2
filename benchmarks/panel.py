"""True matrices on which `estimate_it` is judged, and the judging."""

import itertools
from pathlib import Path

import jax
import numpy as np
import pandas as pd

import cmcore
from cmcore.sounds.features import FeatureTable

Panel = dict[str, pd.DataFrame]
IOWA = Path(__file__).parents[1] / "examples" / "iowa"
SOUNDS = ["p", "t", "k", "f", "θ", "s", "ʃ", "b", "d", "g", "v", "ð", "z", "ʒ", "m", "n"]
# The estimator's constants were chosen on the first pairs of SNRs, and not on the second.
TUNED_SNRS = ((-12, -6), (0, 6), (12, np.inf))
FRESH_SNRS = ((-12, 0), (-6, 6), (0, 12), (6, np.inf))
LEVELS = (0.8, 0.95, 0.99)
UNEQUAL = "unequal rows"  # a matrix whose name begins so has rows of one and two trials among longer ones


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


def even_errors(sounds: int, correct: float) -> pd.DataFrame:
    return pd.DataFrame(np.where(np.eye(sounds), correct, (1 - correct) / (sounds - 1)))


def distances(random: np.random.Generator, sounds: int, blur: float, lapses: float = 0) -> pd.DataFrame:
    """Sounds at random places in a square, each confused with its neighbours, except on a share of pure guesses."""
    places = random.random((sounds, 2))
    near = np.exp(-((places[:, None] - places) ** 2).sum(-1) / (2 * blur**2))
    return pd.DataFrame((1 - lapses) * near / near.sum(1, keepdims=True) + lapses / sounds)


def simulated_panel(sizes: list[int], scores: list[float], blurs: list[float], lapses: float, seed: int) -> Panel:
    """Listeners with even errors, guessers, and models of distance. Every fourth also comes with unequal rows."""
    random, panel = np.random.default_rng(seed), {}
    for size in sizes:
        panel[f"guesser, {size} sounds"] = even_errors(size, 1 / size)
        panel |= {f"even, {size} sounds, {score:.0%}": even_errors(size, score) for score in scores if score > 1 / size}
        for blur, share in itertools.product(blurs, (0, lapses)):
            name = f"distances, {size} sounds, blur {blur}, lapses {share:.0%}"
            panel[name] = distances(random, size, blur * (2 if size < 8 else 1), share)
    return panel | {f"{UNEQUAL}, {name}": table for name, table in list(panel.items())[1::4] if len(table) > 3}


def real_ears(data: Path, pairs: tuple[tuple[float, float], ...]) -> Panel:
    """Ears pooled over pairs of SNRs, keeping the sounds that have 20 trials."""
    panel = {}
    for study in ("white-noise", "aided"):
        for (patient, ear), trials in cmcore.read_trials(data / study / "trials.csv").groupby(["patient", "ear"]):
            for snrs in pairs:
                pooled = matrix(trials[trials["snr"].isin(snrs)])
                if len(pooled := pooled[pooled.sum(axis=1) >= 20]) >= 8:
                    panel[f"ear: {study} {patient} {ear} from {snrs[0]} dB"] = pooled
    return panel


def published(data: Path) -> Panel:
    panel = {path.stem: matrix(cmcore.read_trials(path)) for path in sorted((data / "miller-nicely").glob("*.tsv"))}
    panel["Cutler et al., 22 consonants"] = matrix(cmcore.read_trials(data / "as-saved" / "percentages.tsv"))
    tokens = cmcore.read_trials(
        data / "as-saved" / "token-percentages.tsv", values="percent", token_rows="{stimulus}_{}"
    )
    panel["Trevino & Allen, 14 consonants"] = matrix(tokens)
    for condition, words in cmcore.read_trials(data / "as-saved" / "words.csv").groupby("condition"):
        panel[f"Havill & Roberts, 8 words, {condition}"] = matrix(words)
    return panel


def main_panel(data: Path) -> Panel:
    panel = real_ears(data, TUNED_SNRS) | published(data) | public_panel()
    random = np.random.default_rng(2026)
    for size, blur in itertools.product((8, 12, 24), (0.08, 0.15, 0.3)):
        panel[f"simulated vowels, {size}, blur {blur}"] = distances(random, size, blur)
    panel |= simulated_panel([2, 4, 8, 16, 40], [0.3, 0.6, 0.85, 0.95], [0.06, 0.2], 0.1, 15)
    panel |= simulated_panel([36], [0.4, 0.7, 0.8, 0.92], [0.08, 0.16], 0.08, 17)
    return panel | simulated_panel([3, 6, 12, 22, 32], [0.45, 0.75, 0.9], [0.1, 0.25], 0.15, 16)


def fresh_panel(data: Path) -> Panel:
    """Cases that no constant was fitted to: other poolings, another study, other test sizes."""
    study = {"Wang & Bilger, 16 consonants": matrix(cmcore.read_trials(data / "wang-bilger" / "table6.csv"))}
    simulated = simulated_panel([5, 9, 18, 26, 38], [0.5, 0.65, 0.8, 0.93], [0.07, 0.14], 0.12, 18)
    return real_ears(data, FRESH_SNRS) | study | simulated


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


@jax.jit
def _at_each_level(counts: np.ndarray) -> cmcore.Estimate:
    return jax.vmap(lambda level: cmcore.estimate_it(counts, level))(np.array(LEVELS))


def judge(panel: Panel, trials_per_row: list[int], replications: int, *, features: bool = False) -> pd.DataFrame:
    """Absolute bias, error, coverage and width for each matrix, or feature table, and number of trials."""
    random, records = np.random.default_rng(1), []
    for name, table in panel.items():
        rows = table.to_numpy() / table.to_numpy().sum(1, keepdims=True)
        side = next(side for side in (6, 17, 24, 40) if side >= max(rows.shape))
        whole = {"all": (np.eye(rows.shape[0], side), np.eye(rows.shape[1], side))}
        for trials in trials_per_row:
            lengths = [trials, 1, 3 * trials, trials, 2, trials, 2 * trials, trials] if UNEQUAL in name else [trials]
            totals = np.resize(lengths, len(rows))
            samples = random.multinomial(totals, rows, (replications, len(rows)))
            for feature, (down, across) in (_collapsings(table) if features else whole).items():
                truth = float(cmcore.information_transfer(down.T @ (totals[:, None] * rows) @ across))
                about = {"matrix": name, "feature": feature, "trials": trials, "truth": truth}
                records.append(about | _accuracy(down.T @ samples @ across, truth))
    return pd.DataFrame(records)


def _accuracy(counts: np.ndarray, truth: float) -> dict[str, float]:
    result = jax.device_get(_at_each_level(counts))
    at_80, at_95, at_99 = ((result.low <= truth + 1e-6) & (truth - 1e-6 <= result.high)).mean(1)
    record = {"coverage": at_95, "at 80%": at_80, "at 99%": at_99, "width": (result.high - result.low)[1].mean()}
    for prefix, values in (("", result.value[0]), ("jackknife_", cmcore.jackknife_it(counts).value)):
        errors = np.asarray(values) - truth
        record |= {f"{prefix}signed": errors.mean(), f"{prefix}bias": abs(errors.mean())}
        record[f"{prefix}rmse"] = np.sqrt((errors**2).mean())
    return record
