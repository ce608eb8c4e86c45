"""From a Neuronpedia link to a published dictionary and its latent, with no network."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from sae_audit.dictionaries.directory import TRANSCODER, look_up, on_neuronpedia
from sae_audit.errors import InputError
from sae_audit.records.model_files import hub_id

_LINK = re.compile(
    r"(?:(?:https?://)?(?:www\.)?neuronpedia\.org/(?:api/feature/)?)?"
    r"(?P<source>[\w.-]+/[\w.-]+)/(?P<latent>\d{1,9})/?(?:[?#].*)?",
    re.ASCII,
)


class LinkedLatent(NamedTuple):
    sae: str
    model: str
    latent: int
    link: str


def resolve_link(link: str) -> LinkedLatent:
    parts = _LINK.fullmatch(link.strip().lower())
    if parts is None:
        raise InputError(
            f"{link[:100]}: not a link to one latent; "
            "give one such as https://www.neuronpedia.org/gpt2-small/7-res-jb/1234"
        )
    source, latent = parts["source"], int(parts["latent"])
    listed = on_neuronpedia()
    if "transcoder" in source:
        raise InputError(f"{source}: this {TRANSCODER}")
    if source not in listed:
        near = "".join(f"; the nearest is {name}" for name in get_close_matches(source, listed, 1))
        raise InputError(
            f"{source}: not in sae-lens's directory of published dictionaries{near}; "
            "check the link, or name a sae-lens folder in a claim file"
        )
    model = hub_id(str(look_up(listed[source]).model))
    address = f"https://www.neuronpedia.org/{source}/{latent}"
    return LinkedLatent(listed[source], model, latent, address)
