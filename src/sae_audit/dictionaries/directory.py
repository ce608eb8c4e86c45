"""sae-lens's directory of published dictionaries, read offline and without importing torch."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from importlib.metadata import distribution
from typing import Any, NamedTuple

import yaml

from sae_audit.errors import InputError

TRANSCODER = (
    "is a transcoder, which reads one site and writes another; "
    "choose a dictionary that reconstructs the site that it reads"
)

# The first names the distilled model's base, and the second drops the model's owner.
_MISNAMING_LOADERS = ("llama_scope_r1_distill", "dictionary_learning_1")


class Published(NamedTuple):
    release: str
    id: str
    repo: str
    path: str
    model: str | None
    """As the directory spells it; None for a hub repository that it does not list."""
    misnamed: bool = False
    """Whether `model` must replace the loader's. Elsewhere the loader is the better witness."""


@cache
def releases() -> dict[str, Any]:
    listing = distribution("sae-lens").locate_file("sae_lens/pretrained_saes.yaml").read_text()
    return yaml.load(listing, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def look_up(name: str) -> Published:
    """Resolve "release:id" or "owner/repository:folder", refusing a listed transcoder."""
    release, _, identifier = name.partition(":")
    if release.count("/") == 1 and identifier and not release.startswith((".", "/")):
        # sae-lens applies a release's weight processing and input scale only under its own name.
        for listed, entry, sae in _entries():
            if (entry["repo_id"], str(sae["path"])) == (release, identifier.strip("/")):
                return look_up(f"{listed}:{sae['id']}")
        return Published(release, identifier, release, identifier, None)
    if release not in releases():
        raise InputError(f"sae {name}: no such folder or release{_nearest(release, releases())}")
    entry = releases()[release]
    paths = {str(sae["id"]): str(sae["path"]) for sae in entry["saes"]}
    if identifier not in paths:
        raise InputError(f"sae {name}: the release has no such id{_nearest(identifier, paths)}")
    described = f"{release} {entry.get('conversion_func')} {paths[identifier]}"
    if "transcoder" in described or "clt/" in described:
        raise InputError(f"sae {name}: this {TRANSCODER}")
    repo, misnamed = entry["repo_id"], entry.get("conversion_func") in _MISNAMING_LOADERS
    return Published(release, identifier, repo, paths[identifier], entry["model"], misnamed)


@cache
def on_neuronpedia() -> dict[str, str]:
    """From each Neuronpedia id to its "release:id"."""
    return {
        sae["neuronpedia"]: f"{release}:{sae['id']}"
        for release, _, sae in _entries()
        if sae.get("neuronpedia")
    }


def _entries() -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    return ((name, entry, sae) for name, entry in releases().items() for sae in entry["saes"])


def _nearest(name: str, names: dict[str, Any]) -> str:
    close = get_close_matches(name, names, n=1)
    return f"; did you mean {close[0]}?" if close else '; give a sae-lens folder, or "release:id"'
