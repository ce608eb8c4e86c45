"""A whole cases file, checked across its rows, split, and put in an order of its own."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sae_audit.errors import InputError
from sae_audit.records.case_row import COLUMNS, CaseRow, parse_case
from sae_audit.records.cases import CONTROL, Cases
from sae_audit.records.digest import digest
from sae_audit.records.splits import join_groups, seeded_split
from sae_audit.records.spool import Spool
from sae_audit.records.table import Row, make_row, read_rows
from sae_audit.records.text import read_lines

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_CASES = 1_000_000
MOST_BYTES = 2_000_000_000


class CaseSet(NamedTuple):
    cases: Cases
    """Their `lengths` are zero until a tokenizer has counted them."""
    sha256: str
    """Of what the rows mean, so that saving the file another way does not change it."""
    contrast_sha256: str
    """Of the pairs of target and foil."""
    notes: tuple[str, ...] = ()
    """What is allowed, but is more often a slip."""


def read_cases(path: Path, seed: int) -> CaseSet:
    return collect_cases(read_rows(read_lines(path, MOST_BYTES), str(path)), str(path), seed)


def frame_cases(frame: "DataFrame", seed: int) -> CaseSet:
    filled = frame.astype(object).where(frame.notna(), None)
    rows = (
        make_row(f"cases, index {index}", zip(frame.columns, cells, strict=True))
        for index, *cells in filled.itertuples(name=None)
    )
    return collect_cases((row for row in rows if row.cells), "cases", seed)


def collect_cases(table: Iterable[Row], name: str, seed: int) -> CaseSet:
    ignored: list[str] = []
    parsed, spool = map(parse_case, _spelt_right(islice(table, MOST_CASES + 1), ignored)), Spool()
    rows = [row._replace(prompt=spool.keep(row.prompt)) for row in parsed]
    if len(rows) > MOST_CASES:
        raise InputError(f"{name}: more than the limit of {MOST_CASES:,} cases; audit a sample")
    if not rows:
        raise InputError(f"{name}: there are no cases under the header; add some")
    main = [row for row in rows if row.kind != CONTROL]
    _all_or_none(rows, "id", lambda row: bool(row.id))
    _all_or_none(main, "split", lambda row: bool(row.split))
    # Otherwise one class could be read at a word and the other at its last token.
    _all_or_none(main, "focus", lambda row: bool(row.prompt.focus))
    _all_or_none(main, "verifier", lambda row: row.verifier is not None)
    scored = any(row.prompt.target for row in main)
    _all_or_none(rows if scored else main, "target", lambda row: bool(row.prompt.target))
    _refuse_swapped_contrast(main)

    texts = [digest([row.prompt.text, row.prompt.messages]) for row in rows]
    _refuse_conflicts(rows, texts)
    contents = [
        digest([text, row.prompt.focus, *row[2:]]) for row, text in zip(rows, texts, strict=True)
    ]
    ids = [row.id or str(number) for number, row in enumerate(rows, 1)]
    contrasts = [(row.prompt.target, row.prompt.foil) for row in rows]

    # The order comes from the content, so that no sample or resample depends on the file's order.
    order = sorted(
        range(len(rows)),
        key=lambda i: (texts[i], rows[i].prompt.focus or "", rows[i].kind, str(contrasts[i])),
    )
    ordered = [rows[i] for i in order]
    labels = np.array([row.label for row in ordered])
    kinds = np.array([row.kind for row in ordered], object)
    ordered_texts = [texts[i] for i in order]
    groups = join_groups(ordered_texts, [row.group for row in ordered])
    if main and main[0].split:
        confirm = np.array([row.split != "discover" for row in ordered])
    else:
        confirm = seeded_split(ordered_texts, groups, labels, kinds == CONTROL, seed)
    verified = bool(main) and main[0].verifier is not None
    cases = Cases(
        ids=np.array(ids, object)[order],
        inputs=np.fromiter((row.prompt for row in ordered), object),
        labels=labels,
        groups=groups,
        confirm=confirm,
        kinds=kinds,
        templates=np.array([row.template for row in ordered], object),
        lengths=np.zeros(len(rows), int),
        has_metric=scored,
        verifier=np.array([row.verifier or 0.0 for row in ordered]) if verified else None,
    )
    _require_both_classes(cases[~cases.control], name)
    # The distinct pairs are the metric, and which row has which belongs to the cases. So a new row
    # changes the cases alone, and a reworded target the metric alone.
    # Rows with ids of their own may move; the others are named by their place.
    listed = sorted(range(len(rows)), key=lambda i: rows[i].id)
    pairs = {pair: n for n, pair in enumerate(dict.fromkeys(contrasts[i] for i in listed))}
    whole = digest([digest([ids[i], contents[i], pairs[contrasts[i]]]) for i in listed])
    return CaseSet(cases, whole, digest(list(pairs)), tuple(_notes(rows, ignored)))


def _notes(rows: list[CaseRow], ignored: list[str]) -> Iterator[str]:
    if ignored:
        yield f"These columns of the cases were not read: {', '.join(ignored[:10])}."
    if joined := sum(map(_continues_a_word, rows)):
        yield (
            f"In {joined:,} cases the target or foil has no leading space, so it is scored as the "
            "rest of the prompt's last word."
        )


def _continues_a_word(row: CaseRow) -> bool:
    end = (row.prompt.text or "")[-1:]
    starts = (words[0] for words in (row.prompt.target, row.prompt.foil) if words)
    return any((end + start).isascii() and end.isalnum() and start.isalnum() for start in starts)


def _spelt_right(table: Iterable[Row], ignored: list[str]) -> Iterator[Row]:
    """Columns of the user's own are added to `ignored`, but a misspelt one of ours is refused."""
    seen = {"", *COLUMNS}
    for row in table:
        for column in sorted(row.cells.keys() - seen):
            absent = [name for name in COLUMNS if name not in row.cells and name != "id"]
            if near := difflib.get_close_matches(column, absent, 1, 0.75):
                raise InputError(
                    f"{row.where}: the column {column!r} looks like {near[0]!r}; "
                    "spell it so, or give it a name that does not"
                )
            seen.add(column)
            ignored.append(column[:40])
        yield row


