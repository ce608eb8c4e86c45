"""Activations on disk, in shards, so that memory does not grow with the corpus.

They are stored as bfloat16, which halves the disk and has float32's range. Nothing is computed in
that format.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from sae_audit.errors import InputError
from sae_audit.files import file_sha256, replacing, write_text

_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Shard:
    name: str
    rows: int
    sha256: str


@dataclass(frozen=True)
class Shards:
    folder: Path
    shards: tuple[Shard, ...]
    origin: dict[str, Any]
    """Where the activations came from, under sae-lens's metadata keys."""

    @classmethod
    def open(cls, folder: Path) -> "Shards":
        """Reads every shard once, since a flipped bit would otherwise train without a sign."""
        manifest = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
        shards = tuple(Shard(**one) for one in manifest["shards"])
        for shard in shards:
            if file_sha256(folder / shard.name) != shard.sha256:
                raise InputError(
                    f"{folder / shard.name} is damaged: remove {folder}, and run this again."
                )
        return cls(folder, shards, manifest["origin"])

    @property
    def rows(self) -> int:
        return sum(shard.rows for shard in self.shards)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256("".join(shard.sha256 for shard in self.shards).encode()).hexdigest()

    def part(self, index: int, parts: int) -> "Shards":
        """One of `parts` runs of consecutive shards, equal in number and with none in common."""
        size = len(self.shards) // parts
        if not size:
            raise InputError(f"{self.folder} has fewer than {parts} shards: use smaller shards.")
        return replace(self, shards=self.shards[index * size : (index + 1) * size])

    def read(self, shard: Shard) -> Tensor:
        return load_file(self.folder / shard.name)["activations"]

    def batches(
        self, size: int, seed: int, device: torch.device, skip: int = 0
    ) -> Iterator[Tensor]:
        """Endless float32 batches. Each pass shuffles the shards, and the rows within each.

        The order follows from `seed` alone, so `skip` resumes it without reading what came before.
        """
        if size > max(shard.rows for shard in self.shards):
            raise InputError(
                f"A batch of {size:,} is more than a shard holds ({self.shards[0].rows:,} tokens): "
                "use more text or a smaller batch."
            )
        for epoch in count():
            for index in np.random.default_rng([seed, epoch]).permutation(len(self.shards)):
                shard = self.shards[index]
                whole = shard.rows // size
                if skip < whole:
                    order = np.random.default_rng([seed, epoch, index + 1]).permutation(shard.rows)
                    picks = torch.from_numpy(order[: whole * size]).view(whole, size).to(device)
                    values = self.read(shard).to(device)
                    for rows in picks[skip:]:
                        yield values.index_select(0, rows).float()
                skip = max(skip - whole, 0)


def write_shards(
    folder: Path, blocks: Iterable[Tensor], shard_rows: int, origin: dict[str, Any]
) -> Shards:
    """Store [rows, d] blocks. `folder` appears only once it is whole."""
    with replacing(folder) as scratch:
        scratch.mkdir()
        shards = []
        for index, values in enumerate(_regrouped(blocks, shard_rows)):
            path = scratch / f"{index:05}.safetensors"
            save_file({"activations": values}, path)
            shards.append(Shard(path.name, len(values), file_sha256(path)))
        manifest = {"origin": origin, "shards": [asdict(shard) for shard in shards]}
        write_text(scratch / _MANIFEST, json.dumps(manifest, indent=2))
    return Shards(folder, tuple(shards), origin)


def _regrouped(blocks: Iterable[Tensor], rows: int) -> Iterator[Tensor]:
    waiting: list[Tensor] = []
    for block in blocks:
        waiting.append(block.to(torch.bfloat16).cpu())
        while sum(map(len, waiting)) >= rows:
            joined = torch.cat(waiting)
            yield joined[:rows]
            waiting = [joined[rows:].clone()]
    if sum(map(len, waiting)):
        yield torch.cat(waiting)
