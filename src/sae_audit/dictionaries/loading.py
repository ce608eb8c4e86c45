"""Loading a sae-lens dictionary from a folder, from a published release or from memory."""

import copy
import re
import warnings
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from sae_lens import SAE, TrainingSAE
from sae_lens.constants import (
    ACTIVATION_SCALER_CFG_FILENAME,
    RUNNER_CFG_FILENAME,
    SAE_CFG_FILENAME,
    SAE_WEIGHTS_FILENAME,
)

from sae_audit.dictionaries.directory import TRANSCODER, Published, look_up, on_neuronpedia
from sae_audit.dictionaries.lens import LensDictionary
from sae_audit.errors import InputError
from sae_audit.records.text import read_json
from sae_audit.subjects.loading import choose_device

# In each, a row's code depends on that row alone, and the decoder is linear.
_ARCHITECTURES = ("standard", "topk", "jumprelu", "gated", "abstopk", "matching_pursuit")
_BATCH_COUPLED = ("batchtopk", "matryoshka_batchtopk")
# A training run's folders and accounts, which a receipt should not pass on.
_PRIVATE = re.compile("_path$|_dir$|^resume_|^logger$|wandb")
# Releases keep their weights and settings under these names, in or at the directory's path.
_PUBLISHED_FILES = (
    "",
    SAE_CFG_FILENAME,
    SAE_WEIGHTS_FILENAME,
    "config.json",
    "hyperparams.json",
    "params.npz",
    "params.safetensors",
    "sae.safetensors",
    "checkpoints/final.safetensors",
    "ae.pt",
)


def load_dictionary(source: str | Path | SAE, device: str = "auto") -> LensDictionary:
    """A dictionary in memory is never changed, and its weights are shared where they can be."""
    device = choose_device(device)
    name = "in memory" if isinstance(source, SAE) else str(source)
    files: list[Path] = []
    entry: Published | None = None
    with warnings.catch_warnings():
        # sae-lens warns that the model needs the dictionary's weight processing, which it will get.
        warnings.filterwarnings("ignore", "\nThis SAE has non-empty model_from_pretrained_kwargs")
        if isinstance(source, SAE):
            sae = source
        elif isinstance(source, str) and ":" in source and not Path(source).is_dir():
            entry = look_up(source)
            sae, files = _from_release(source, entry)
        else:
            sae, files = _from_folder(Path(source))
        _refuse_unfit(name, sae.cfg.architecture(), sae.cfg.metadata.to_dict())
        _refuse_unscaled(name, sae.cfg.normalize_activations)
        own = _for_inference(sae, device)
    # One that the user fetched with sae-lens, and perhaps saved, is known only by this id.
    if (link := own.cfg.metadata.neuronpedia_id) and link in on_neuronpedia():
        entry = entry or look_up(on_neuronpedia()[link])
    if entry and entry.misnamed:
        own.cfg.metadata.model_name = entry.model
    if not all(weight.isfinite().all() for w in own.parameters() for weight in w.split(4096)):
        raise InputError(f"sae {name}: its weights are not all finite; train or fetch it again")
    training: dict[str, Any] = {"trained_as": sae.cfg.architecture()}
    for path in files:
        if path.name == RUNNER_CFG_FILENAME:
            runner = read_json(path)
            training["runner"] = {k: v for k, v in runner.items() if not _PRIVATE.search(k)}
    return LensDictionary(own, tuple(files), training, listed=bool(entry and entry.model))


def _from_folder(folder: Path) -> tuple[SAE, list[Path]]:
    files = [folder / SAE_CFG_FILENAME, folder / SAE_WEIGHTS_FILENAME]
    if missing := [path.name for path in files if not path.is_file()]:
        raise InputError(f'sae {folder}: no {missing[0]}; give a sae-lens folder, or "release:id"')
    config = read_json(files[0])
    architecture = str(config.get("architecture", "standard"))
    _refuse_unfit(str(folder), architecture, config)
    kind = TrainingSAE if architecture in _BATCH_COUPLED else SAE
    try:
        sae = kind.load_from_disk(folder, dtype="float32")
    except Exception as error:  # a damaged file fails in whichever library reads it
        raise InputError(
            f"sae {folder}: sae-lens cannot load it ({_one_line(error)}); save or fetch it again"
        ) from error
    # A checkpoint taken during training holds its input scale beside the weights.
    scaler = folder / ACTIVATION_SCALER_CFG_FILENAME
    scale = read_json(scaler).get("scaling_factor") if scaler.is_file() else None
    if sae.cfg.normalize_activations == "expected_average_only_in" and scale:
        sae.fold_activation_norm_scaling_factor(scale)
        files.append(scaler)
    runner = folder / RUNNER_CFG_FILENAME
    return sae, files + [runner] * runner.is_file()


def _from_release(name: str, entry: Published) -> tuple[SAE, list[Path]]:
    try:
        sae = SAE.from_pretrained(entry.release, entry.id)
    except Exception as error:  # each release has its own loader, with its own failures
        raise InputError(
            f"sae {name}: could not be fetched from {entry.repo} ({_one_line(error)}); "
            "check the network and your login, or give a folder"
        ) from error
    paths = (f"{entry.path}/{file}".strip("/") for file in _PUBLISHED_FILES)
    cached = (try_to_load_from_cache(entry.repo, path) for path in paths)
    return sae, [Path(path) for path in cached if isinstance(path, str)]


def _refuse_unfit(name: str, architecture: str, metadata: dict[str, Any]) -> None:
    if "transcoder" in architecture:
        raise InputError(f"sae {name}: this {TRANSCODER}")
    if architecture not in _ARCHITECTURES + _BATCH_COUPLED:
        raise InputError(
            f"sae {name}: the architecture {architecture!r} is not supported; "
            f"use one of {', '.join(_ARCHITECTURES + _BATCH_COUPLED)}"
        )
    if metadata.get("hook_head_index") is not None:
        raise InputError(
            f"sae {name}: it reads a single attention head; choose one that reads a whole site"
        )


def _refuse_unscaled(name: str, normalisation: str) -> None:
    """sae-lens applies these two only in training, and would encode without them in silence."""
    if normalisation == "covariance_whitening":
        raise InputError(
            f"sae {name}: its whitening is not yet folded into its weights; "
            "give the folder that training saved at its end"
        )
    if normalisation == "expected_average_only_in":
        raise InputError(
            f"sae {name}: it was trained on scaled activations, and the scale is missing; give a "
            'downloaded one as "release:id", or call its fold_activation_norm_scaling_factor'
        )


def _for_inference(sae: SAE, device: str) -> SAE:
    """A twin with no hooks and no state of its own, which takes heads already joined.

    BatchTopK becomes JumpReLU at its learnt threshold, so that no row's code depends on another's.
    """
    weights = {name: tensor.detach() for name, tensor in sae.state_dict().items()}
    if isinstance(sae, TrainingSAE):
        weights = {name: tensor.clone() for name, tensor in weights.items()}
        sae.process_state_dict_for_saving_inference(weights)
        config = sae.cfg.get_inference_sae_cfg_dict()
    else:
        config = sae.cfg.to_dict()
    changes = {"device": "meta", "dtype": "float32", "reshape_activations": "none"}
    twin: SAE = SAE.from_dict(copy.deepcopy(config) | changes)
    twin.load_state_dict({n: w.to(device, torch.float32) for n, w in weights.items()}, assign=True)
    return twin.to(device).eval().requires_grad_(False)


def _one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:160]}"
