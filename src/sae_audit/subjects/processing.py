"""Which of TransformerLens's weight processing a model has had, read from its weights.

TransformerLens keeps one private flag for all the steps. Each step leaves the model's predictions
as they were, and moves the activations of some sites.
"""

from collections.abc import Callable, Collection
from typing import Any

import torch
from torch import Tensor
from transformer_lens.model_bridge import TransformerBridge

from sae_audit.subjects.sites import parse_site

_CENTRE, _NORMS, _VALUES = "center_writing_weights", "fold_ln", "fold_value_biases"
_REFACTOR = "refactor_factored_attn_matrices"
_TOLERANCE = 0.01  # five times bfloat16's rounding; raw weights give about 1


def steps_that_move(model: TransformerBridge, site: str) -> list[str]:
    """Of the steps that are on by default. The fourth, `center_unembed`, moves only logits."""
    has_layer_norm = model.cfg.normalization_type in ("LN", "LNPre")
    centring = [_CENTRE] if has_layer_norm and not model.cfg.final_rms else []
    # A folded LayerNorm's bias becomes part of the value bias, and leaves the heads with it.
    values = [_VALUES] if has_layer_norm or _value_biases(model) else []
    match parse_site(model, site):
        case None:
            return [*centring, *values, _NORMS]
        case (_, "attn.hook_z"):
            return values
        case (_, "mlp.hook_post"):
            return []
        case _:
            return centring


def steps_that_count(model: TransformerBridge, site: str, on: Collection[str]) -> dict[str, bool]:
    """The steps that decide the activations at `site`, and whether `on` applies each."""
    steps = steps_that_move(model, site)
    parsed = parse_site(model, site)
    if parsed is None or parsed.part == "attn.hook_z":
        if _REFACTOR in on:  # it folds value biases, and its basis depends on the other steps
            steps, on = [_CENTRE, _NORMS, _VALUES], {*on, _VALUES}
        elif parsed and _VALUES in on and model.cfg.normalization_type in ("LN", "LNPre"):
            steps.append(_NORMS)
        steps.append(_REFACTOR)
    return {step: step in on for step in steps}


@torch.no_grad()
def differing_steps(model: TransformerBridge, site: str, wanted: Collection[str]) -> list[str]:
    """The steps, missing or surplus, by which `site` differs from a model with just `wanted`."""
    counted = steps_that_count(model, site, wanted).items()
    return [
        step for step, on in counted if on != (model._weights_processed and _SIGNS[step](model))
    ]


def _parts(model: TransformerBridge, name: str) -> list[Any]:
    """Not every architecture, nor every block of a hybrid, has each part."""
    modules = model.blocks.named_modules(remove_duplicate=False)  # each has two names
    return [module for path, module in modules if path.partition(".")[2] == name]


def _value_biases(model: TransformerBridge) -> list[Tensor]:
    return [part.bias for part in _parts(model, "attn.v") if part.bias is not None]


def _is_centred(model: TransformerBridge) -> bool:
    rows = model.W_E[:1024].float()
    return bool(rows.sum(dim=1).norm() < _TOLERANCE * rows.norm())


def _has_folded_norms(model: TransformerBridge) -> bool:
    """A gain is left at 1, or at 0 where the model adds 1 to it."""
    return all(len(norm.weight.unique()) == 1 for norm in _parts(model, "ln1"))


def _has_folded_values(model: TransformerBridge) -> bool:
    return not any(bias.any() for bias in _value_biases(model))


def _is_refactored(model: TransformerBridge) -> bool:
    """A head's output weights become orthonormal."""
    heads = (attention.W_O[0].float() for attention in _parts(model, "attn")[:1])
    return any((torch.linalg.svdvals(head) - 1).abs().max() < _TOLERANCE for head in heads)


_SIGNS: dict[str, Callable[[TransformerBridge], bool]] = {
    _CENTRE: _is_centred,
    _NORMS: _has_folded_norms,
    _VALUES: _has_folded_values,
    _REFACTOR: _is_refactored,
}
