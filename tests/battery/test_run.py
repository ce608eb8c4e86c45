"""The battery's figures, against values worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from sae_audit.battery.insertion import Insertion
from sae_audit.battery.random_directions import norm_matched
from sae_audit.battery.run import Plan, run_battery
from sae_audit.battery.sample import Audit
from sae_audit.dictionaries.array import ArrayDictionary
from sae_audit.errors import InputError
from sae_audit.records.cases import plain_cases
from sae_audit.subjects.known_world import KnownWorld, WorldTrial
from sae_audit.subjects.protocol import Edit, States, TokenStates
from tests.planted import plan_of

ROWS = np.arange(400)
LABELS = ROWS % 2 == 0
AXES = np.eye(24)


def simple_plan(tail=lambda x: 3 * x[..., 0] + x[..., 1], silent=ROWS % 8 == 0):
    """Latent 0 is 2 in three quarters of the positives. Axis 1 marks them all, in the residual."""
    values = np.outer(2 * (LABELS & ~silent), AXES[0]) + np.outer(LABELS, AXES[1])
    world = KnownWorld(values, AXES, lambda x: np.stack([tail(x), x[..., 0]], -1), ["y", "side"])
    atoms = AXES[[0, 2]]
    return Plan(world, ArrayDictionary(atoms, lambda h: (h @ atoms.T).clip(0)), plain_cases(LABELS))


@pytest.fixture(scope="module")
def found():
    return run_battery(simple_plan()).evidence


def test_silent_positives_stay_in_recall_and_in_the_effect(found):
    assert found.detector.recall.value == 0.75
    assert found.detector.precision.value == found.detector.top_precision.value == 1
    assert found.necessity.effect.value == pytest.approx(0.75 * 6)
    assert found.necessity.share.value == pytest.approx(4.5 / 5.5)
    holes = sorted(str(row) for row in range(200, 400, 8))
    assert sorted(found.detector.missed) == sorted(found.necessity.not_lowered) == holes


def test_fidelity_is_the_share_of_the_gap_that_the_reconstruction_keeps(found):
    assert found.fidelity.behaviour.gap.value == pytest.approx(5.5)
    assert found.fidelity.behaviour.preserved.value == pytest.approx(4.5 / 5.5)
    spread = 4 * 0.375 * 0.625 + 0.25
    assert found.fidelity.variance_explained.value == pytest.approx(1 - 0.5 / spread)


def test_the_dose_curve_runs_beyond_nature_in_both_signs(found):
    curve = found.sufficiency.curve
    assert [point.effect.value for point in curve] == pytest.approx([3 * p.dose for p in curve])
    assert (curve[0].dose, curve[-1].dose, curve[-1].multiple) == (-100, 100, 50)
    assert found.sufficiency.smallest_stable.dose == 2
    assert curve[-1].distance.value > 10 * found.sufficiency.smallest_stable.distance.value


def test_the_targets_share_is_of_the_whole_output_change(found):
    assert found.specificity.ablation.target_share.value == pytest.approx(0.75)
    assert found.specificity.ablation.movers == [("y", -6), ("side", -2)]


def test_the_probe_finds_the_holes_and_keeps_only_its_own_effect_when_orthogonalised(found):
    probe = next(rival for rival in found.rivals if rival.kind == "probe")
    assert probe.recall_gain.value == 0.25
    assert probe.necessity.effect.value == pytest.approx(5.5, rel=0.02)
    assert probe.orthogonalised.effect.value == pytest.approx(1, rel=0.02)


def test_an_effect_that_needs_the_residual_vanishes_when_it_is_dropped():
    necessity = run_battery(simple_plan(lambda x: x[..., 0] * x[..., 1])).evidence.necessity
    assert necessity.effect.value == necessity.kept_minus_dropped.value == pytest.approx(1.5)
    assert necessity.residual_dropped.value == 0


def test_control_rows_are_scored_apart_from_the_rest():
    plan = simple_plan()
    cases = replace(plan.cases, kinds=np.where(ROWS % 8 == 0, "control", ""))
    evidence = run_battery(replace(plan, cases=cases)).evidence
    assert evidence.detector.recall.value == 1
    assert evidence.specificity.control_task.effect.value == pytest.approx(6)


def test_auto_is_refused_where_no_latent_fires():
    with pytest.raises(InputError, match="no latent fires"):
        run_battery(simple_plan(silent=LABELS))


def test_nothing_is_chosen_on_the_confirm_split():
    plan = replace(plan_of("absorption"), latents=None)
    values = plan.subject.activations.copy()
    values[plan.cases.confirm] = np.roll(values[plan.cases.confirm], 1, axis=0) * 3

    def choices(plan):
        latents, evidence, _ = run_battery(plan)
        return (
            latents,
            evidence.detector.threshold,
            evidence.coverage.latents,
            (evidence.sufficiency.dose, evidence.sufficiency.steering.dose),
            [match.latents for match in evidence.stability.matches],
            (evidence.interactions.backup.latent, evidence.interactions.gate.latent),
            [rival.unit for rival in evidence.rivals],
        )

    assert choices(replace(plan, subject=replace(plan.subject, activations=values))) == choices(
        plan
    )


def test_a_random_direction_is_as_long_as_the_edit_in_each_case():
    edit = Edit(np.array([[3.0, 4.0], [0.0, 0.0], [0.0, 1.0]]), AXES[:2])
    [matched] = norm_matched(edit, AXES[[5]])
    assert matched.delta() == pytest.approx(np.outer([5, 0, 1], AXES[5]))


class ThreeTokens:
    """Positives light axis 0 at their middle token."""

    def __init__(self, focus):
        self.focus = focus
        self.values = np.zeros((len(ROWS), 3, 24))
        self.values[LABELS, 1, 0] = 2

    def read(self, inputs):
        values = self.values[inputs][:, self.focus].reshape(-1, 24)
        offsets = np.arange(len(inputs) + 1) * len(self.focus)
        yield States(values, offsets, np.tile(self.focus, len(inputs)))

    def prepare(self, inputs):
        return WorldTrial(simple_plan().subject, next(self.read(inputs)))

    def read_tokens(self, inputs):
        for values in self.values[inputs]:
            yield TokenStates(
                ["a", "b", "c"], values, np.isin(range(3), self.focus), np.zeros(3, bool)
            )


def test_a_latent_that_fires_beside_the_focus_is_reported_with_its_token():
    cases = replace(plain_cases(LABELS), has_metric=False)
    plan = replace(simple_plan(), subject=ThreeTokens([2]), cases=cases, latents=[0])
    evidence = run_battery(plan).evidence
    assert evidence.detector.recall.value == 0
    assert (evidence.elsewhere.share.value, evidence.elsewhere.token) == (1, "b")


def test_insertion_over_every_token_fires_where_and_as_seldom_as_nature_does():
    plan = replace(simple_plan(), subject=ThreeTokens([0, 1, 2]))
    sample = plan.discover()
    insertion = Insertion.of(Audit([0], sample, sample, plan.thresholds, plan.sizes, 0))
    weights = insertion.into(sample, sample.negative).weights.reshape(-1, 3)
    assert (weights[sample.negative] == [0, 1, 0]).all()
    assert not weights[sample.positive].any()


def test_a_neighbours_correlation_is_pearsons():
    plan = plan_of("split")
    nearest = run_battery(plan).evidence.specificity.neighbours[0]
    latents = plan.dictionary.encoder(plan.subject.activations[plan.cases.confirm])
    expected = np.corrcoef(latents[:, 0], latents[:, nearest.latent])[0, 1]
    assert nearest.correlation.value == pytest.approx(expected)
    assert nearest.correlation.low < expected < nearest.correlation.high < 0


def test_a_twin_that_writes_more_is_matched_and_its_effect_measured():
    twin = ArrayDictionary(np.array([AXES[0] + 1.2 * AXES[5]]), lambda h: h[:, :1].clip(0))
    plan = replace(simple_plan(), alternatives={"twin": twin})
    [match] = run_battery(plan).evidence.stability.matches
    assert (match.latents, match.one_for_one) == ([0], False)
    assert match.recovered.value == pytest.approx(1)


def test_noise_in_many_dimensions_does_not_shrink_the_cosine():
    axes = np.eye(600)
    values = np.random.default_rng(0).normal(size=(400, 600)) + np.outer(4 * LABELS, axes[0])
    atom = 0.8 * axes[:1] + 0.6 * axes[1:2]
    world = KnownWorld(values, axes[:, :1], lambda x: x, ["y"])
    cases = replace(plain_cases(LABELS), has_metric=False)
    plan = Plan(world, ArrayDictionary(atom, lambda h: (h @ atom.T).clip(0)), cases, [0])
    cosine = run_battery(plan).evidence.direction.signed_cosine
    uncorrected = 0.8 * 4 / np.sqrt(4**2 + 600 * 2 / 100)
    assert uncorrected < cosine.low < 0.8 < cosine.high < 1
