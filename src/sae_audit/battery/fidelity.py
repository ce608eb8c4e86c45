"""Test 1: does the dictionary keep the activations, and the behaviour that they carry?"""

import numpy as np

from sae_audit.arrays import Bools, Floats
from sae_audit.battery.rates import rate
from sae_audit.battery.sample import Sample
from sae_audit.battery.scan import position_bands
from sae_audit.records.estimate import Estimate
from sae_audit.records.evidence import BehaviourFidelity, Fidelity
from sae_audit.subjects.protocol import Edit


def replacement(sample: Sample) -> Edit:
    """The edit that turns h into ĥ."""
    return Edit(sample.reading.code.reconstruction - sample.states.values)


def measure_fidelity(sample: Sample) -> Fidelity:
    states, code = sample.states, sample.reading.code
    error = np.square(states.values - code.reconstruction).sum(axis=1)
    spread = np.square(states.values - states.values.mean(axis=0)).sum(axis=1)

    def per_row(by_row: Floats) -> Floats:
        return sample.bootstrap.mean(np.add.reduceat(by_row.astype(float), states.offsets[:-1]))

    def explained(rows: Bools) -> Estimate:
        return sample.estimate(1 - per_row(error * rows) / per_row(spread * rows).clip(1e-30))

    everywhere = np.ones(len(error), bool)
    bands = position_bands(states.positions)
    return Fidelity(
        variance_explained=explained(everywhere),
        l0=sample.estimate(per_row(code.latents.count_nonzero(axis=1)) / per_row(everywhere)),
        by_position={band: explained(rows) for band, rows in bands.items()},
        behaviour=_behaviour(sample) if sample.cases.has_metric else None,
        groups=sample.groups,
    )


def _behaviour(sample: Sample) -> BehaviourFidelity:
    edit = replacement(sample)
    change = sample.trial.effects([edit])[0]
    shift = sample.trial.shift(edit)
    reconstructed_gap = sample.contrast(sample.metric + change)
    return BehaviourFidelity(
        gap=sample.estimate(sample.gap),
        reconstructed_gap=sample.estimate(reconstructed_gap),
        preserved=sample.relative(reconstructed_gap, sample.gap),
        metric_change=sample.estimate(sample.bootstrap.mean(np.abs(change))),
        divergence=sample.estimate(sample.bootstrap.mean(shift.divergence)),
        agreement=rate(shift.agreement, sample.cases.groups),
    )
