"""Test 5: does the effect recur in other dictionaries, templates and positions?

The match in another dictionary is found on the discover positives. A latent's contribution is what
it writes there, z_j d_j. The match starts from the contribution most aligned with the audited one,
and each further latent is the one that brings the sum nearest to it. The match is one for one if as
many latents as were audited reproduce `ONE_FOR_ONE` of it; otherwise the group keeps growing.
"""

from collections.abc import Mapping
from itertools import islice

import numpy as np

from sae_audit.arrays import Bools
from sae_audit.battery.geometry import cosines_with, span, unit
from sae_audit.battery.sample import Audit, Reading
from sae_audit.battery.scan import position_bands
from sae_audit.dictionaries.groups import closest_group
from sae_audit.dictionaries.protocol import Dictionary
from sae_audit.records.evidence import Match, Rotation, SliceEffect, Stability
from sae_audit.subjects.protocol import Edit

ONE_FOR_ONE = 0.8
_FEWEST_GROUPS = 5


def measure_stability(audit: Audit, alternatives: Mapping[str, Dictionary]) -> Stability:
    confirm = audit.confirm
    templates = confirm.cases.templates
    last_positions = confirm.states.positions[confirm.states.offsets[1:] - 1]
    return Stability(
        matches=[_match(audit, name, other) for name, other in alternatives.items()],
        rotation=_rotation(audit) if len(audit.latents) == 1 else None,
        templates=_within(audit, {t: templates == t for t in np.unique(templates) if t}),
        positions=_within(audit, position_bands(last_positions)),
    )


def _within(audit: Audit, slices: Mapping[str, Bools]) -> dict[str, SliceEffect]:
    confirm, effects = audit.confirm, {}
    for name, rows in slices.items():
        among = rows & confirm.positive
        if (groups := confirm.cases.count_groups(among)) >= _FEWEST_GROUPS:
            drop = confirm.bootstrap.mean(audit.drop, among)
            effect = confirm.effect(drop, confirm.groups_among(among))
            effects[name] = SliceEffect(**dict(effect), groups=groups)
    return effects


def _match(audit: Audit, name: str, other: Dictionary) -> Match:
    confirm = audit.confirm
    latents, reproduced = _matching_group(audit, Reading.of(audit.discover.states, other))
    drop = np.zeros(len(confirm.cases))
    inside = 0.0
    if latents:
        drop = confirm.drops([Reading.of(confirm.states, other).ablation(latents)])[0]
        inside = np.linalg.norm(unit(audit.atoms) @ span(other.atoms[latents]).T, axis=1).mean()
    return Match(
        **dict(confirm.effect(confirm.on_positives(drop))),
        dictionary=name,
        latents=latents,
        one_for_one=len(latents) <= len(audit.latents) and reproduced >= ONE_FOR_ONE,
        contribution_reproduced=reproduced,
        subspace_cosine=inside,
        recovered=confirm.relative(confirm.contrast(drop), confirm.contrast(audit.drop)),
    )


def _matching_group(audit: Audit, other: Reading) -> tuple[list[int], float]:
    discover = audit.discover
    ours = discover.reading.ablation(audit.latents, discover.positive)
    rows = discover.states.per_row(discover.positive) * other.code.gain
    theirs = other.code.latents.multiply(rows[:, None]).tocsr()
    growing = closest_group(-ours.weights, audit.atoms, theirs, other.atoms, aligned_first=True)
    latents, reproduced = [], 0.0
    for latent, reproduced in islice(growing, max(audit.sizes.group, len(audit.latents))):
        latents.append(latent)
        if len(latents) == len(audit.latents) and reproduced >= ONE_FOR_ONE:
            break
    return latents, reproduced


def _rotation(audit: Audit) -> Rotation | None:
    """Turn the plane of the atom and its nearest neighbour by 45°, and ablate one new axis."""
    discover, confirm, atom = audit.discover, audit.confirm, unit(audit.atoms[0])
    nearness = np.abs(cosines_with(confirm.reading.atoms, atom))
    # An antipodal or duplicate atom spans no plane with it.
    neighbour = audit.others(np.where(nearness < 0.99, nearness + 1, 0), 1)
    if len(neighbour) == 0:
        return None
    latents = [*audit.latents, int(neighbour[0])]
    across = confirm.reading.atoms[latents[1]]
    across = unit(across - (across @ atom) * atom)
    axes = unit(np.array([atom + across, atom - across]))

    def ablations(reading: Reading, positive: Bools) -> list[Edit]:
        removed = reading.ablation(latents, positive).delta()
        return [Edit(removed @ axis[:, None], axis[None]) for axis in axes]

    best = discover.drops(ablations(discover.reading, discover.positive)).sum(axis=1).argmax()
    drop = confirm.drops([ablations(confirm.reading, confirm.positive)[best]])[0]
    effect = confirm.on_positives(drop)
    return Rotation(
        latents=latents,
        axis_effect=confirm.estimate(effect),
        relative=confirm.relative(effect, confirm.on_positives(audit.drop)),
    )
