"""SHA-256 of values and of files."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from sae_audit.files import file_sha256


def digest(value: object) -> str:
    """Of anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest_files(paths: Iterable[Path]) -> str:
    """Of their contents in order, wherever they lie."""
    return hashlib.sha256(bytes.fromhex("".join(map(file_sha256, paths)))).hexdigest()
