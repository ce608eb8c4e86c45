"""A BibTeX entry that names one committed version of one file."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from sae_audit.errors import InputError
from sae_audit.files import file_sha256

_LATEX = {character: f"\\{character}" for character in "#$%&_"} | {
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}


def cite(path: Path) -> str:
    """Pinned to the last commit that changed the file, so that later work leaves it the same."""
    if not path.is_file():
        raise InputError(f"{path}: not a file; name one result, such as a summary.json")
    file = path.resolve()
    top = _git(file.parent, "rev-parse", "--show-toplevel")
    if not top:
        raise InputError(f"{path}: not in a Git repository; cite it from a clone")
    root = Path(top)
    name = file.relative_to(root).as_posix()
    committed = _git(root, "rev-parse", "--verify", f"HEAD:{name}")
    if not committed:
        raise InputError(f"{path}: not committed; commit it, then cite it")
    if committed != _git(root, "hash-object", "--", name):
        raise InputError(f"{path}: changed since it was committed; commit or restore it first")

    commit, year = _git(
        root, "log", "-1", "--format=%H %cd", "--date=format:%Y", "--", name
    ).split()
    digest = file_sha256(file)
    command = shlex.join(["dvc", "get", "--rev", commit, _address(root), name])
    if re.search(r"[{}\\\n]", command):
        raise InputError(f"{path}: BibTeX cannot hold a brace or backslash in a path; rename it")
    fields = {
        "title": f"{{{name.translate(str.maketrans(_LATEX))}}}",
        "author": _authors(root),
        "year": year,
        "note": f"Commit {commit}. SHA-256 {digest}",
        "command": command,
    }
    key = re.sub(r"[^A-Za-z0-9]+", "-", f"{name}-{commit[:7]}").strip("-")
    lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items() if value)
    return f"@misc{{{key},\n{lines}}}"


def _authors(root: Path) -> str:
    """Those that the repository's CITATION.cff names, if it has one."""
    path = root / "CITATION.cff"
    if not path.is_file():
        return ""
    try:
        names = [
            f"{{{author['name']}}}"
            if "name" in author
            else f"{author['family-names']}, {author.get('given-names', '')}"
            for author in yaml.safe_load(path.read_text(encoding="utf-8"))["authors"]
        ]
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise InputError(f"{path}: cannot read its authors; give each a name") from error
    return " and ".join(names).translate(str.maketrans(_LATEX))


def _address(root: Path) -> str:
    """Where others can clone from, without any password or token in the remote's address."""
    remote = _git(root, "config", "--get", "remote.origin.url")
    parts = urlsplit(remote)
    if parts.scheme in ("http", "https"):
        return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
    is_network = bool(parts.netloc) or (":" in remote and parts.scheme != "file")
    # A clone of a local folder may hold commits that the folder lacks.
    return remote if is_network else str(root)


def _git(folder: Path, *arguments: str) -> str:
    """Git's answer, or nothing where it has none."""
    command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
    run = subprocess.run(command, capture_output=True, check=False)
    return "" if run.returncode else os.fsdecode(run.stdout).removesuffix("\n")
