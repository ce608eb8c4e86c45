"""What each test of the battery returns. Figures are from the confirm split unless they say not.

Y is the output metric, and the gap is mean Y on positives minus mean Y on negatives. A share of the
gap is null where the model does not clearly show the behaviour, since it would be unbounded.
"""

from typing import Literal

from sae_audit.records.estimate import Estimate, Record


class Rates(Record):
    """The detector on some of the cases. A rate is null where its class is absent."""

    recall: Estimate | None
    false_positive_rate: Estimate | None
    positive_groups: int
    negative_groups: int


class Histogram(Record):
    """Counts of the firing cases, and of the silent ones apart."""

    edges: list[float]
    positives: list[int]
    negatives: list[int]
    silent_positives: int
    silent_negatives: int


class Detector(Record):
    threshold: Estimate
    """Chosen on the discover split; the interval is its spread over resamples of that split."""
    at_threshold_bounds: tuple[Rates, Rates]
    recall: Estimate
    false_positive_rate: Estimate
    precision: Estimate
    """At the cases' prevalence. Zero, with the interval [0, 1], where nothing is flagged."""
    precision_at_prevalence: Estimate | None
    auroc: Estimate
    positive_groups: int
    negative_groups: int
    top_examples: int
    top_precision: Estimate
    fires_on_negatives: Estimate
    slices: dict[str, Rates]
    by_length: dict[str, Rates]
    """By the position of a case's last focus token."""
    pairs_ordered: Estimate | None
    """Share of groups with both labels in which the positives score higher."""
    shuffles_reaching: Estimate
    """Share of label shuffles whose AUROC is as high."""
    length_auroc: Estimate
    auroc_over_length: Estimate
    histogram: Histogram
    missed: list[str]
    """Case ids, lowest score first."""
    false_alarms: list[str]
    """Case ids, highest score first."""


class Direction(Record):
    reference: Literal["true direction", "difference-of-means probe"]
    signed_cosine: Estimate
    absolute_cosine: Estimate


class Coverage(Record):
    """Other latents that fire on the positives that the audited ones miss."""

    latents: list[int]
    recall: Estimate
    """Of the audited latents and these together."""
    false_positive_rate: Estimate
    largest_relative_recall: float
    """Recall of the broadest of these over the audited latents' own, on the discover split."""
    dimensions: int
    """Dimensions that hold nearly all of the atoms of the whole group."""


class Elsewhere(Record):
    """Firing outside the focus, among positives that are silent at the focus."""

    share: Estimate
    token: str | None
    """The commonest token at which it peaks."""


class Perturbation(Record):
    cases: int
    """Perturbed cases whose output stayed put; all of them where there is no output metric."""
    flipped: Estimate
    """Share of those in which the detector changed its answer."""


class Fidelity(Record):
    """The dictionary on the activations."""

    variance_explained: Estimate
    l0: Estimate
    by_position: dict[str, Estimate]
    """Variance explained."""
    behaviour: "BehaviourFidelity | None"
    groups: int | None = None
    """Effective groups in the smaller class of the causal tests' sample. Null before 0.2."""


class BehaviourFidelity(Record):
    """The model's outputs on the activations against its outputs on their reconstruction."""

    gap: Estimate
    reconstructed_gap: Estimate
    preserved: Estimate | None
    metric_change: Estimate
    """Mean of |Y(ĥ) - Y(h)|."""
    divergence: Estimate
    agreement: Estimate


class Effect(Record):
    effect: Estimate
    share: Estimate | None
    """Of the gap."""


class RandomDirections(Record):
    effects: list[float]
    reaching: Estimate
    """Share of them whose effect is at least the latent's."""


class Necessity(Effect):
    """Mean of Y - Y(ablated, residual kept) over the positives, silent ones included."""

    noise_floor: float
    on_negatives: Estimate
    selective: Effect
    """On positives, net of negatives."""
    residual_dropped: Estimate
    """Mean of Y(ĥ) - Y(ĥ ablated)."""
    kept_minus_dropped: Estimate
    random: RandomDirections
    not_lowered: list[str]
    """Ids of the positives whose Y did not fall."""


class Dose(Effect):
    """Mean of Y(steered) - Y over the negatives."""

    dose: float
    """Signed, in the latent's own units."""
    multiple: float
    """Size of the dose over the greatest natural activation."""
    distance: Estimate
    """From a steered state to the nearest natural one, over that distance before steering."""
    random_band: tuple[float, float]
    """Range of ten random directions on ten discover cases. It is not judged."""


