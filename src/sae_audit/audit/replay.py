"""Does a receipt come out the same when it is computed again?"""

from collections.abc import Iterator
from typing import Any

from sae_audit.promotion.issue import Judgement
from sae_audit.records.expiry import FINGERPRINTED_APART
from sae_audit.records.receipt import Receipt

TOLERANCE = 0.02
"""Of the larger of 1 and the figure's size. What is measured in Y may differ by noise too."""
_FREE_OF_Y = ("tests.detector.", "tests.direction.", "tests.coverage.", "tests.warning_value.")
# Rounding alone can reorder these, or move a case between them.
_UNSTEADY: Any = {
    "detector": {"histogram"},
    "perturbation": {"cases"},
    "necessity": {"noise_floor", "not_lowered"},
    "specificity": {"ablation": {"movers"}, "insertion": {"movers"}},
}
_LISTS_OF_CASES = {"tests.detector.missed", "tests.detector.false_alarms"}
# A dictionary may be named by another path, and the same weights may be in a later commit.
# Its settings hold the defaults and the version of whichever sae-lens is installed.
_NAMES_IN_TESTS = {"stability": {"matches": {"__all__": {"dictionary"}}}}
_NAMES_IN_SCOPE: Any = {
    "model": {"revision"},
    "dictionary": {"name", "settings"},
    "alternatives": {"__all__": {"name", "settings"}},
}


def disagreements(stored: Receipt, replayed: Receipt) -> list[str]:
    found = [*_conclusions(stored, replayed), *_figures(stored, replayed)] or [*_unearned(stored)]
    was, now = (receipt.software.get("sae-audit") for receipt in (stored, replayed))
    if found and was != now:
        found.insert(0, f"sae-audit was {was}, and is now {now}; run the audit again")
    return found


def _conclusions(stored: Receipt, replayed: Receipt) -> Iterator[str]:
    """These must be equal."""

    def of(receipt: Receipt) -> dict[str, object]:
        parts: dict[str, object] = {
            "permitted_claim": receipt.permitted_claim,
            "monitor.outcome": receipt.monitor and receipt.monitor.outcome,
            "notes": receipt.notes,
        }
        parts |= {f"claims.{name}.status": one for name, one in receipt.claims.statuses().items()}
        for name, part in (
            ("claim", receipt.claim.model_dump(exclude=FINGERPRINTED_APART)),
            ("scope", receipt.scope.model_dump(exclude=_NAMES_IN_SCOPE)),
        ):
            parts |= {f"{name}.{key}": value for key, value in part.items()}
        return parts

    was, now = of(stored), of(replayed)
    return (_line(key, was[key], now[key]) for key in was if was[key] != now[key])


def _figures(stored: Receipt, replayed: Receipt) -> Iterator[str]:
    # Each run has its rounding. The stored receipt's word for its own is not taken.
    noise = 2 * replayed.tests.necessity.noise_floor if replayed.tests.necessity else 0
    counts = replayed.scope.cases.counts
    borderline = TOLERANCE * min(counts["confirm_positives"], counts["confirm_negatives"])

    def compare(key: str, was: Any, now: Any) -> Iterator[str]:
        if key in _LISTS_OF_CASES:
            if len(apart := set(was) ^ set(now)) > borderline:
                yield f"{key} differs in {len(apart)} cases"
        elif isinstance(was, list | tuple) and isinstance(now, list | tuple):
            yield from compare(key, dict(enumerate(was)), dict(enumerate(now)))
        elif isinstance(was, dict) and isinstance(now, dict):
            for part in was | now:
                yield from compare(f"{key}.{part}", was.get(part), now.get(part))
        elif isinstance(was, float) and isinstance(now, float):
            room = TOLERANCE * max(1, abs(now)) + (0 if key.startswith(_FREE_OF_Y) else noise)
            if abs(was - now) > room:
                yield _line(key, was, now)
        elif was != now:
            yield _line(key, was, now)

    left_out = _UNSTEADY | _NAMES_IN_TESTS
    return compare("tests", *(r.tests.model_dump(exclude=left_out) for r in (stored, replayed)))


def _unearned(stored: Receipt) -> Iterator[str]:
    """Reasons quote figures, which may drift, so they are held to the receipt's own."""
    for name, value in Judgement.of(stored.tests, stored.claim.thresholds)._asdict().items():
        if getattr(stored, name) != value:
            yield f"{name} is not what the rule makes of the receipt's figures"


def _line(key: str, was: object, now: object) -> str:
    return f"{key} was {was!s:.200}, and is now {now!s:.200}"
