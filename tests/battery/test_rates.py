import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from sae_audit.battery.bootstrap import Bootstrap
from sae_audit.battery.operating_point import choose_thresholds
from sae_audit.battery.rates import auroc, auroc_difference, precision_at, rate, rate_difference
from sae_audit.records.estimate import Estimate
from sae_audit.records.thresholds import Thresholds


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (1, 3), (5, 5), (0, 20), (17, 40)])
def test_a_rate_has_wilsons_interval_or_on_few_cases_the_exact_one(hits, n):
    found = rate(np.arange(n) < hits)
    assert (found.low, found.high) == pytest.approx(
        binomtest(hits, n).proportion_ci(0.95, "wilson" if n >= 20 else "exact")
    )


def test_copies_of_a_case_add_no_certainty():
    hits = np.arange(30) < 20
    copied = rate(np.repeat(hits, 10), np.repeat(np.arange(30), 10))
    assert copied.model_dump() == pytest.approx(rate(hits).model_dump())


def test_auroc_counts_ties_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    labels = rng.random(200) < 0.3
    scores = (rng.normal(size=200) + labels).clip(0).round(1)
    assert auroc(scores, labels, np.arange(200)).value == pytest.approx(
        roc_auc_score(labels, scores)
    )


def test_a_perfect_auroc_on_few_cases_is_not_certain():
    labels = np.arange(10) < 5
    found = auroc(labels * 1.0, labels, np.arange(10))
    assert found.value == found.high == 1
    assert found.low < 0.8


def test_precision_falls_at_a_low_prevalence():
    found = precision_at(0.02, Estimate.exact(0.9), Estimate.exact(0.1))
    assert found.value == pytest.approx(0.018 / (0.018 + 0.098))


def clustered_mean(rng):
    groups = np.repeat(np.arange(25), 4)
    values = rng.normal(size=25)[groups] + 0.3 * rng.normal(size=100)
    bootstrap = Bootstrap(groups, 25, rng)
    return bootstrap.interval(bootstrap.mean(values)), 0


def paired_rates(rng):
    draws = rng.random(80)
    return rate_difference(draws < 0.7, (draws > 0.2) & (draws < 0.8), np.arange(80)), 0.1


def paired_areas(rng):
    labels = np.arange(120) % 2 == 0
    first, second = rng.normal(size=(2, 120)) + labels
    return auroc_difference(first, second, labels, np.arange(120)), 0


@pytest.mark.parametrize("experiment", [clustered_mean, paired_rates, paired_areas])
def test_an_interval_covers_the_truth_about_as_often_as_it_says(experiment):
    rng = np.random.default_rng(0)
    runs = [experiment(rng) for _ in range(600)]
    assert 0.92 < np.mean([found.low <= truth <= found.high for found, truth in runs]) < 0.98


def test_a_share_of_something_that_may_be_zero_is_undefined():
    rng = np.random.default_rng(0)
    bootstrap = Bootstrap(np.arange(50), 50, rng)
    ones, around_zero = bootstrap.mean(np.ones(50)), bootstrap.mean(np.linspace(-1, 1.1, 50))
    assert bootstrap.ratio(ones, around_zero) is None
    assert bootstrap.ratio(ones, 4 * ones).value == 0.25


def test_the_threshold_serves_the_bars_that_the_claim_states():
    rng = np.random.default_rng(0)
    labels = np.arange(4000) % 2 == 0
    scores = rng.normal(size=4000) + 2.5 * labels
    bars = Thresholds(recall=0.4, false_positive_rate=0.01)
    [threshold] = choose_thresholds(scores, labels, np.ones((1, 4000)), bars)
    assert np.mean(scores[~labels] > threshold) < 0.01
    assert np.mean(scores[labels] > threshold) > 0.4


def test_the_threshold_does_not_part_scores_that_differ_only_by_rounding():
    labels = np.arange(40) % 2 == 0
    scores = np.where(np.arange(40) < 20, 3.3, 6.0 * labels)
    found = [
        choose_thresholds(scores * (1 + error * labels), labels, np.ones((1, 40)), Thresholds())[0]
        for error in (0, 1e-6, -1e-6)
    ]
    assert found[0] == found[1] == found[2]
    assert abs(found[0] - 3.3) > 1
