"""From a trials file with two groups to a paper's tables and figures. The listeners in trials.csv are simulated."""

from pathlib import Path

import cmcore
from cmcore import plots

names = ["group_means", "group_curves", "group_differences", "anova", "ear_thresholds", "sound_map"]
tables = cmcore.analyze(Path(__file__).with_name("trials.csv"), names, between="group")
for name, table in tables.items():
    table.to_csv(f"{name}.csv", index=False)

means, differences = tables["group_means"], tables["group_differences"]
print(differences[["measure", "baseline", "against", "difference", "low", "high", "p_value"]].round(3))
print(tables["anova"][["effect", "df", "df_error", "f", "p_corrected"]].round(3))

plots.group_means(means, "score", tables["group_curves"]).savefig("scores.svg")
plots.group_means(means, "it").savefig("information.svg")
plots.group_means(means, "snr50").savefig("thresholds.svg")
plots.group_differences(differences).savefig("differences.svg")
for group, sounds in tables["sound_map"].groupby("group"):
    plots.sound_map(sounds, reach=0.6).savefig(f"map-{group}.svg")
    plots.dendrogram(sounds).savefig(f"tree-{group}.svg")
