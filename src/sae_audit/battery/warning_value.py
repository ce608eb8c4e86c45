"""What the latent adds to an output-level verifier when reviewers' time is fixed.

Both send the same share of drafts to review: prevalence × recall + (1 - prevalence) × FPR = load.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from sae_audit.arrays import Bools, Floats
from sae_audit.battery.bootstrap import DRAWS, Draws, group_weights, interval, stream
from sae_audit.battery.operating_point import roc
from sae_audit.battery.rates import effective_groups, proportion, rate
from sae_audit.records.cases import Cases
from sae_audit.records.estimate import Estimate
from sae_audit.records.evidence import Deployed, EnsembleRule, WarningValue, Workload

_DRAWS_AT_ONCE = 50


class Deployment(NamedTuple):
    prevalence: float
    review_load: float

    def load(self, recall: Floats, false_positive_rate: Floats) -> Floats:
        return self.prevalence * recall + (1 - self.prevalence) * false_positive_rate


def ensemble_scores(rule: EnsembleRule, verifier: Floats, latent: Floats) -> Floats:
    first, second = (
        rule.verifier_weight * verifier,
        rule.latent_weight * latent + rule.latent_offset,
    )
    return first + second if rule.combine == "sum" else np.maximum(first, second)


def recall_at_load(scores: Floats, labels: Bools, weights: Floats, at: Deployment) -> Floats:
    """For each row of `weights`. Tied scores share the last of the load evenly."""
    _, recall, false_positives = roc(scores, labels, weights)
    load = at.load(recall, false_positives)
    return np.array([np.interp(at.review_load, x, y) for x, y in zip(load, recall, strict=True)])


def measure_warning_value(
    cases: Cases, verifier: Floats, latent: Floats, at: Deployment, seed: int
) -> WarningValue:
    seen, held = ~cases.confirm, cases.confirm
    rule = _choose_rule(verifier[seen], latent[seen], cases.labels[seen], at)
    contenders = (verifier[held], ensemble_scores(rule, verifier[held], latent[held]))

    confirm, flagged = cases[held], contenders[1] > rule.threshold
    labels, groups = confirm.labels, confirm.groups
    alone, together = _resampled_recalls(confirm, contenders, at, stream(seed, "warning"))
    fewest = round(min(effective_groups(groups[among]) for among in (labels, ~labels)))

    def at_the_load(recall: Draws) -> Workload:
        # No resample shows a miss where the cases have none, so it is bounded as a rate too.
        drawn = interval(recall, fewest)
        counted = proportion(drawn.value, effective_groups(groups[labels]))
        low, high = min(drawn.low, counted.low), max(drawn.high, counted.high)
        return _workload(Estimate(value=drawn.value, low=low, high=high), at)

    caught, false_alarms = (rate(flagged[among], groups[among]) for among in (labels, ~labels))
    value, low, high = 1000 * at.load(_figures(caught), _figures(false_alarms))
    alerts = Estimate(value=value, low=low, high=high)
    return WarningValue(
        prevalence=at.prevalence,
        review_load=at.review_load,
        alerts_per_1000=1000 * at.review_load,
        verifier=at_the_load(alone),
        ensemble=at_the_load(together),
        added_recall=interval(together - alone, fewest),
        rule=rule,
        deployed=Deployed(**dict(_workload(caught, at)), alerts_per_1000=alerts),
    )


def _resampled_recalls(
    cases: Cases, contenders: Sequence[Floats], at: Deployment, rng: np.random.Generator
) -> Floats:
    """[contenders, 1 + draws] of recall at the load.

    A few negatives cannot show that false alarms are rarer than a small load. So each resample
    also holds half a group (Jeffreys' prior) of unseen negatives that outrank every case.
    """
    labels, blocks = np.append(cases.labels, False), []
    a_group = np.count_nonzero(~cases.labels) / effective_groups(cases.groups[~cases.labels])
    for block in range(DRAWS // _DRAWS_AT_ONCE):
        seen = group_weights(cases.groups, rng, _DRAWS_AT_ONCE)
        unseen = np.append(0, rng.gamma(0.5, a_group, _DRAWS_AT_ONCE))
        weights = np.column_stack([seen, unseen])[min(block, 1) :]
        blocks.append(
            [recall_at_load(np.append(s, np.inf), labels, weights, at) for s in contenders]
        )
    return np.hstack(blocks)


def _workload(recall: Estimate, at: Deployment) -> Workload:
    value, high, low = 1000 * at.prevalence * (1 - _figures(recall))
    return Workload(recall=recall, misses_per_1000=Estimate(value=value, low=low, high=high))


def _figures(estimate: Estimate) -> Floats:
    return np.array([estimate.value, estimate.low, estimate.high])


def _choose_rule(verifier: Floats, latent: Floats, labels: Bools, at: Deployment) -> EnsembleRule:
    weights = np.ones((1, len(labels)))
    rule = max(
        _rules(verifier, latent),
        key=lambda r: recall_at_load(ensemble_scores(r, verifier, latent), labels, weights, at)[0],
    )
    cuts, recall, false_positives = roc(ensemble_scores(rule, verifier, latent), labels, weights)
    load = at.load(recall[0], false_positives[0])
    return rule.model_copy(update={"threshold": float(cuts[load <= at.review_load][-1])})


def _rules(verifier: Floats, latent: Floats) -> Iterator[EnsembleRule]:
    """The verifier alone comes first, so that the latent gets a say only where it helps."""
    per_verifier, per_latent = (1 / (float(scores.std()) or 1) for scores in (verifier, latent))
    level = float(per_verifier * verifier.mean() - per_latent * latent.mean())
    shapes: list[tuple[Literal["sum", "max"], float, float]]
    shapes = [("sum", weight, 0) for weight in (0, 1, 0.5, 2, 0.25, 4, 0.1, 10)]
    shapes += [("max", 1, level + lead) for lead in (0, -0.5, 0.5, -1, 1)]
    for combine, weight, offset in shapes:
        yield EnsembleRule(
            combine=combine,
            verifier_weight=per_verifier,
            latent_weight=weight * per_latent,
            latent_offset=offset,
            threshold=0,
        )
