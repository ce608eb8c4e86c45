"""Test 4: what else moves?"""

from typing import NamedTuple

import numpy as np

from sae_audit.arrays import Bools, Floats
from sae_audit.battery.geometry import cosines_with, unit
from sae_audit.battery.insertion import Insertion, dosed
from sae_audit.battery.sample import Audit, Sample
from sae_audit.records.estimate import Estimate
from sae_audit.records.evidence import ControlTask, Neighbour, OutputChange, Specificity
from sae_audit.subjects.protocol import Edit

_NEIGHBOURS = 5


class Control(NamedTuple):
    sample: Sample
    groups: int
    """Among all the control rows, sampled or not."""


def measure_specificity(
    audit: Audit, insertion: Insertion, dose: float, control: Control | None
) -> Specificity:
    confirm = audit.confirm
    ablation = confirm.reading.ablation(audit.latents, confirm.positive)
    inserted = dosed(insertion.into(confirm, confirm.negative), dose)
    return Specificity(
        ablation=_output_change(confirm, ablation, confirm.positive),
        insertion=_output_change(confirm, inserted, confirm.negative),
        control_task=None if control is None else _control_task(audit, insertion, dose, control),
        neighbours=_neighbours(audit),
    )


def _output_change(sample: Sample, edit: Edit, among: Bools) -> OutputChange:
    shift, bootstrap = sample.trial.shift(edit), sample.bootstrap
    return OutputChange(
        target_share=bootstrap.ratio(
            bootstrap.mean(shift.on_target, among), bootstrap.mean(shift.overall, among), 1e-9
        ),
        divergence=sample.estimate(bootstrap.mean(shift.divergence, among)),
        movers=shift.movers,
    )


def _control_task(audit: Audit, insertion: Insertion, dose: float, task: Control) -> ControlTask:
    control = task.sample
    everyone = np.ones(len(control.cases), bool)
    edits = [
        control.reading.ablation(audit.latents),
        dosed(insertion.into(control, everyone), dose),
    ]
    moved = control.bootstrap.mean(np.abs(control.trial.effects(edits)).max(axis=0))
    effect = audit.confirm.effect(moved, control.groups_among(everyone))
    return ControlTask(**dict(effect), groups=task.groups)


def _neighbours(audit: Audit) -> list[Neighbour]:
    confirm, reading = audit.confirm, audit.confirm.reading
    cosines = cosines_with(reading.atoms, unit(audit.atoms).sum(axis=0))
    nearest = audit.others(np.abs(cosines), _NEIGHBOURS)
    own = reading.scores(audit.latents)
    return [
        Neighbour(latent=n, cosine=cosines[n], correlation=_correlation(confirm, own, theirs))
        for n, theirs in zip(nearest, reading.peaks(nearest).T, strict=True)
    ]


def _correlation(sample: Sample, first: Floats, second: Floats) -> Estimate:
    if not (np.ptp(first) and np.ptp(second)):
        return Estimate(value=0, low=-1, high=1)
    x, y = (unit(values - values.mean()) for values in (first, second))
    mean_x, mean_y, xy, xx, yy = sample.bootstrap.mean(np.array([x, y, x * y, x * x, y * y]).T).T
    return sample.estimate((xy - mean_x * mean_y) / np.sqrt((xx - mean_x**2) * (yy - mean_y**2)))
