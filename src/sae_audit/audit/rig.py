"""A claim's model and dictionary, loaded and checked against each other."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sae_lens import SAE
from transformers import AutoTokenizer

from sae_audit.audit.request import Request
from sae_audit.audit.shelf import HeldModel, Shelf, hold_dictionary, hold_model
from sae_audit.dictionaries.lens import LensDictionary
from sae_audit.dictionaries.pairing import misfit
from sae_audit.records.claim import Claim, named_model, resolve, resolve_dictionary
from sae_audit.records.model_files import ModelFiles, hub_id, locate_model
from sae_audit.records.prompt import Prompt
from sae_audit.records.receipt import DictionaryScope, ModelScope
from sae_audit.subjects.protocol import Inputs
from sae_audit.subjects.tokens import Tokeniser
from sae_audit.subjects.transformer import TransformerSubject

_CHECKED_EARLY = 5000
"""Prompts tokenised before the model loads. All are checked again before any is scored."""


@dataclass(frozen=True)
class Rig:
    subject: TransformerSubject
    dictionary: LensDictionary
    held: HeldModel
    model_scope: ModelScope
    dictionary_scope: DictionaryScope


def open_dictionary(
    request: Request, name: str, shelf: Shelf
) -> tuple[LensDictionary, DictionaryScope]:
    device = request.claim.device
    if name in request.held:
        if not isinstance(request.held[name], SAE):
            raise request.refuse(name, 'give a sae-lens SAE, its folder, or "release:id"')
        held = hold_dictionary(request.held[name], device)
    else:
        held = shelf.dictionary(resolve_dictionary(name, request.folder), device)
    return held.dictionary, DictionaryScope(
        name=name,
        settings=held.dictionary.settings,
        repository=held.repository,
        files=held.files,
        sha256=held.sha256,
    )


def open_rig(request: Request, shelf: Shelf, prompts: Iterable[Prompt] = ()) -> Rig:
    """Any of `prompts` that the model cannot take is refused before its weights are loaded."""
    claim = request.claim
    dictionary, dictionary_scope = open_dictionary(request, claim.sae, shelf)
    width = len(dictionary.atoms)
    if claim.latents and max(claim.latents) >= width:
        raise request.refuse(
            "latents", f"there is no latent {max(claim.latents)}; choose from 0 to {width - 1}"
        )
    name, revision = named_model(claim, dictionary.settings)
    site = claim.site or dictionary.site
    if name is None or site is None:
        key = "model" if name is None else "site"
        raise request.refuse(key, f"the dictionary's metadata names no {key}; add this key")

    prepend_bos = dictionary.prepend_bos if claim.prepend_bos is None else claim.prepend_bos
    if name in request.held:
        model = request.held[name]
    else:
        source = resolve(name, request.folder)
        if isinstance(source, str) and Path(source).is_dir():
            # It would load now, and be missing when the receipt is verified from elsewhere.
            raise request.refuse(
                "model",
                f"{name} is a folder here, but not beside the claim; give its path from there",
            )
        _check_prompts(claim, locate_model(source, revision), prepend_bos, prompts)
        held = shelf.model(source, revision, claim.device, claim.dtype, dictionary.processing)
        # A folder is named as the claim names it, so that a receipt can move with its inputs.
        held = held._replace(name=name) if isinstance(source, Path) else held
        model = held.model
    subject = TransformerSubject(
        model,
        site,
        positions=claim.positions,
        prepend_bos=prepend_bos,
        system_prompt=claim.system_prompt,
    )
    if name in request.held:
        held = hold_model(model)
    if found := misfit(subject, dictionary, in_memory=name in request.held):
        raise request.refuse(*found)
    model_scope = ModelScope(
        name=held.name,
        revision=held.revision,
        site=site,
        prepend_bos=subject.tokeniser.bos is not None,
        processing=dictionary.processing,
        dtype=str(next(model.parameters()).dtype).removeprefix("torch."),
        transfer_from=_transfer_from(dictionary, held, revision, name in request.held),
    )
    return Rig(subject, dictionary, held, model_scope, dictionary_scope)


def _check_prompts(
    claim: Claim, files: ModelFiles, prepend_bos: bool | None, prompts: Iterable[Prompt]
) -> None:
    if not (listed := list(prompts)) or files.context_length is None:
        return
    try:
        tokenizer = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
    except (ValueError, OSError):
        return  # loading the model says why
    tokeniser = Tokeniser(
        tokenizer, files.context_length, claim.positions, prepend_bos, claim.system_prompt
    )
    # The longest first, so that a refusal does not wait on a day's logs.
    for prompt in sorted(listed, key=_characters, reverse=True)[:_CHECKED_EARLY]:
        tokeniser.case(prompt)


def _characters(prompt: Prompt) -> int:
    parts = [prompt.text, prompt.target, *(turn.content for turn in prompt.messages or ())]
    return sum(len(part.encode()) for part in parts if part)


def _transfer_from(
    dictionary: LensDictionary, held: HeldModel, revision: str | None, in_memory: bool
) -> str | None:
    """The dictionary's own model, where that is another: by its weights if it recorded them."""
    if (own := dictionary.model_name) is None:
        return None
    same_name = len({Path(hub_id(name)).name.lower() for name in (own, held.name)}) == 1
    if held.revision and dictionary.model_revision not in (None, revision, held.revision):
        return f"{own} at {dictionary.model_revision}"
    if in_memory or dictionary.model_weights is None:
        return None if same_name else own
    if dictionary.model_weights == held.weights:
        return None
    return f"other weights of {own}" if same_name else own


def refuse_foreign(request: Request, rig: Rig, inputs: Inputs) -> None:
    """A transfer is allowed, unless the dictionary describes this model worse than zeros do."""
    if rig.model_scope.transfer_from is None:
        return
    values = next(rig.subject.read(inputs)).values
    error = np.linalg.norm(values - rig.dictionary.encode(values).reconstruction)
    if error > np.linalg.norm(values):
        raise request.refuse(
            "model",
            f"the dictionary was trained on {rig.model_scope.transfer_from}, and on this model its "
            "error is larger than the activations themselves; name its own model",
        )
