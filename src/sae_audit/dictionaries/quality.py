"""How well a dictionary stands in for the activations, on text that it was not trained on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformer_lens.hook_points import HookPoint
from transformer_lens.model_bridge import TransformerBridge

from sae_audit.arrays import Bools, Floats
from sae_audit.dictionaries.collection import CollectionSettings, contexts, is_text
from sae_audit.dictionaries.protocol import Code, Dictionary
from sae_audit.dictionaries.variance import variance_explained
from sae_audit.errors import InputError
from sae_audit.subjects.sites import hook_to_edit
from sae_audit.subjects.transformer import TransformerSubject

_TOKENS_A_PASS = 256  # each holds a whole vocabulary of logits


@dataclass(frozen=True)
class HeldOut:
    """Rows run over contexts, then positions."""

    site: str
    tokens: Tensor
    """[contexts, size]"""
    values: Floats
    """[rows, d]"""
    text: Bools
    """Not a special token."""
    ordinary: Bools
    """Text, and no attention sink: the kind of row that dictionaries are trained on."""
    baselines: dict[int, tuple[float, float]] = field(default_factory=dict)
    """The clean and the zero-ablated loss, by number of contexts, which dictionaries share."""


@dataclass(frozen=True)
class Quality:
    variance_explained: float
    variance_explained_with_outliers: float
    l0: float
    dead_share: float
    """Of latents that fire on no held-out token."""
    loss_increase: float
    """In nats a token, with ordinary rows replaced by their reconstruction."""
    loss_recovered: float
    """1 - that increase over the increase when the same rows are zeroed."""


def read_held_out(
    model: TransformerBridge,
    documents: Iterable[str],
    settings: CollectionSettings,
    tokens: int,
    reader: TransformerSubject | None = None,
) -> HeldOut:
    size = settings.context_size
    rows = list(islice(chain.from_iterable(contexts(model, documents, size)), -(-tokens // size)))
    if not rows:
        raise InputError(f"The held-out text is under {size} tokens: give more text.")
    ids = torch.stack(rows)
    reader = reader or TransformerSubject(model, settings.site)
    values = reader.read_ids(ids).flatten(0, 1).numpy()
    text, norms = is_text(model, ids).flatten().numpy(), np.linalg.norm(values, axis=1)
    ordinary = text & (norms <= settings.outlier_factor * np.median(norms[text]))
    return HeldOut(settings.site, ids, values, text, ordinary)


def firing_frequency(code: Code, rows: Bools) -> Floats:
    latents = code.latents[rows]
    return np.bincount(latents.indices, minlength=latents.shape[1]) / latents.shape[0]


def measure_quality(
    model: TransformerBridge, dictionary: Dictionary, held_out: HeldOut, loss_tokens: int
) -> Quality:
    """The loss needs the whole model, so it is taken on the first `loss_tokens` alone."""
    values, text, ordinary = held_out.values, held_out.text, held_out.ordinary
    code = dictionary.encode(values)
    frequency = firing_frequency(code, ordinary)

    count = max(loss_tokens // held_out.tokens.shape[1], 1)
    if count not in held_out.baselines:
        clean, zeroed = (_loss(model, held_out, v, count) for v in (values, np.zeros_like(values)))
        held_out.baselines[count] = clean, zeroed
    clean, zeroed = held_out.baselines[count]
    increase = _loss(model, held_out, code.reconstruction, count) - clean
    return Quality(
        variance_explained(values[ordinary], code.reconstruction[ordinary]),
        variance_explained(values[text], code.reconstruction[text]),
        l0=float(frequency.sum()),
        dead_share=float(np.mean(frequency == 0)),
        loss_increase=increase,
        loss_recovered=1 - increase / (zeroed - clean),
    )


@torch.no_grad()
def _loss(model: TransformerBridge, held_out: HeldOut, replacement: Floats, count: int) -> float:
    """Mean next-token loss on the first `count` contexts, with their ordinary rows replaced."""
    tokens = held_out.tokens[:count].to(model.cfg.device)
    rows = slice(tokens.numel())
    change = (replacement[rows] - held_out.values[rows]) * held_out.ordinary[rows, None]
    changes = torch.from_numpy(change).view(*tokens.shape, -1)
    step, total = max(_TOKENS_A_PASS // tokens.shape[1], 1), 0.0
    for ids, delta in zip(tokens.split(step), changes.split(step), strict=True):

        def add(activations: Tensor, hook: HookPoint, delta: Tensor = delta) -> Tensor:
            return activations + delta.to(activations).view(activations.shape)

        with model.hooks(fwd_hooks=[(hook_to_edit(model, held_out.site), add)]):
            logits = model(ids, attention_mask=torch.ones_like(ids))
        predicted = logits[:, :-1].flatten(0, 1).float()
        total += float(cross_entropy(predicted, ids[:, 1:].flatten(), reduction="sum"))
    return total / tokens[:, 1:].numel()
