"""A model's files on disk: where they are, and their fingerprints. Imports no torch."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from sae_audit.errors import InputError
from sae_audit.files import file_sha256
from sae_audit.records.text import read_json

_WEIGHTS = ("config.json", "model*.safetensors", "model.safetensors.index.json")
_TOKENIZER = (
    "tokenizer*.json",
    "tokenizer.model",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "chat_template.*",
)
_ALIASES = "transformer_lens/tools/model_registry/data/model_aliases.json"


class ModelAbsentError(InputError):
    """The model is not on this machine, and was not or could not be downloaded."""


@dataclass(frozen=True)
class ModelFiles:
    name: str
    """The hub id, or the folder as it was given."""
    folder: Path
    revision: str | None
    """The hub's commit; None for a folder."""

    @property
    def context_length(self) -> int | None:
        """None where the configuration states no limit."""
        config = read_json(self.folder / "config.json")
        config = config.get("text_config", config)
        return config.get("n_positions") or config.get("max_position_embeddings")

    def weights_sha256(self) -> str:
        """Covers config.json too, since it decides what the weights compute."""
        shards = {self.folder / name for name in _shards(self.folder)}
        return _sha256(self._matching(_WEIGHTS) | shards)

    def tokenizer_sha256(self) -> str:
        """Covers the chat template, in whichever file it is kept."""
        return _sha256(self._matching(_TOKENIZER))

    def _matching(self, patterns: Iterable[str]) -> set[Path]:
        return {path for pattern in patterns for path in self.folder.glob(pattern)}


def _sha256(paths: set[Path]) -> str:
    named = (path.name.encode() + bytes.fromhex(file_sha256(path)) for path in sorted(paths))
    return hashlib.sha256(b"".join(named)).hexdigest()


def hub_id(name: str) -> str:
    """The hub id for a TransformerLens short name, such as "gpt2-small"; any other name as is."""
    name = _short_names().get(name, name)
    # These moved into organisations after TransformerLens named them.
    if name in ("gpt2", "gpt2-medium", "gpt2-large", "gpt2-xl"):
        return f"openai-community/{name}"
    return "distilbert/distilgpt2" if name == "distilgpt2" else name


def locate_model(
    name: str | Path, revision: str | None = None, *, download: bool = True
) -> ModelFiles:
    """Find a folder, hub id or short name. A model in the hub's cache needs no network."""
    if Path(name).is_dir():
        files = ModelFiles(str(name), Path(name).resolve(), None)
    elif isinstance(name, Path) or Path(name).is_absolute() or name.startswith("."):
        raise ModelAbsentError(f"model {name}: no such folder; give a model's folder or hub id")
    else:
        name = hub_id(name)
        folder = _snapshot(name, revision, download)
        files = ModelFiles(name, folder, folder.name)
    if not _has_weights(files.folder):
        raise ModelAbsentError(
            f"model {name}: config.json or its safetensors weights are missing, and pickled "
            "weights are never loaded; save it with save_pretrained and give that folder"
        )
    return files


def _snapshot(repo: str, revision: str | None, download: bool) -> Path:
    from huggingface_hub import snapshot_download  # slow to import, and folders do not need it

    def fetch(offline: bool) -> Path:
        patterns = [*_WEIGHTS, *_TOKENIZER]
        return Path(
            snapshot_download(
                repo, revision=revision, allow_patterns=patterns, local_files_only=offline
            )
        )

    try:
        cached = fetch(offline=True)
        if _has_weights(cached) and any(cached.glob("tokenizer*")):
            return cached
    except (OSError, ValueError):
        pass
    if not download:
        raise ModelAbsentError(f"model {repo}: not on this machine; run `hf download {repo}`")
    try:
        return fetch(offline=False)
    except Exception as error:  # the hub's HTTP client has an exception tree of its own
        raise ModelAbsentError(
            f"model {repo}: no such folder, and the hub did not supply it "
            f"({type(error).__name__}); check the name, the revision, the network and your login"
        ) from error


def _has_weights(folder: Path) -> bool:
    return all((folder / name).is_file() for name in {"config.json", *_shards(folder)})


def _shards(folder: Path) -> set[str]:
    index = folder / "model.safetensors.index.json"
    listed = read_json(index).get("weight_map", {}) if index.is_file() else {}
    return set(listed.values()) or {"model.safetensors"}


@cache
def _short_names() -> dict[str, str]:
    # Read as a data file, because importing TransformerLens imports torch.
    table = json.loads(distribution("transformer-lens").locate_file(_ALIASES).read_text())
    return {alias: name for name, aliases in table["aliases"].items() for alias in aliases}
