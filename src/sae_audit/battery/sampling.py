"""Which cases the causal tests run on, where there are more than the caps allow."""

import numpy as np

from sae_audit.arrays import Floats, Ints
from sae_audit.battery.bootstrap import stream
from sae_audit.records.cases import Cases
from sae_audit.records.thresholds import Sizes, Thresholds


def choose_sample(cases: Cases, sizes: Sizes, thresholds: Thresholds, seed: int) -> Cases:
    """A seeded sample of each class, whose plain mean estimates the mean over all of that class.

    Kinds and groups come in proportion, and the two sides of a pair come together.
    """
    lots = _lots(cases, stream(seed, "sample"))
    classes = [np.flatnonzero(cases.labels == label) for label in np.unique(cases.labels)]
    affordable = int(sizes.sample_tokens / np.mean([cases.lengths[c].mean() for c in classes]))
    most = max(sizes.sample_cases, thresholds.groups)
    chosen = []
    for rows in classes:
        drawn = rows[np.argsort(lots[rows], kind="stable")]
        new_groups = np.sort(np.unique(cases.groups[drawn], return_index=True)[1])
        for_a_verdict = max(new_groups[: thresholds.groups][-1] + 1, thresholds.groups)
        chosen.append(drawn[: min(most, max(affordable, for_a_verdict))])
    return cases[np.sort(np.concatenate(chosen))]


def _lots(cases: Cases, rng: np.random.Generator) -> Floats:
    """A number for each case, uniform on [0, 1), of which the lowest are taken.

    Groups with the same labels and kinds get evenly spaced offsets. A group's cases of one class
    are evenly spaced too, from the offset that both of its classes share.
    """
    groups, kinds = (np.unique(c, return_inverse=True)[1] for c in (cases.groups, cases.kinds))
    codes = rng.integers(2**32, size=(kinds.max() + 1, 2))[kinds, cases.labels.astype(int)]
    make_ups = np.unique(np.bincount(groups, codes), return_inverse=True)[1]
    offsets = _spaced(make_ups, rng.random(make_ups.max() + 1)[make_ups], rng)
    return _spaced(2 * groups + cases.labels, offsets[groups], rng)


def _spaced(keys: Ints, offsets: Floats, rng: np.random.Generator) -> Floats:
    """(turn + offset) / count, where the entries of one key take their turns in a random order."""
    _, index, counts = np.unique(keys, return_inverse=True, return_counts=True)
    turns = np.empty(len(keys), int)
    starts = np.repeat(np.cumsum(counts) - counts, counts)
    turns[np.lexsort((rng.random(len(keys)), index))] = np.arange(len(keys)) - starts
    return (turns + offsets) / counts[index]
