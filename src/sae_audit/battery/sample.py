"""The capped sample of one split, ready for edits, and the audit's view of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from sae_audit.arrays import Bools, Floats, Ints
from sae_audit.battery.bootstrap import Bootstrap, Draws, stream
from sae_audit.battery.rates import effective_groups
from sae_audit.dictionaries.protocol import Code, Dictionary
from sae_audit.records.cases import Cases
from sae_audit.records.estimate import Estimate
from sae_audit.records.evidence import Effect
from sae_audit.records.thresholds import Sizes, Thresholds
from sae_audit.subjects.protocol import Edit, States, Subject


@dataclass(frozen=True)
class Reading:
    """States as one dictionary encodes them."""

    states: States
    atoms: Floats
    code: Code

    @classmethod
    def of(cls, states: States, dictionary: Dictionary) -> "Reading":
        return cls(states, dictionary.atoms, dictionary.encode(states.values))

    @cached_property
    def _columns(self) -> csr_array:
        return self.code.latents.T.tocsr()

    def activations(self, latents: Sequence[int] | Ints) -> Floats:
        """[T, latents]"""
        return self._columns[np.asarray(latents, int)].toarray().T

    def row_scores(self, latents: Sequence[int]) -> Floats:
        """One latent's activation; for a group, their sum, each weighed by its atom's length."""
        return self.activations(latents) @ member_weights(self.atoms[list(latents)])

    def scores(self, latents: Sequence[int]) -> Floats:
        return self.states.peak(self.row_scores(latents))

    def peaks(self, latents: Ints) -> Floats:
        """[n, latents]"""
        return self.states.peak(self.activations(latents))

    def mass(self, among: Bools) -> Floats:
        """[width]: the mean length of what each latent writes in a case."""
        rows = self.states.per_row(among) * self.code.gain
        lengths = np.sqrt(np.einsum("ij,ij->i", self.atoms, self.atoms))
        return (self._columns @ rows) * lengths / max(among.sum(), 1)

    def ablation(self, latents: Sequence[int], among: Bools | None = None) -> Edit:
        """Take away what these latents write. The residual, and every other latent, stay."""
        gain = self.code.gain if among is None else self.code.gain * self.states.per_row(among)
        return Edit(-self.activations(latents) * gain[:, None], self.atoms[list(latents)])


def member_weights(atoms: Floats) -> Floats:
    lengths = np.linalg.norm(atoms, axis=1)
    return lengths / lengths.mean() if lengths.any() else np.ones(len(atoms))


class Sample:
    def __init__(self, subject: Subject, dictionary: Dictionary, cases: Cases, seed: int) -> None:
        self.cases = cases
        self.positive, self.negative = cases.labels, ~cases.labels
        self.trial = subject.prepare(cases.inputs)
        self.states = self.trial.states
        self.reading = Reading.of(self.states, dictionary)
        self._seed = seed

    @cached_property
    def groups(self) -> int:
        """In the smaller class."""
        classes = [rows for rows in (self.positive, self.negative) if rows.any()]
        return min(map(self.groups_among, classes))

    def groups_among(self, rows: Bools) -> int:
        """The effective number, since a mean that a few large groups rule is known no better."""
        return round(effective_groups(self.cases.groups[rows]))

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.cases.groups, self.groups, stream(self._seed, "bootstrap"))

    @cached_property
    def metric(self) -> Floats:
        return self.trial.metric()

    @cached_property
    def noise_floor(self) -> float:
        return self.trial.noise_floor()

    @cached_property
    def gap(self) -> Draws:
        return self.contrast(self.metric)

    def pool(self, by_row: Floats) -> Floats:
        """Each case's mean over its rows."""
        offsets = self.states.offsets
        return (np.add.reduceat(by_row, offsets[:-1], axis=0).T / np.diff(offsets)).T

    def drops(self, edits: Sequence[Edit]) -> Floats:
        """[edits, n]: Y - Y(edited)."""
        return 0 - self.trial.effects(edits)

    def on_positives(self, values: Floats) -> Draws:
        return self.bootstrap.mean(values, self.positive)

    def on_negatives(self, values: Floats) -> Draws:
        return self.bootstrap.mean(values, self.negative)

    def contrast(self, values: Floats) -> Draws:
        return self.on_positives(values) - self.on_negatives(values)

    def estimate(self, draws: Draws) -> Estimate:
        return self.bootstrap.interval(draws)

    def relative(self, top: Draws, bottom: Draws) -> Estimate | None:
        """One effect over another, where that other stands clear of zero and of rounding."""
        return self.bootstrap.ratio(top, bottom, self.noise_floor)

    def effect(self, draws: Draws, groups: int | None = None) -> Effect:
        share = self.bootstrap.ratio(draws, self.gap, self.noise_floor, groups)
        return Effect(effect=self.bootstrap.interval(draws, groups), share=share)


@dataclass(frozen=True)
class Audit:
    """What every test is given. Choices are made on `discover`, and scored once on `confirm`."""

    latents: list[int]
    discover: Sample
    confirm: Sample
    thresholds: Thresholds
    sizes: Sizes
    seed: int

    @property
    def atoms(self) -> Floats:
        return self.confirm.reading.atoms[self.latents]

    @cached_property
    def drop(self) -> Floats:
        """[n]: Y - Y(ablated) on each confirm case."""
        return self.confirm.drops([self.confirm.reading.ablation(self.latents)])[0]

    def others(self, ranking: Floats, count: int) -> Ints:
        """The unaudited latents with the highest positive `ranking`."""
        ranked = np.flatnonzero(ranking > 0)
        ranked = ranked[~np.isin(ranked, self.latents)]
        return ranked[np.argsort(-ranking[ranked], kind="stable")[:count]]
