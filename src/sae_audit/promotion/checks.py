"""Each criterion, held against its estimate.

A criterion passes on its confidence bound, fails when the whole interval is on the wrong side, and
is otherwise inconclusive.
"""

from collections.abc import Iterator

from sae_audit.records.estimate import Estimate, Status
from sae_audit.records.evidence import Effect, Evidence, Necessity, RandomDirections, Rival
from sae_audit.records.thresholds import Thresholds
from sae_audit.records.verdict import Check

NO_METRIC = "the cases have no target and foil"


def at_least(name: str, test: str, estimate: Estimate | None, bar: float) -> Check:
    if estimate is None:
        return _undefined(name, test)
    return _held(
        name, test, estimate, estimate.low >= bar, estimate.high < bar, f"at least {bar:g}"
    )


def at_most(name: str, test: str, estimate: Estimate | None, bar: float) -> Check:
    if estimate is None:
        return _undefined(name, test)
    return _held(name, test, estimate, estimate.high <= bar, estimate.low > bar, f"at most {bar:g}")


def above_zero(name: str, test: str, estimate: Estimate, noise: float = 0) -> Check:
    nothing = estimate.low == estimate.high == 0
    wanted = f"more than the noise floor of {noise:.1g}" if noise else "more than 0"
    return _held(
        name, test, estimate, estimate.low > noise, nothing or estimate.high < -noise, wanted
    )


def not_tested(name: str, test: str, why: str) -> Check:
    return Check(name=name, test=test, status="not_tested", reason=why)


def _held(
    name: str, test: str, estimate: Estimate, passes: bool, fails: bool, wanted: str
) -> Check:
    status: Status = "pass" if passes else "fail" if fails else "inconclusive"
    reason = f"{name} is {estimate}, and needs {wanted}"
    return Check(name=name, test=test, status=status, reason=reason, estimate=estimate)


def _undefined(name: str, test: str) -> Check:
    reason = f"{name} is undefined, since what it is a share of is not clearly above zero"
    return Check(name=name, test=test, status="inconclusive", reason=reason)


def _unless_small(check: Check, groups: int, bars: Thresholds) -> Iterator[Check]:
    """A small slice can fail a claim, but cannot block it by being inconclusive."""
    if groups >= bars.groups or check.status != "inconclusive":
        yield check


def _share(result: Effect, evidence: Evidence) -> Estimate | None:
    """Its share of the gap, widened by what rounding could add or hide."""
    behaviour, necessity = evidence.fidelity.behaviour, evidence.necessity
    if result.share is None or behaviour is None or necessity is None:
        return None
    if result.effect.low == result.effect.high == 0:
        return result.share
    return result.share.widened(necessity.noise_floor / behaviour.gap.value)


def reversed_gap(evidence: Evidence) -> Estimate | None:
    """The gap, where the property clearly lowers Y."""
    behaviour, necessity = evidence.fidelity.behaviour, evidence.necessity
    if behaviour and necessity and behaviour.gap.high < -necessity.noise_floor:
        return behaviour.gap
    return None


def _share_of_reversed(result: Effect, evidence: Evidence) -> Estimate | None:
    """Its share of the size of a reversed gap, with the widest bounds that both intervals give."""
    if (gap := reversed_gap(evidence)) is None:
        return None
    effect = result.effect
    corners = [top / -bottom for top in (effect.low, effect.high) for bottom in (gap.low, gap.high)]
    return Estimate(value=effect.value / -gap.value, low=min(corners), high=max(corners))


def _beats_random(
    name: str, test: str, effect: Estimate, random: RandomDirections, noise: float, bars: Thresholds
) -> Check:
    if 0 < abs(effect.value) <= noise:
        reason = f"the effect is under the noise floor of {noise:.1g}, so its rank means nothing"
        return Check(name=name, test=test, status="inconclusive", reason=reason)
    return at_most(name, test, random.reaching, bars.chance)


def label_checks(evidence: Evidence, bars: Thresholds) -> Iterator[Check]:
    name, detector = "precision of the top examples", evidence.detector
    if detector.top_examples == 0:
        yield Check(name=name, test="detector", status="fail", reason="it fires on no confirm case")
    else:
        yield at_least(name, "detector", detector.top_precision, bars.top_precision)


def direction_checks(evidence: Evidence, bars: Thresholds) -> Iterator[Check]:
    yield at_least("signed cosine", "detector", evidence.direction.signed_cosine, bars.cosine)


