"""Hashing files, and writing them so that a reader never finds half of one."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sae_audit.errors import InputError

_SYSTEM_ERROR = re.compile(r"(?:os error|Errno) (\d+)")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, and move the file or folder written there to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        if scratch.is_dir() and path.is_dir():
            shutil.rmtree(path)
        scratch.replace(path)
    except (InputError, OSError):
        raise
    except Exception as error:
        # safetensors and torch wrap a failed write, such as on a full disk, in errors of their own.
        if code := _SYSTEM_ERROR.search(f"{error} {error.__context__}"):
            raise OSError(int(code[1]), os.strerror(int(code[1])), str(path)) from error
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with Unix line ends, all or nothing."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
