"""Rates and rank statistics, with intervals that count groups and not cases."""

import numpy as np
from scipy.special import betaincinv, ndtri

from sae_audit.arrays import Bools, Floats, Ints
from sae_audit.records.estimate import Estimate

Z = float(ndtri(0.975))
_FEWEST_FOR_WILSON = 20


def effective_groups(groups: Ints) -> float:
    """Kish's effective size, with the cases of one group taken as fully dependent."""
    sizes = np.bincount(groups)
    return float(len(groups) ** 2 / (sizes @ sizes))


def wilson(share: float, n: float) -> Estimate:
    spread = Z * Z / n
    centre = (share + spread / 2) / (1 + spread)
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    low = 0.0 if share == 0 else centre - half
    high = 1.0 if share == 1 else centre + half
    return Estimate(value=share, low=low, high=high)


def proportion(share: float, n: float) -> Estimate:
    """Wilson's interval; on few groups the exact one, as Wilson puts 0 of 1 clearly under 0.8."""
    if n >= _FEWEST_FOR_WILSON:
        return wilson(share, n)
    hits, misses = share * n, (1 - share) * n
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, misses, 0.975) if misses else 1.0
    return Estimate(value=share, low=low, high=high)


def rate(hits: Bools, groups: Ints | None = None) -> Estimate:
    """Not bootstrapped, which would call 5 of 5 certain. With no cases, nothing is known."""
    if len(hits) == 0:
        return Estimate(value=0, low=0, high=1)
    n = len(hits) if groups is None else effective_groups(groups)
    return proportion(np.count_nonzero(hits) / len(hits), n)


def rate_difference(first: Bools, second: Bools, groups: Ints) -> Estimate:
    """Paired difference, from the intervals of the two kinds of disagreement."""
    gained, lost = rate(first & ~second, groups), rate(second & ~first, groups)
    # The two kinds exclude each other, so their rates are negatively correlated.
    spare = (1 - gained.value) * (1 - lost.value)
    correlation = np.sqrt(gained.value * lost.value / spare) if spare else 0.0

    def reach(a: float, b: float) -> float:
        return float(np.sqrt(a * a + b * b + 2 * correlation * a * b))

    value = gained.value - lost.value
    return Estimate(
        value=value,
        low=value - reach(gained.value - gained.low, lost.high - lost.value),
        high=value + reach(gained.high - gained.value, lost.value - lost.low),
    )


def precision_at(prevalence: float, recall: Estimate, false_positives: Estimate) -> Estimate:
    def precision(hit: float, false: float) -> float:
        return prevalence * hit / (prevalence * hit + (1 - prevalence) * false) if hit else 0.0

    return Estimate(
        value=precision(recall.value, false_positives.value),
        low=precision(recall.low, false_positives.high),
        high=precision(recall.high, false_positives.low),
    )


def placements(scores: Floats, labels: Bools) -> Floats:
    """For each case, the share of the other class that it is rightly ordered against.

    Ties count a half. The mean over either class is the AUROC.
    """

    def share_below(these: Floats, others: Floats) -> Floats:
        others = np.sort(others)
        return (others.searchsorted(these) + others.searchsorted(these, "right")) / 2 / len(others)

    placed = np.empty(len(scores))
    placed[labels] = share_below(scores[labels], scores[~labels])
    placed[~labels] = 1 - share_below(scores[~labels], scores[labels])
    return placed


def area(scores: Floats, labels: Bools) -> float:
    return float(placements(scores, labels)[labels].mean())


def auroc(scores: Floats, labels: Bools, groups: Ints) -> Estimate:
    """With a score interval on Hanley and McNeil's variance, which has width even at 1."""
    value = area(scores, labels)
    m, n = effective_groups(groups[labels]), effective_groups(groups[~labels])
    theta = np.append(np.linspace(0, 1, 2001), value)
    pairs = 1 + ((m + n) / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
    plausible = theta[(value - theta) ** 2 <= Z * Z * theta * (1 - theta) * pairs / (m * n)]
    return Estimate(value=value, low=plausible.min(), high=plausible.max())


def auroc_difference(first: Floats, second: Floats, labels: Bools, groups: Ints) -> Estimate:
    """DeLong's paired difference, with each group's influence summed before it is squared."""
    gain = placements(first, labels) - placements(second, labels)
    value = float(gain[labels].mean())
    class_size = np.where(labels, labels.sum(), (~labels).sum())
    influence = np.bincount(groups, (gain - value) / class_size)
    return Estimate.exact(value).widened(Z * float(np.linalg.norm(influence)))
