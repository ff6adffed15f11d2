"""Redraws Figures 3 and 6 of Castelloe & Woodworth (1996), with 1,000 replications for every method."""

from pathlib import Path

import jax
import numpy as np
from matplotlib.figure import Figure

import cmcore

TRIALS = [5, 10, 20, 40]
subjects = [
    np.loadtxt(Path(__file__).parent / "iowa" / f"subject{n}.csv", delimiter=",", skiprows=1, usecols=range(1, 11))
    for n in (1, 2, 3)
]
result = cmcore.simulate_estimators(np.stack(subjects), TRIALS, key=jax.random.key(0), replications=1000)
bias, error = 100 * np.asarray(result.relative_bias), 100 * np.asarray(result.bias_error / result.truth[:, None, None])

figure = Figure((11, 3), layout="constrained")
raw, *panels = figure.subplots(1, 4)
for subject, (ax, truth) in enumerate(zip(panels, result.truth)):
    raw.plot(TRIALS, bias[subject, :, 0], "os^"[subject] + "-", label=f"IT {truth:.1%}")
    for number, name in enumerate(result.estimators):
        ax.errorbar(TRIALS, abs(bias[subject, :, number]), error[subject, :, number], marker="os^D"[number], label=name)
        print(f"IT {truth:5.1%}, {name:9}", *(f"{value:7.1f}%" for value in bias[subject, :, number]))
    ax.set_title(f"Figure 6: IT {truth:.1%}")
raw.set(title="Figure 3: raw IT", ylabel="Relative bias (%), absolute")
for ax in figure.axes:
    ax.set(yscale="log", xticks=TRIALS, xlabel="Trials a row")
raw.legend(fontsize=8)
panels[0].legend(fontsize=8)
figure.savefig("castelloe-woodworth.png", dpi=100)