def detector_checks(evidence: Evidence, bars: Thresholds) -> Iterator[Check]:
    test, found, limit = "detector", evidence.detector, bars.false_positive_rate
    yield at_least("recall", test, found.recall, bars.recall)
    yield at_most("false-positive rate", test, found.false_positive_rate, limit)
    for kind, rates in found.slices.items():
        if rates.recall:
            check = at_least(f"recall on {kind}", test, rates.recall, bars.recall)
            yield from _unless_small(check, rates.positive_groups, bars)
        if rates.false_positive_rate:
            check = at_most(
                f"false-positive rate on {kind}", test, rates.false_positive_rate, limit
            )
            yield from _unless_small(check, rates.negative_groups, bars)
    yield at_most("share of label shuffles as good", test, found.shuffles_reaching, bars.chance)
    yield above_zero("AUROC over length alone", test, found.auroc_over_length)


def mediator_checks(evidence: Evidence, bars: Thresholds) -> Iterator[Check]:
    test, behaviour, found = "necessity", evidence.fidelity.behaviour, evidence.necessity
    if behaviour is None or found is None:
        yield not_tested("ablation effect", test, NO_METRIC)
        return
    noise = found.noise_floor
    yield above_zero("behavioural gap", "fidelity", behaviour.gap, noise)
    preserved = _share(
        Effect(effect=behaviour.reconstructed_gap, share=behaviour.preserved), evidence
    )
    yield at_least("share of the gap preserved", "fidelity", preserved, bars.fidelity)
    yield at_least("share of the gap ablated", test, _share(found, evidence), bars.necessity)
    selective = _share(found.selective, evidence)
    yield at_least("share of the gap ablated, net of negatives", test, selective, bars.necessity)
    yield above_zero("ablation effect", test, found.effect, noise)
    name = "share of random ablations as strong"
    yield _beats_random(name, "specificity", found.effect, found.random, noise, bars)


def control_checks(evidence: Evidence, bars: Thresholds) -> Iterator[Check]:
    test, found, necessity = "sufficiency", evidence.sufficiency, evidence.necessity
    if found is None or necessity is None:
        yield not_tested("steering effect", test, NO_METRIC)
        return
    steering, noise = found.steering, necessity.noise_floor
    # A handle can steer a model that shows no gap by itself; the other two checks then decide.
    if share := _share(steering, evidence) or _share_of_reversed(steering, evidence):
        yield at_least("share of the gap steered", test, share, bars.steering)
    yield above_zero("steering effect", test, steering.effect, noise)
    name = "share of random directions that steer as far"
    yield _beats_random(name, "specificity", steering.effect, found.random, noise, bars)


def mechanism_checks(evidence: Evidence, bars: Thresholds) -> Iterator[Check]:
    """What a mechanism needs beyond being a detector and a mediator."""
    sufficiency, specificity, stability = (
        evidence.sufficiency,
        evidence.specificity,
        evidence.stability,
    )
    if not (sufficiency and specificity and stability and evidence.necessity):
        return
    name = "share of the gap inserted at a natural dose"
    yield at_least(name, "sufficiency", _share(sufficiency, evidence), bars.sufficiency)

    share = specificity.ablation.target_share
    yield at_least("target's share of the output change", "specificity", share, bars.specificity)
    if task := specificity.control_task:
        moved = _share(task, evidence)
        check = at_most("movement of the control task", "specificity", moved, bars.control_task)
        yield from _unless_small(check, task.groups, bars)

    if not stability.matches:
        yield not_tested("effect recovered", "stability", "the claim names no alternatives")
    for match in stability.matches:
        name = f"effect recovered in {match.dictionary}"
        yield at_least(name, "stability", match.recovered, bars.recovery)
        # Some other cause of the behaviour has an effect too, but is not this latent found again.
        name = f"cosine with its match in {match.dictionary}"
        yield at_least(name, "stability", Estimate.exact(match.subspace_cosine), bars.cosine)
    for scope, effects in (("template", stability.templates), ("positions", stability.positions)):
        for key, effect in effects.items():
            name = f"share of the gap ablated in {scope} {key}"
            check = at_least(name, "stability", _share(effect, evidence), bars.necessity)
            yield from _unless_small(check, effect.groups or 0, bars)

    for rival in evidence.rivals:
        yield _not_beaten(rival, evidence.necessity, bars)


def _not_beaten(rival: Rival, necessity: Necessity, bars: Thresholds) -> Check:
    """The burden is the rival's, so a tie passes. A win on the values alone leaves it open."""
    gain, relative = rival.recall_gain, rival.relative
    status: Status = "pass"
    if relative and gain.value > bars.rival_recall and relative.value >= bars.same_effect:
        wins = gain.low > bars.rival_recall and relative.low >= bars.same_effect
        status = "fail" if wins else "inconclusive"
    effect = rival.orthogonalised.effect if rival.orthogonalised else "unknown"
    reason = (
        f"the {rival.kind} adds {gain} recall, and its orthogonalised effect is {effect} "
        f"against {necessity.effect}"
    )
    return Check(
        name=f"rival {rival.kind}", test="rivals", status=status, reason=reason, estimate=gain
    )
