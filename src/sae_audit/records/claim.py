"""The claim file: what is asserted, in what scope, and what would defeat it."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, StrictInt, StringConstraints, ValidationError, field_validator

from sae_audit.errors import InputError
from sae_audit.records.estimate import Record
from sae_audit.records.model_files import hub_id
from sae_audit.records.text import read_text
from sae_audit.records.thresholds import Sizes, Thresholds

type Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
type Fraction = Annotated[float, Field(gt=0, lt=1)]
type Latents = Annotated[
    list[Annotated[StrictInt, Field(ge=0)]], Field(min_length=1, max_length=256)
]

IN_MEMORY = "(in memory)"
"""Stands for a path where the thing itself was passed in."""
_MOST_BYTES = 1_000_000
_PROSE = ("statement", "defeater", "system_prompt")
_HASH = re.compile(r" +#\S")


class Claim(Record):
    """Paths are relative to the claim file."""

    statement: Words
    defeater: Words
    sae: Words
    """A sae-lens folder, or "release:id"."""
    latents: Latents | None
    """Null here is "auto" in the file: the best latent on the discover split."""
    cases: Words
    model: Words | None = None
    revision: Words | None = None
    site: Words | None = None
    prepend_bos: bool | None = None
    positions: Literal["last", "every"] = "last"
    alternatives: list[Words] = Field(default=[], max_length=64)
    system_prompt: str | None = None
    thresholds: Thresholds = Thresholds()
    sizes: Sizes = Sizes()
    prevalence: Fraction | None = None
    review_load: Fraction | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    device: Words = "auto"
    dtype: Literal["float32", "float64", "bfloat16", "float16"] = "float32"

    @field_validator("latents", mode="before")
    @classmethod
    def _auto_or_list(cls, latents: Any) -> Any:
        if isinstance(latents, str) and latents.strip().lower() == "auto":
            return None
        if isinstance(latents, str):
            raise ValueError('write a list such as [12, 40], or "auto"')
        if hasattr(latents, "tolist"):  # from NumPy, pandas or torch
            latents = latents.tolist()
        if isinstance(latents, list | tuple):
            return [item.item() if hasattr(item, "item") else item for item in latents]
        return [latents] if isinstance(latents, int) else latents

    @field_validator("alternatives", mode="before")
    @classmethod
    def _one_or_list(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @field_validator("latents", "alternatives")
    @classmethod
    def _each_once(cls, items: list[Any] | None) -> list[Any] | None:
        if items and len(set(items)) < len(items):
            raise ValueError("an entry is repeated; list each once")
        return items


def read_claim(path: Path) -> Claim:
    return parse_claim(read_keys(path), str(path))


def read_keys(path: Path) -> dict[Any, Any]:
    text = read_text(path, _MOST_BYTES)
    try:
        keys = yaml.load(text, _Loader)
    except InputError as error:
        raise InputError(f"{path}, {error}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or "not YAML"
        raise InputError(
            f"{where}: {problem}; indent with spaces, and quote text that holds a colon"
        ) from error
    if not isinstance(keys, dict):
        raise InputError(
            f"{path}: not a claim; write lines of `key: value`, as `sae-audit init` does"
        )
    return keys


def parse_claim(keys: Mapping[Any, Any], where: str = "claim") -> Claim:
    """A key left empty takes its default."""
    try:
        return Claim.model_validate(
            {key: value for key, value in keys.items() if value is not None}
        )
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        key = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            problem = "this key is required; add it"
        elif first["type"] == "extra_forbidden":
            nested: dict[str, type[Record]] = {"thresholds": Thresholds, "sizes": Sizes}
            known = list(nested.get(key.split(".")[0], Claim).model_fields)
            near = difflib.get_close_matches(str(first["loc"][-1]).lower(), known, 1)
            problem = f"no such key; use {near[0] if near else 'one of ' + ', '.join(known)}"
        raise InputError(f"{where}, {key}: {problem}") from error


def named_model(claim: Claim, dictionary: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """The claim's model and revision, or else those in a dictionary's settings."""
    return choose_model(claim.model, claim.revision, dictionary)


def choose_model(
    model: str | None, revision: str | None, dictionary: Mapping[str, Any]
) -> tuple[str | None, str | None]:
    """Fill in what is not given from a dictionary's settings."""
    trained_on = dictionary.get("metadata", {})
    own, options = (
        trained_on.get("model_name"),
        trained_on.get("model_from_pretrained_kwargs") or {},
    )
    if revision or (model and hub_id(model).lower() != hub_id(own or "").lower()):
        return model or own, revision
    for key in ("checkpoint_value", "checkpoint_index"):
        if options.get(key) is not None:
            raise InputError(
                f"revision: the dictionary was trained on {own} at {key} {options[key]}; give that "
                "checkpoint's revision on the hub, such as step1000, or its folder as the model"
            )
    # `train` records the weights' hash too, so a named model's main is seen to be a transfer.
    recorded = None if model else trained_on.get("model_revision")
    return model or own, options.get("revision") or recorded


def local_path(name: str, folder: Path) -> Path:
    return Path(name).expanduser() if name.startswith("~/") else folder / name


def resolve(name: str, folder: Path) -> Path | str:
    """A path, where `name` is or looks like one; otherwise a hub id or a published release."""
    path = local_path(name, folder)
    return path if path.exists() or name.startswith((".", "/", "~")) else name


def resolve_dictionary(name: str, folder: Path) -> Path | str:
    return resolve(name, folder) if ":" in name else local_path(name, folder)


def _runs_into_a_hash(node: Any) -> bool:
    """As in `Latent #12`. A comment proper has a space after its hash."""
    end, is_unquoted = node.end_mark, isinstance(node, yaml.ScalarNode) and not node.style
    return is_unquoted and bool(_HASH.match(end.buffer, end.pointer))


class _Loader(yaml.SafeLoader):
    """Guards against what YAML would otherwise misread without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise InputError(
                    f"line {key.start_mark.line + 1}: {key.value} is given twice; keep one"
                )
            seen.add(key.value)
        for key, value in node.value:
            if key.value in _PROSE and _runs_into_a_hash(value):
                raise InputError(
                    f"line {value.end_mark.line + 1}: YAML would drop the {key.value} from # on; "
                    "quote the text"
                )
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int:
        # YAML 1.1 would read latent 012 as the octal for 10.
        return int(node.value) if node.value.isdigit() else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)
