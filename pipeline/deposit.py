"""Write one archive for a data repository: results, receipts, dictionaries, paper and checksums."""

import zipfile
from pathlib import Path

from pipeline.dag import lock_mismatches, read_stages, unchanged_since_locked
from sae_audit.errors import InputError
from sae_audit.files import file_sha256, replacing
from sae_audit.studies.stage import one_line_errors

ARCHIVE = Path("dist/sae-audit-deposit.zip")
# The corpus and its activations stay out: the text is not ours to pass on.
_OUTPUTS = ("results", "work/dictionaries", "paper")
_RECORDS = ("CITATION.cff", "LICENSE", "dvc.lock", "dvc.yaml", "params.yaml", "paper/published")


def deposit() -> None:
    outputs = {
        out
        for stage in read_stages()
        for out in stage.outs
        if any(map(out.is_relative_to, _OUTPUTS))
    }
    if stale := outputs - unchanged_since_locked(outputs):
        raise InputError(
            f"{min(stale)} is absent or not in dvc.lock: run `dvc pull` or `dvc repro`"
        )
    if mismatch := next(lock_mismatches(), None):
        raise InputError(f"{mismatch}: run `dvc repro`")
    roots = (*outputs, *map(Path, _RECORDS))
    files = sorted(path for root in roots for path in (root, *root.rglob("*")) if path.is_file())
    with (
        replacing(ARCHIVE) as scratch,
        zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive,
    ):
        for path in files:
            archive.write(path)
        archive.writestr("SHA256SUMS", "".join(map(_checksum_line, files)))
    print(f"{ARCHIVE}: {len(files)} files. Unpack it and run `sha256sum -c SHA256SUMS`.")


def _checksum_line(path: Path) -> str:
    return f"{file_sha256(path)}  {path.as_posix()}\n"


if __name__ == "__main__":
    with one_line_errors("deposit"):
        deposit()
