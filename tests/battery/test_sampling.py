from dataclasses import replace

import numpy as np
import pytest

from sae_audit.battery.sampling import choose_sample
from sae_audit.records.cases import plain_cases
from sae_audit.records.thresholds import Sizes, Thresholds

ROWS = np.arange(4000)
PAIRS = replace(plain_cases(ROWS % 2 == 0), groups=ROWS // 2)


def sample_of(cases, seed=0, **sizes):
    return choose_sample(cases, Sizes(**sizes), Thresholds(), seed)


def test_the_sample_is_capped_and_keeps_rare_kinds_in_proportion():
    rows = np.arange(5000)
    cases = replace(plain_cases(rows % 50 == 0), kinds=np.where(rows % 10 == 1, "hard", ""))
    for seed in range(10):
        sample = sample_of(cases, seed, sample_cases=49)
        assert (sample.labels.sum(), (~sample.labels).sum()) == (49, 49)
        assert (sample.kinds == "hard").sum() == 5


def test_cases_under_the_caps_are_all_taken():
    assert sample_of(PAIRS[:400]).ids.tolist() == PAIRS.ids[:400].tolist()


def test_a_pair_stays_whole_though_its_sides_differ_in_kind_and_length():
    cases = replace(PAIRS, kinds=np.where(ROWS % 6 == 1, "hard", ""), lengths=300 + ROWS % 2 * 40)
    sample = sample_of(cases)
    assert len(sample) == 200
    assert set(sample.groups[sample.labels]) == set(sample.groups[~sample.labels])


def test_a_case_of_a_large_group_is_as_likely_to_be_taken_as_one_that_stands_alone():
    # 200 pairs on their own, and 18 documents of 100 pairs.
    cases = replace(PAIRS, groups=np.where(ROWS < 400, ROWS // 2, 1000 + ROWS // 200))
    samples = [sample_of(cases, seed) for seed in range(5)]
    assert [np.mean(s.groups < 1000) for s in samples] == pytest.approx([0.1] * 5)
    assert all(len(set(s.groups)) == 20 + 18 for s in samples)


@pytest.mark.parametrize("sizes", [{"sample_cases": 8}, {"sample_tokens": 1}])
def test_a_small_cap_cannot_take_the_sample_under_the_groups_that_a_verdict_needs(sizes):
    sample = sample_of(PAIRS, **sizes)
    assert sample.count_groups(sample.labels) == sample.labels.sum() == Thresholds().groups


def test_long_cases_are_taken_until_they_span_enough_groups():
    cases = replace(PAIRS, groups=np.where(ROWS < 2000, ROWS // 2, 5000))
    sample = sample_of(cases, sample_tokens=1)
    assert sample.count_groups(sample.labels) == Thresholds().groups
    assert sample.labels.sum() == pytest.approx(38, abs=1)
