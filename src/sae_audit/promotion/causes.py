"""Why a claim was refused: the known ways to mislead that the evidence fits, likeliest first.

A cause explains a verdict and never changes one.
"""

from collections.abc import Iterator

from sae_audit.promotion.checks import reversed_gap
from sae_audit.promotion.rule import what_recurs
from sae_audit.records.estimate import Estimate
from sae_audit.records.evidence import Evidence
from sae_audit.records.thresholds import Thresholds
from sae_audit.records.verdict import Cause, Claims

type Found = Iterator[tuple[str, str]]


def diagnose(evidence: Evidence, claims: Claims, bars: Thresholds) -> list[Cause]:
    found = evidence.detector
    if min(found.positive_groups, found.negative_groups) < bars.groups:
        return []
    causes = [] if claims.detector.status == "pass" else list(_of_detection(evidence, bars))
    if claims.mediator.status != "pass":
        causes += _of_mediation(evidence, claims, bars)
    causes += _of_mechanism(evidence, claims, bars)
    return [Cause(code=code, explanation=explanation) for code, explanation in causes]


def _under(estimate: Estimate | None, bar: float) -> bool:
    return estimate is not None and estimate.value < bar


def _of_detection(evidence: Evidence, bars: Thresholds) -> Found:
    found, cosine = evidence.detector, evidence.direction.signed_cosine
    if cosine.high <= -bars.cosine:
        yield (
            "antipodal",
            (
                f"The atom is on the right axis, facing the wrong way (signed cosine {cosine}), "
                "so it can steer a property that it does not detect."
            ),
        )
        return
    if (elsewhere := evidence.elsewhere) and elsewhere.share.low > 0.5 and found.recall.value < 0.5:
        yield (
            "fires_elsewhere",
            (
                f"It is silent at the focus, yet fires elsewhere in {elsewhere.share} of those "
                f"positives, most often on the token {elsewhere.token!r}."
            ),
        )
    fooled_by = [
        kind
        for kind, rates in found.slices.items()
        if (fooled := rates.false_positive_rate)
        and fooled.low > max(bars.false_positive_rate, found.false_positive_rate.value)
    ]
    if found.length_auroc.low > 0.5 and found.auroc_over_length.low <= 0:
        yield (
            "surface_cue",
            f"Length alone separates the cases as well (AUROC {found.length_auroc}).",
        )
    elif fooled_by:
        yield (
            "surface_cue",
            f"It fires on negatives that only look the part: {', '.join(fooled_by)}.",
        )
    elif found.fires_on_negatives.low > 0.8 and found.auroc.low < 0.6:
        yield (
            "always_on",
            f"It fires whatever the label, on {found.fires_on_negatives} of negatives.",
        )
    elif found.recall.value < bars.recall:
        yield from _of_holes(evidence)


def _of_holes(evidence: Evidence) -> Found:
    recall, cover = evidence.detector.recall, evidence.coverage
    if cover is None or cover.recall.low <= recall.value:
        return
    others = f"latents {', '.join(map(str, cover.latents))}"
    gain = f"with them recall is {cover.recall}, against {recall}."
    if len(cover.latents) + 1 >= 1.5 * cover.dimensions >= 3:
        shape = f"It and {others} tile a curved set in {cover.dimensions} dimensions"
        yield "manifold", f"{shape}: {gain}"
    elif cover.largest_relative_recall < 0.5:
        yield "absorption", f"The narrower {others} fire in its holes: {gain}"
    else:
        yield "split", f"The property is shared with {others}: {gain}"


def _of_mediation(evidence: Evidence, claims: Claims, bars: Thresholds) -> Found:
    behaviour, necessity, steered = (
        evidence.fidelity.behaviour,
        evidence.necessity,
        evidence.sufficiency,
    )
    if not (behaviour and necessity and steered and evidence.interactions):
        return
    if gap := reversed_gap(evidence):
        yield "reversed", f"The property favours the foil, and not the target: the gap is {gap}."
        return
    if necessity.share is None:
        yield (
            "no_behaviour",
            f"The model does not clearly show the behaviour: the gap is {behaviour.gap}.",
        )
        return
    if _under(behaviour.preserved, bars.fidelity):
        yield (
            "residual",
            (
                f"The residual carries the behaviour: the dictionary keeps {behaviour.preserved} "
                f"of the gap, with {evidence.fidelity.variance_explained} of the variance."
            ),
        )
    if not _under(necessity.share, bars.necessity) or evidence.detector.recall.value < 0.5:
        return
    backup = evidence.interactions.backup
    hidden = backup and backup.interaction.low > 0 and backup.conditional.share
    if necessity.share.high < -bars.necessity:
        yield (
            "suppressor",
            f"It works against the behaviour: its ablation effect is {necessity.effect}.",
        )
    elif backup and hidden and hidden.low >= bars.necessity:
        yield (
            "backup",
            (
                f"A backup path hides its effect: with latent {backup.latent} ablated first, "
                f"it removes {hidden} of the gap."
            ),
        )
    elif claims.control.status != "pass":
        yield "ignored", "It is represented, but neither ablation nor steering moves this output."
    elif (multiple := (steered.smallest_stable or steered.steering).multiple) > 1:
        yield "overdose", f"It steers only from {multiple:g} times its natural maximum."


def _of_mechanism(evidence: Evidence, claims: Claims, bars: Thresholds) -> Found:
    sufficiency, specificity, stability = (
        evidence.sufficiency,
        evidence.specificity,
        evidence.stability,
    )
    if not (sufficiency and specificity and stability and evidence.interactions):
        return
    if claims.mediator.status != "pass":
        return
    gate = evidence.interactions.gate
    if _under(sufficiency.share, bars.sufficiency) and gate and gate.interaction.high < 0:
        yield (
            "interaction",
            (
                f"It acts through latent {gate.latent}: with that ablated first, its own effect is "
                f"{gate.conditional.effect}."
            ),
        )
    unmet = [check for check in claims.mechanism.checks if check.status in ("fail", "inconclusive")]
    if moved := [c.reason for c in unmet if c.test == "specificity" and c.status == "fail"]:
        yield "collateral", f"It writes more than the target: {moved[0]}."
    if beaten := [c.reason for c in unmet if c.test == "rivals"]:
        yield "rival", f"A simpler account may serve better: {beaten[-1]}."
    if lost := [c.reason for c in unmet if c.test == "stability" and c.status == "fail"]:
        yield "unstable", f"Its effect does not recur: {lost[0]}."
    elif stability.matches and what_recurs(stability, bars) == "subspace":
        yield "subspace_only", "What recurs in another basis is a subspace, and not these axes."
