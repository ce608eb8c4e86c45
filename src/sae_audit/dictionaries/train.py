"""Dictionaries from a model and text: what `sae-audit train` does."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel, ValidationError

from sae_audit.dictionaries.collection import CollectionSettings, check_context, collect
from sae_audit.dictionaries.corpus import gather_documents
from sae_audit.dictionaries.fitting import fit, read_weights
from sae_audit.dictionaries.loading import load_dictionary
from sae_audit.dictionaries.quality import Quality, measure_quality, read_held_out
from sae_audit.dictionaries.saving import save_dictionary
from sae_audit.dictionaries.settings import TrainingSettings
from sae_audit.dictionaries.shards import Shards
from sae_audit.errors import InputError
from sae_audit.records.model_files import locate_model
from sae_audit.subjects.loading import choose_device, load_model
from sae_audit.subjects.transformer import TransformerSubject

_CHARACTERS_A_TOKEN = 8  # generous: English averages under five
_HELD_OUT_SHARE, _HELD_OUT_TOKENS, _LOSS_TOKENS = 0.1, 16_384, 2048


def train(
    model: str | Path,
    site: str,
    text: str | Path,
    out: str | Path,
    *,
    width: int = 4096,
    k: int = 32,
    architecture: Literal["topk", "l1"] = "topk",
    seeds: Sequence[int] = (0,),
    tokens: int = 500_000,
    samples: int = 2_000_000,
    context_size: int = 128,
    batch_size: int = 1024,
    learning_rate: float = 3e-3,
    revision: str | None = None,
    device: str = "auto",
) -> dict[Path, Quality]:
    """Write `out`/seedN for each seed, and return each folder with its held-out quality.

    At most `tokens` are read from `text` (a file, a folder or a hub data set), and each dictionary
    sees `samples` of them in the same order. After a kill, the same call resumes.
    """
    reading = _checked(CollectionSettings, site=site, tokens=tokens, context_size=context_size)
    settings = _checked(
        TrainingSettings,
        architecture=architecture,
        width=width,
        k=k,
        samples=samples,
        batch_size=batch_size,
        learning_rate=learning_rate,
    )
    if not seeds or not 0 <= min(seeds) <= max(seeds) < 2**32:
        raise InputError("seeds: give one or more whole numbers from 0 to 4,294,967,295.")
    folders = {seed: Path(out) / f"seed{seed}" for seed in seeds}
    if Path(out).is_file():
        raise InputError(f"{out} is a file: name a folder.")
    if taken := [folder for folder in folders.values() if folder.exists()]:
        raise InputError(f"{taken[0]} exists: remove it, or choose another seed or folder.")
    device = choose_device(device)

    documents = gather_documents(text, _CHARACTERS_A_TOKEN * tokens)
    if len(documents) < 2:
        raise InputError(f"{text} has too little to hold some out: give more documents.")
    cut = max(round(_HELD_OUT_SHARE * len(documents)), 1)
    files = locate_model(model, revision)
    check_context(files, reading)
    network = load_model(files, device=device)
    reader = TransformerSubject(network, site)
    held_out = read_held_out(network, documents[:cut], reading, _HELD_OUT_TOKENS, reader)

    key = hashlib.sha256(repr((files.weights_sha256(), files.tokenizer_sha256(), reading)).encode())
    for document in documents:
        key.update(document.encode(errors="replace") + b"\0")
    scratch = Path(out) / f".resume-{key.hexdigest()[:16]}"
    stored = scratch / "activations"
    if not stored.exists():
        collect(network, files, documents[cut:], reading, Path(text).name, stored, reader)
    shards = Shards.open(stored)

    # Nothing is published until all are trained, so that a rerun finds no folder in its way.
    trained = {seed: fit(shards, settings, seed, scratch, torch.device(device)) for seed in folders}
    for seed, checkpoints in trained.items():
        ((seen, file),) = checkpoints.items()
        save_dictionary(folders[seed], read_weights(file), settings, shards, seed, seen)
    shutil.rmtree(scratch)
    return {
        folder: measure_quality(network, load_dictionary(folder, device), held_out, _LOSS_TOKENS)
        for folder in folders.values()
    }


def _checked[T: BaseModel](schema: type[T], **values: object) -> T:
    try:
        return schema(**values)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(": ".join([*map(str, first["loc"]), first["msg"]])) from error