def _all_or_none(rows: list[CaseRow], column: str, has: Callable[[CaseRow], bool]) -> None:
    if any(map(has, rows)) and (lacking := next((r for r in rows if not has(r)), None)):
        raise InputError(
            f"{lacking.prompt.where}: no {column}, though other rows have one; fill it in"
        )


def _refuse_swapped_contrast(rows: list[CaseRow]) -> None:
    """With each row's right answer as its target, the gap between the classes would vanish."""
    pairs = {(row.prompt.target, row.prompt.foil) for row in rows if row.label}
    negatives = [row.prompt for row in rows if not row.label]
    if negatives and all(
        (one.foil, one.target) in pairs and (one.target, one.foil) not in pairs for one in negatives
    ):
        raise InputError(
            f"{negatives[0].where}: target and foil change places in the negative rows; "
            "in every row, the target is what the property should promote"
        )


def _refuse_conflicts(rows: list[CaseRow], texts: list[str]) -> None:
    first: dict[tuple[str | None, ...], CaseRow] = {}

    def earlier(row: CaseRow, *key: str | None) -> tuple[CaseRow, str]:
        other = first.setdefault(key, row)
        return other, other.prompt.where.rpartition(", ")[2]

    for row, text in zip(rows, texts, strict=True):
        where = row.prompt.where
        other, there = earlier(row, "id", row.id)
        if row.id and other is not row:
            raise InputError(f"{where}: its id is also that of {there}; make ids unique")
        if row.kind == CONTROL:
            continue
        other, there = earlier(row, "text", text)
        if other.split != row.split:
            raise InputError(
                f"{where}: the same text is in the other split, at {there}; keep it in one"
            )
        other, there = earlier(row, "group", row.group)
        if row.group and other.split != row.split:
            raise InputError(
                f"{where}: its group is in the other split, at {there}; keep a group in one"
            )
        other, there = earlier(row, "case", text, row.prompt.focus)
        if other.label != row.label:
            raise InputError(
                f"{where}: the same text and focus have the other label at {there}; correct one"
            )


def _require_both_classes(cases: Cases, name: str) -> None:
    parts = {
        "there is": np.ones(len(cases), bool),
        "the discover split has": ~cases.confirm,
        "the confirm split has": cases.confirm,
    }
    for part, rows in parts.items():
        for label in (1, 0):
            if not (cases.labels[rows] == label).any():
                raise InputError(
                    f"{name}: {part} no case with label {label}; an audit needs both classes "
                    "in both splits, so add cases in groups of their own"
                )
