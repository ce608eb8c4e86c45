"""Where to set a detector's threshold. A case is flagged when its score is above it."""

import numpy as np

from sae_audit.arrays import Bools, Floats
from sae_audit.records.thresholds import Thresholds

_BITS = 12


def roc(scores: Floats, labels: Bools, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Cuts between distinct scores, falling, and for each row of `weights` the two rates at them.

    The first cut flags nothing and the last flags everything.
    """
    order = np.argsort(-scores, kind="stable")
    falling = scores[order]
    ends = np.flatnonzero(np.append(np.diff(falling) < 0, True))
    distinct = falling[ends]
    cuts = np.concatenate([distinct[:1], (distinct[:-1] + distinct[1:]) / 2, distinct[-1:] - 1])

    def flagged(among: Bools) -> Floats:
        running = np.cumsum(weights[:, order] * among[order], axis=1)[:, ends]
        return np.column_stack([np.zeros(len(weights)), running / running[:, -1:]])

    return cuts, flagged(labels), flagged(~labels)


def choose_thresholds(scores: Floats, labels: Bools, weights: Floats, bars: Thresholds) -> Floats:
    """The cut that clears both bars by most; where none clears them, the best recall - FPR."""
    # Cases that share a prefix can have one score but for rounding, and no cut may part them.
    fractions, exponents = np.frexp(scores.astype(float))
    rounded = np.ldexp(np.rint(np.ldexp(fractions, _BITS)), exponents - _BITS)
    cuts, recall, false_positives = roc(rounded, labels, weights)

    def in_errors(lead: Floats, bar: float) -> Floats:
        return lead / np.sqrt(max(bar * (1 - bar), 1e-6))

    margin = np.minimum(
        in_errors(recall - bars.recall, bars.recall),
        in_errors(bars.false_positive_rate - false_positives, bars.false_positive_rate),
    )
    youden = recall - false_positives
    merit = np.where(margin >= 0, 2 + margin + youden / 1000, youden)
    return cuts[merit[:, :-1].argmax(axis=1)]
