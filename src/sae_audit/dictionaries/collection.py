"""From documents to the activations that a dictionary is trained on."""

from collections.abc import Iterable, Iterator
from itertools import batched, chain
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ConfigDict, Field, PositiveInt
from torch import Tensor
from transformer_lens.model_bridge import TransformerBridge

from sae_audit.dictionaries.shards import Shards, write_shards
from sae_audit.errors import InputError
from sae_audit.progress import track
from sae_audit.records.model_files import ModelFiles
from sae_audit.subjects.transformer import TransformerSubject

_TOKENS_A_BLOCK = 8192


class CollectionSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    site: str
    tokens: PositiveInt
    """The most that are stored. A shorter corpus gives fewer."""
    context_size: int = Field(128, ge=2)
    shard_size: PositiveInt = 65_536
    outlier_factor: float = Field(8, gt=1)
    """Tokens whose norm is this many times the median are attention sinks. They would dominate the
    loss, so they are left out."""


def check_context(files: ModelFiles, settings: CollectionSettings) -> None:
    if settings.context_size > (files.context_length or settings.context_size):
        raise InputError(f"context_size: {files.name} takes at most {files.context_length} tokens.")


def contexts(model: TransformerBridge, documents: Iterable[str], size: int) -> Iterator[Tensor]:
    """Blocks of [contexts, size] token ids: documents joined by BOS, and a BOS opening each row."""
    tokenizer = model.tokenizer
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    encoded = chain.from_iterable(
        tokenizer(list(group), add_special_tokens=False, verbose=False)["input_ids"]
        for group in batched(documents, 64)
    )
    stream = chain.from_iterable([*ids, start] for ids in encoded)
    rows = ((start, *row) for row in batched(stream, size - 1) if len(row) == size - 1)
    return (torch.tensor(block) for block in batched(rows, max(_TOKENS_A_BLOCK // size, 1)))


def is_text(model: TransformerBridge, tokens: Tensor) -> Tensor:
    """By id and not by position, since BOS also stands between documents."""
    return torch.isin(tokens, tokens.new_tensor(model.tokenizer.all_special_ids), invert=True)


def collect(
    model: TransformerBridge,
    files: ModelFiles,
    documents: Iterable[str],
    settings: CollectionSettings,
    corpus: str,
    folder: Path,
    reader: TransformerSubject | None = None,
) -> Shards:
    """A `reader` of this model and site, if there is one, saves checking the engine again."""
    check_context(files, settings)
    reader = reader or TransformerSubject(model, settings.site)
    blocks = (
        reader.read_ids(tokens)[is_text(model, tokens)]
        for tokens in contexts(model, documents, settings.context_size)
    )
    first = next(blocks, None)
    if first is None:
        raise InputError(f"{corpus} does not fill one context: give more text.")
    limit = settings.outlier_factor * float(first.norm(dim=1).median())

    def ordinary() -> Iterator[Tensor]:
        left = settings.tokens
        expected = -(-settings.tokens // len(first))
        for block in track(chain([first], blocks), "Reading activations", expected):
            yield (kept := block[block.norm(dim=1) <= limit][:left])
            if not (left := left - len(kept)):
                return

    origin: dict[str, Any] = {
        "model_name": files.name,
        "model_revision": files.revision,
        "model_weights_sha256": files.weights_sha256(),
        "hook_name": settings.site,
        "prepend_bos": True,
        "exclude_special_tokens": True,
        "context_size": settings.context_size,
        "dataset_path": corpus,
        "outlier_norm": limit,
    }
    return write_shards(folder, ordinary(), settings.shard_size, origin)
