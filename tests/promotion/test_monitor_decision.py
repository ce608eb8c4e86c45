from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from sae_audit.battery.run import run_battery
from sae_audit.battery.warning_value import Deployment, measure_warning_value, recall_at_load
from sae_audit.promotion.monitor_decision import decide, monitor_decision
from sae_audit.promotion.rule import judge
from sae_audit.records.cases import plain_cases
from sae_audit.records.estimate import WORST_FIRST
from tests.planted import plan_of


def decision_in(family, verifier_skill):
    plan = plan_of(family)
    labels = plan.cases.labels
    verifier = verifier_skill * labels + np.random.default_rng(0).normal(size=len(labels))
    cases = replace(plan.cases, verifier=verifier)
    evidence = run_battery(replace(plan, cases=cases, prevalence=0.05, review_load=0.08)).evidence
    return monitor_decision(evidence, judge(evidence, plan.thresholds), plan.thresholds)


@pytest.mark.parametrize(
    ("family", "verifier_skill", "outcome", "reason"),
    [
        ("sound_latent", 1, "review_policy", "all passed"),
        ("ignored", 1, "ensemble_telemetry", "mediator claim failed"),
        ("split", 1, "research_only", "detector claim failed"),
        ("sound_latent", 20, "research_only", "added warning value failed"),
    ],
)
def test_each_outcome_is_reached_in_a_world_that_deserves_it(
    family, verifier_skill, outcome, reason
):
    decision = decision_in(family, verifier_skill)
    assert decision.outcome == outcome
    assert reason in decision.reason


def test_only_passes_promote():
    outcomes = {statuses: decide(*statuses)[0] for statuses in product(WORST_FIRST, repeat=3)}
    promoted = {s: outcome for s, outcome in outcomes.items() if outcome != "research_only"}
    assert promoted == {("pass", "pass", "pass"): "review_policy"} | {
        ("pass", "pass", mediator): "ensemble_telemetry" for mediator in WORST_FIRST[:-1]
    }


def test_the_reason_tells_a_failure_from_too_little_evidence():
    assert "too little evidence" in decide("inconclusive", "pass", "pass")[1]
    assert "failed" in decide("fail", "pass", "pass")[1]


@pytest.mark.parametrize(("skill", "load", "recall"), [(0, 0.1, 0.1), (1, 0.01, 0.5), (1, 0.1, 1)])
def test_recall_is_taken_at_the_deployments_prevalence_and_load(skill, load, recall):
    labels = np.arange(100) % 2 == 0
    found = recall_at_load(labels * float(skill), labels, np.ones((1, 100)), Deployment(0.02, load))
    assert found == pytest.approx([recall])


def test_the_threshold_that_a_monitor_would_use_is_scored_as_it_stands():
    cases = plan_of("sound_latent").cases
    cases = cases[~cases.control]
    # It flags a tenth of drafts with one tied score, and half of those can be reviewed.
    verifier, at = cases.labels.astype(float), Deployment(prevalence=0.1, review_load=0.05)
    found = measure_warning_value(cases, verifier, np.zeros(len(verifier)), at, seed=0)
    assert found.ensemble.recall.value == pytest.approx(0.5)
    assert (found.deployed.recall.value, found.deployed.alerts_per_1000.value) == (0, 0)

    found = measure_warning_value(cases, verifier, verifier, at._replace(review_load=0.2), seed=0)
    assert found.deployed.recall.value == pytest.approx(1)
    assert found.deployed.alerts_per_1000.value == pytest.approx(100)


def with_a_perfect_latent(each, at):
    labels = np.arange(4 * each) % 2 == 0
    verifier = labels + np.random.default_rng(0).normal(size=len(labels))
    return measure_warning_value(plain_cases(labels), verifier, 100.0 * labels, at, seed=0)


def test_a_monitor_that_made_no_error_on_a_few_cases_is_not_certain_to_make_none():
    found = with_a_perfect_latent(30, Deployment(prevalence=0.01, review_load=0.02))
    wilson_of_none = 1.96**2 / (30 + 1.96**2)
    assert found.ensemble.recall.value == 1
    assert found.ensemble.recall.low < 1 - wilson_of_none
    assert found.deployed.alerts_per_1000.high == pytest.approx(10 + 990 * wilson_of_none, abs=0.1)
    assert found.deployed.misses_per_1000.high >= 10 * wilson_of_none - 0.01


@pytest.mark.parametrize(("each", "shown"), [(30, False), (400, True)])
def test_added_recall_needs_enough_negatives_to_resolve_the_load(each, shown):
    added = with_a_perfect_latent(each, Deployment(prevalence=0.01, review_load=0.02)).added_recall
    assert added.value > 0.5
    assert (added.low > 0.01) == shown
