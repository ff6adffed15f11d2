"""How the pattern of responses moved between two sides: its entropy, its angle and its arrow."""

import jax
import numpy as np

from cmcore.analysis.comparisons import Comparison, Matched
from cmcore.analysis.drift import OF_PATTERN
from cmcore.analysis.grouping import first_rows, group_ids
from cmcore.analysis.matrices import host_device, padded, random_key
from cmcore.analysis.study import Study
from cmcore.analysis.traces import kept
from cmcore.conventions import LEVEL
from cmcore.core.change import ARROWS, Design, matched_change


@jax.jit(static_argnames="stimuli")
@kept
def _matched_change(words: jax.Array, design: dict[str, jax.Array], *, stimuli: int) -> list[dict[str, jax.Array]]:
    return [vars(change) for change in matched_change(random_key(words), Design(**design), stimuli, OF_PATTERN)]


def pattern_changes(study: Study, comparison: Comparison, matched: Matched) -> dict[str, dict[str, np.ndarray]]:
    """Columns for the ear, for each stimulus and for each token."""
    tokens, stimuli = np.unique(matched.runs["token"]), np.unique(matched.runs["stimulus"])
    # Dealing trials is a long chain of small steps, which suits a CPU.
    with jax.default_device(host_device()):
        design = vars(_design(study, matched, tokens, stimuli))
        results = jax.device_get(_matched_change(comparison.digest(study), design, stimuli=padded(len(stimuli), 32, 4)))
    sizes = {"ear": 1, "stimulus": len(stimuli), "token": len(tokens)}
    return {
        unit: _columns({name: values[:size] for name, values in result.items()})
        for (unit, size), result in zip(sizes.items(), results)
    }


def _design(study: Study, matched: Matched, tokens: np.ndarray, stimuli: np.ndarray) -> Design:
    runs = matched.runs
    cell = group_ids((runs["token"], runs["response"]), len(matched.stratum))
    first = first_rows(cell)
    merged = group_ids((runs["stimulus"][first], runs["response"][first]), len(first))
    run_room, cell_room = padded(len(cell) + 1, 4096, 4), padded(len(first), 192, 2)

    def fill(values: np.ndarray, room: int, dtype: type, spare: int = 0) -> np.ndarray:
        return np.concatenate([values, np.full(room - len(values), spare)]).astype(dtype)

    return Design(
        *jax.device_put(
            (
                fill(matched.counts[0], run_room, np.float32),
                fill(matched.counts[1], run_room, np.float32),
                fill(matched.stratum, run_room, np.int32, run_room - 1),
                fill(cell, run_room, np.int32),
                fill(np.searchsorted(tokens, runs["token"][first]), cell_room, np.int32),
                fill(first_rows(merged)[merged], cell_room, np.int32),
                fill((runs["stimulus"] == runs["response"])[first], cell_room, np.bool_),
                fill(np.searchsorted(stimuli, study.token_stimulus[tokens]), padded(len(tokens), 32, 3), np.int32),
            )
        )
    )


def _columns(change: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    before, after = change["entropy_baseline"].astype(float), change["entropy_against"].astype(float)
    p_value = change["angle_p_value"].astype(float).round(6)
    return {
        "entropy_baseline": before,
        "entropy_against": after,
        "entropy_change": (after - before).round(6) + 0.0,
        "angle_degrees": np.degrees(change["angle"].astype(float)).clip(0, 90),
        "angle_p_value": p_value,
        "angle_exceeds_chance": (p_value < LEVEL) * 1.0,
        "arrow": np.array(ARROWS, object)[change["arrow"]],
    } | {f"chance {arrow}": change["arrow_chance"][:, number] for number, arrow in enumerate(ARROWS)}
