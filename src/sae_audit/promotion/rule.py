"""The promotion rule: a claim takes the worst status among its checks."""

from collections.abc import Iterable
from typing import Literal

from sae_audit.promotion import checks
from sae_audit.records.estimate import worst
from sae_audit.records.evidence import Evidence, Stability
from sae_audit.records.thresholds import Thresholds
from sae_audit.records.verdict import Check, Claims, MechanismVerdict, Verdict


def judge(evidence: Evidence, bars: Thresholds) -> Claims:
    def verdict(found: Iterable[Check]) -> Verdict:
        return _combine([enough_groups(check, evidence, bars) for check in found])

    def on_sample(found: Iterable[Check]) -> list[Check]:
        return [_enough_sampled(check, evidence, bars) for check in found]

    detector = verdict(checks.detector_checks(evidence, bars))
    mediator = verdict(on_sample(checks.mediator_checks(evidence, bars)))
    mechanism = verdict(
        [*detector.checks, *mediator.checks, *on_sample(checks.mechanism_checks(evidence, bars))]
    )
    recurs = None
    if mechanism.status == "pass" and evidence.stability:
        recurs = what_recurs(evidence.stability, bars)
    return Claims(
        label=verdict(checks.label_checks(evidence, bars)),
        direction=verdict(on_sample(checks.direction_checks(evidence, bars))),
        detector=detector,
        mediator=mediator,
        control=verdict(on_sample(checks.control_checks(evidence, bars))),
        mechanism=MechanismVerdict(**dict(mechanism), attaches_to=recurs),
    )


def enough_groups(check: Check, evidence: Evidence, bars: Thresholds) -> Check:
    """With too few confirm groups in a class, nothing passes and nothing fails."""
    found = evidence.detector
    groups, name = min((found.positive_groups, "positives"), (found.negative_groups, "negatives"))
    reason = f"the confirm split has {groups} groups of {name}, and a verdict needs {bars.groups}"
    return check if groups >= bars.groups else _undecided(check, reason)


def _enough_sampled(check: Check, evidence: Evidence, bars: Thresholds) -> Check:
    """A few very large groups can rule every mean, though the split has enough groups."""
    groups, needed = evidence.fidelity.groups, (bars.groups + 1) // 2
    reason = (
        f"a class of the sample is worth {groups} equal groups, and a verdict needs {needed}: "
        "keep fewer cases of the largest groups"
    )
    return check if groups is None or groups >= needed else _undecided(check, reason)


def _undecided(check: Check, reason: str) -> Check:
    if check.status == "not_tested":
        return check
    return check.model_copy(update={"status": "inconclusive", "reason": reason})


def what_recurs(stability: Stability, bars: Thresholds) -> Literal["latent", "group", "subspace"]:
    if not all(match.one_for_one for match in stability.matches):
        return "subspace"
    if stability.rotation is None:
        return "group" if any(len(m.latents) > 1 for m in stability.matches) else "latent"
    rotated = stability.rotation.relative
    return "subspace" if rotated is None or rotated.high >= bars.same_effect else "latent"


def _combine(found: list[Check]) -> Verdict:
    status = worst(check.status for check in found)
    deciding = list(dict.fromkeys(check.reason for check in found if check.status == status))
    if status == "pass" and len(deciding) > 3:
        deciding = [f"all {len(found)} checks pass"]
    reason = "; ".join(deciding[:3]) + (f"; and {len(deciding) - 3} more" if deciding[3:] else "")
    return Verdict(status=status, reason=f"{reason[0].upper()}{reason[1:]}.", checks=found)
