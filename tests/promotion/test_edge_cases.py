"""Small worlds, in each of which a simpler rule would give a wrong verdict."""

from dataclasses import replace

import numpy as np
import pytest

from sae_audit.battery.run import Plan, run_battery
from sae_audit.dictionaries.array import ArrayDictionary
from sae_audit.promotion.causes import diagnose
from sae_audit.promotion.rule import judge
from sae_audit.records.cases import plain_cases
from sae_audit.records.thresholds import Thresholds
from sae_audit.subjects.known_world import KnownWorld

AXES = np.eye(24)
ROWS = np.arange(400)
LABELS = ROWS % 2 == 0
FIRING = LABELS * np.random.default_rng(0).uniform(0.5, 1.5, 400)
CASES = plain_cases(LABELS)


def dictionary_of(atoms):
    return ArrayDictionary(atoms, lambda h: (h @ atoms.T).clip(0))


SIGNED = dictionary_of(np.vstack([AXES, -AXES]))
REORDERED = {"reordered": dictionary_of(SIGNED.atoms[::-1])}


def audit(first, second, y, cases=CASES, **plan):
    """Latent 0 reads axis 0, which holds `first`. Y is a function of that axis and the next."""
    values = np.outer(first, AXES[0]) + np.outer(second, AXES[1])
    world = KnownWorld(values, AXES[:, :2], lambda x: y(x[..., :1], x[..., 1:]), ["y"])
    evidence = run_battery(Plan(world, SIGNED, cases, [0], **plan)).evidence
    claims = judge(evidence, Thresholds())
    return evidence, claims, [cause.code for cause in diagnose(evidence, claims, Thresholds())]


def test_another_cause_of_the_behaviour_is_not_the_latent_found_again():
    unrelated = ArrayDictionary(0.02 * AXES[:1] + AXES[1:2], lambda h: h[:, 1:2].clip(0))
    second = LABELS * np.random.default_rng(1).uniform(0.5, 1.5, 400)
    assert audit(FIRING, second, np.add, alternatives=REORDERED)[1].mechanism.status == "pass"
    evidence, claims, causes = audit(FIRING, second, np.add, alternatives={"other": unrelated})
    assert evidence.stability.matches[0].recovered.low > 0.5
    assert (claims.mechanism.status, causes) == ("fail", ["unstable"])


def test_the_capped_sample_gives_the_effect_over_all_positives_however_they_are_grouped():
    rows = np.arange(8000)
    labels, alone = rows % 2 == 0, rows % 4000 < 200
    cases = replace(plain_cases(labels), groups=np.where(alone, rows // 2, 10_000 + rows // 200))
    evidence, claims, _ = audit(labels & alone, labels & ~alone, np.add, cases)
    assert evidence.necessity.effect.value == pytest.approx(0.05, abs=0.006)
    assert claims.mediator.status != "pass"


def test_pairs_beyond_the_cap_still_cancel_what_they_share():
    rows = np.arange(8000)
    cases = replace(plain_cases(rows % 2 == 0), groups=rows // 2)
    shared = np.random.default_rng(0).normal(0, 10, 4000).repeat(2)
    gap = audit(cases.labels, shared, np.add, cases)[0].fidelity.behaviour.gap
    assert (gap.low, gap.high) == pytest.approx((1, 1))


def test_a_sample_that_one_document_fills_gives_no_causal_verdict():
    rows = np.arange(20_000)
    groups = np.where(rows % 10_000 < 60, rows // 2, 10_000 + rows // 10_000)
    cases = replace(plain_cases(rows % 2 == 0), groups=groups)
    evidence, claims, _ = audit(cases.labels, 0 * rows, np.add, cases)
    assert evidence.detector.positive_groups == 31
    assert (claims.mediator.status, claims.control.status) == ("inconclusive", "inconclusive")
    assert "fewer cases of the largest groups" in claims.mediator.reason


@pytest.mark.parametrize(("size", "status"), [(1, "pass"), (2, "pass"), (3, "fail")])
def test_a_slice_that_is_missed_whole_fails_only_where_chance_cannot_explain_it(size, status):
    rare = LABELS & (2 * size >= 400 - ROWS)
    cases = replace(CASES, kinds=np.where(rare, "rare", ""))
    assert audit(FIRING * ~rare, 0 * ROWS, np.add, cases)[1].detector.status == status


@pytest.mark.parametrize(("weight", "status"), [(0.001, "fail"), (10, "pass")])
@pytest.mark.parametrize("sign", [1, -1])
def test_steering_is_held_to_the_size_of_the_gap_whichever_its_sign(sign, weight, status):
    def y(first, second):
        return sign * (weight * np.tanh(first) + 10 * (abs(second - 1) < 1e-6))

    _, claims, causes = audit(FIRING, LABELS, y)
    assert claims.control.status == status
    assert ("reversed" in causes) == (sign < 0)


@pytest.mark.parametrize(("rows", "status"), [(32, "pass"), (200, "inconclusive")])
def test_a_template_with_an_unclear_effect_blocks_a_mechanism_unless_it_is_small(rows, status):
    unclear = rows // 2 > ROWS % 200
    cases = replace(CASES, templates=np.where(unclear, "unclear", "clear"))
    signs = np.where(unclear & (ROWS // 4 % 2 == 0), -1, 1)

    def y(first, second):
        return first * np.clip(3 * second, -1, 1)

    assert audit(FIRING, signs, y, cases, alternatives=REORDERED)[1].mechanism.status == status


def test_a_latent_that_steers_a_little_within_its_range_is_no_overdose():
    def y(first, second):
        return 0.085 * first + 0.915 * (abs(second - 1) < 0.01)

    evidence, _, causes = audit(FIRING, LABELS, y)
    steered = evidence.sufficiency
    assert steered.smallest_stable.multiple <= 1 < steered.steering.multiple
    assert "overdose" not in causes


def test_a_mean_that_a_few_large_groups_rule_has_the_interval_of_few_groups():
    groups = np.repeat(np.arange(110), [40] * 10 + [1] * 100)
    cases, covered = replace(plain_cases(groups >= 0), groups=groups), 0
    for seed in range(300):
        values = np.outer(np.random.default_rng(seed).normal(size=110)[groups], AXES[0])
        world = KnownWorld(values, AXES[:, :1], lambda x: x, ["y"])
        sample = Plan(world, SIGNED, cases, seed=seed).sample(cases)
        mean = sample.estimate(sample.on_positives(sample.metric))
        covered += mean.low <= 0 <= mean.high
    assert covered / 300 > 0.92


def test_a_control_task_is_not_small_because_its_sample_spans_few_groups():
    rows = np.arange(1460)
    control = rows >= 400
    groups = np.where(rows < 460, rows, 1000 + rows // 200)
    cases = replace(
        plain_cases((rows % 2 == 0) & ~control),
        groups=groups,
        confirm=rows >= 200,
        kinds=np.where(control, "control", ""),
    )
    evidence = audit(cases.labels, 0 * rows, np.add, cases)[0]
    assert evidence.specificity.control_task.groups == len(set(groups[control]))
