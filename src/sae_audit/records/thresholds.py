"""Every criterion's default, and the sizes of an audit."""

from typing import Annotated

from pydantic import Field

from sae_audit.records.estimate import Record

type Share = Annotated[float, Field(ge=0, le=1)]


class Thresholds(Record):
    top_precision: Share = 0.7
    """Least share of positives among the top activations."""
    cosine: Share = 0.7
    """Least signed cosine with the reference direction, and with another dictionary's match."""
    recall: Share = 0.8
    """Least recall, over all cases and in each slice."""
    false_positive_rate: Share = 0.2
    """Greatest false-positive rate, over all cases and in each slice."""
    fidelity: Share = 0.5
    """Least share of the gap that survives when the reconstruction replaces the activation."""
    necessity: Share = 0.1
    """Least share of the gap that ablation removes, on positives and net of negatives."""
    steering: Share = 0.1
    """Least share of the gap that steering adds, at any dose."""
    sufficiency: Share = 0.25
    """Least share of the gap that insertion adds at a natural dose."""
    chance: Share = 0.1
    """Greatest share of random directions, or of label shuffles, that may do as well."""
    specificity: Share = 0.5
    """Least share of the whole output change that falls on the target."""
    control_task: Share = 0.25
    """Greatest movement of the control rows, as a share of the gap."""
    recovery: Share = 0.5
    """Least share of the effect that another dictionary's match reproduces."""
    rival_recall: Share = 0.05
    """Recall that a rival must add, at the same false-positive rate, to win."""
    same_effect: Share = 0.8
    """Share of the latent's effect at which a rival or a rotated axis counts as matching it."""
    warning_value: Share = 0.01
    """Least recall that the latent adds to the verifier's at the same review load."""
    groups: Annotated[int, Field(ge=2)] = 20
    """Fewest confirm groups of each class on which a verdict is given."""


class Sizes(Record):
    sample_cases: Annotated[int, Field(ge=2, le=10_000)] = 200
    """Most cases of a class and split in the causal tests' sample. `groups` is the least."""
    sample_tokens: Annotated[int, Field(ge=1)] = 32_000
    """Long cases shrink that sample to about this many tokens."""
    random_directions: Annotated[int, Field(ge=39, le=10_000)] = 39
    partners: Annotated[int, Field(ge=1, le=256)] = 8
    """Other latents tried in the search for backups and interactions."""
    group: Annotated[int, Field(ge=1, le=256)] = 12
    """Most latents in a group that the battery assembles."""