class Sufficiency(Effect):
    """Insertion on the negatives at a natural dose."""

    dose: float
    natural_range: dict[str, float]
    """Quantiles of the activation where it fires, on the discover split."""
    range_from: Literal["positives", "all cases", "projections"]
    curve: list[Dose]
    smallest_stable: Dose | None
    """The least dose at which the discover effect clears `steering`, as does the next dose up."""
    steering: Dose
    """The sign and dose on which the control claim is judged."""
    random: RandomDirections
    """At that dose, each with its better sign."""


class OutputChange(Record):
    target_share: Estimate | None
    """Null where nothing moved."""
    divergence: Estimate
    movers: list[tuple[str, float]]


class Neighbour(Record):
    latent: int
    cosine: float
    correlation: Estimate
    """Of the two activations over the cases; 0 in [-1, 1] where either never varies."""


class ControlTask(Effect):
    """Mean size of the larger of two changes in Y: by ablation, and by natural insertion."""

    groups: int


class Specificity(Record):
    ablation: OutputChange
    insertion: OutputChange
    control_task: ControlTask | None
    neighbours: list[Neighbour]


class Match(Effect):
    """Ablation of what matches the audited latents in another dictionary."""

    dictionary: str
    latents: list[int]
    one_for_one: bool
    """No more latents than were audited reproduce their contribution."""
    contribution_reproduced: float
    """On the discover positives."""
    subspace_cosine: float
    recovered: Estimate | None
    """Its selective effect over the audited latents'. Null where theirs is not clearly positive."""


class Rotation(Record):
    """The same reconstruction, written in a rotated basis of the subspace about the atoms."""

    latents: list[int]
    axis_effect: Estimate
    relative: Estimate | None
    """The best rotated axis's effect over the latent's."""


class SliceEffect(Effect):
    """Ablation on some of the positives."""

    groups: int | None = None
    """In the sample. Null before 0.2."""


class Stability(Record):
    matches: list[Match]
    rotation: Rotation | None
    """Null for a group, which claims no axis."""
    templates: dict[str, SliceEffect]
    positions: dict[str, SliceEffect]


class Partner(Record):
    latent: int
    joint: Effect
    conditional: Effect
    """Ablation of the audited latents once the partner is already ablated."""
    interaction: Estimate
    """Joint effect minus the two separate ones: above zero for a backup, below for a gate."""


class Interactions(Record):
    others: dict[int, Effect]
    """Each other active latent's own ablation."""
    members: dict[int, Effect]
    """Each audited latent's own ablation, for a group."""
    together: Effect
    """Ablation of the audited latents and all the others."""
    backup: Partner | None
    gate: Partner | None


class Rival(Record):
    kind: str
    unit: str
    auroc: Estimate
    recall: Estimate
    """At the latent's false-positive rate."""
    recall_gain: Estimate
    necessity: Effect | None
    sufficiency: Effect | None
    orthogonalised: Effect | None
    """Its ablation, less whatever part lies along the audited atoms."""
    relative: Estimate | None
    """That effect over the latent's."""


class Workload(Record):
    recall: Estimate
    misses_per_1000: Estimate


class WarningValue(Record):
    prevalence: float
    review_load: float
    alerts_per_1000: float
    verifier: Workload
    ensemble: Workload
    added_recall: Estimate
    rule: "EnsembleRule"
    deployed: "Deployed"


class Deployed(Workload):
    """What the rule's own threshold does on the confirm split, and so what a monitor will do."""

    alerts_per_1000: Estimate


class EnsembleRule(Record):
    """Chosen on the discover split: a draft's score from its verifier score and its activation."""

    combine: Literal["sum", "max"]
    verifier_weight: float
    latent_weight: float
    latent_offset: float
    threshold: float
    """Scores above it fill the review load on the discover split."""


class Evidence(Record):
    """The causal tests are null where the cases have no target and foil."""

    fidelity: Fidelity
    detector: Detector
    direction: Direction
    coverage: Coverage | None
    elsewhere: Elsewhere | None
    perturbation: Perturbation | None
    rivals: list[Rival]
    necessity: Necessity | None = None
    sufficiency: Sufficiency | None = None
    specificity: Specificity | None = None
    stability: Stability | None = None
    interactions: Interactions | None = None
    warning_value: WarningValue | None = None
