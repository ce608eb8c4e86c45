"""`sae-audit absorption`: the first-letter analysis of any dictionary."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from sae_lens import SAE
from transformer_lens.model_bridge import TransformerBridge

from sae_audit.absorption.analysis import Analysis
from sae_audit.absorption.behaviour import screen_contexts
from sae_audit.absorption.task import LETTERS, build_task
from sae_audit.dictionaries.loading import load_dictionary
from sae_audit.dictionaries.pairing import misfit
from sae_audit.errors import InputError
from sae_audit.files import write_text
from sae_audit.records.claim import choose_model
from sae_audit.records.model_files import locate_model
from sae_audit.subjects.loading import load_model
from sae_audit.subjects.transformer import TransformerSubject

_CONTEXTS_KEPT = 8
_HEADLINES = {
    "top_precision": "precision of the main latents' top examples",
    "precision": "precision of the main latents",
    "recall": "recall of the main latents",
    "mean_absorption_fraction": "mean absorption fraction",
    "full_absorption_rate": "full absorption rate",
    "ablation_absorption_rate": "absorption by ablation",
}


@dataclass(frozen=True)
class AbsorptionResult:
    summary: dict[str, Any]
    """`premises`, `means` over the letters that count, and the `settings` used."""
    tables: dict[str, pd.DataFrame]
    """`premises`, `letters`, `leads` and `words`."""

    def __str__(self) -> str:
        premises, means = self.summary["premises"], self.summary["means"]
        lines = [
            _line("the model's accuracy on the task", premises, "accuracy"),
            _line("the probes' F1", premises, "probe_f1"),
            f"{premises['letters_counted']} of {len(LETTERS)} letters have a probe good enough to "
            f"count; short of it: {' '.join(premises['letters_short']) or 'none'}",
        ]
        lines += [_line(title, means, key) for key, title in _HEADLINES.items() if means]
        if premises["accuracy_high"] < 0.5:
            lines.append("The model mostly fails the task, so its ablations say little.")
        return "\n".join(lines)


def absorption(
    sae: str | Path | SAE,
    out: str | Path | None = None,
    *,
    model: str | Path | TransformerBridge | None = None,
    revision: str | None = None,
    site: str | None = None,
    words_a_letter: int | None = None,
    ablated_a_letter: int = 10,
    asked_a_letter: int = 30,
    seed: int = 0,
    device: str = "auto",
) -> AbsorptionResult:
    """The model, its revision and the site default to those that the dictionary names."""
    counts = {"ablated_a_letter": ablated_a_letter, "asked_a_letter": asked_a_letter}
    for key, count in ({"words_a_letter": words_a_letter} | counts).items():
        if count is not None and count < 1:
            raise InputError(f"{key}: {count} is too few; give 1 or more")
    if not 0 <= seed < 2**32:
        raise InputError(f"seed: {seed} is out of range; give one from 0 to 2**32 - 1")
    dictionary = load_dictionary(sae, device)
    if model is None or isinstance(model, str):
        model, revision = choose_model(model, revision, dictionary.settings)
    site, in_memory = site or dictionary.site, not isinstance(model, str | Path)
    if model is None or site is None:
        raise InputError("sae: its metadata names no model or no site; give model and site")
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)  # fails now, rather than after the work
    if isinstance(model, str | Path):
        model = load_model(
            locate_model(model, revision), device=device, processing=dictionary.processing
        )
    subject = TransformerSubject(model, site, prepend_bos=dictionary.prepend_bos)
    if refusal := misfit(subject, dictionary, in_memory=in_memory):
        raise InputError(": ".join(refusal))
    task = build_task(subject, seed=seed, words_a_letter=words_a_letter)
    with Console(stderr=True).status(f"Probing {len(task.words):,} words, and ablating the holes"):
        task, _ = screen_contexts(subject, task, _CONTEXTS_KEPT, seed)
        analysis = Analysis(subject, task, seed)
        found = analysis.measure(dictionary, ablated_a_letter)
        by_letter, premises = analysis.premises(asked_a_letter)

    words = found.words.drop(columns=["label", "group"])
    words.insert(0, "letter", [LETTERS[label] for label in found.words.label])
    words.insert(0, "word", [task.words[word] for word in words.index])
    tables = {"premises": by_letter, "letters": analysis.letters(found), "words": words}
    settings = counts | {"words_a_letter": words_a_letter, "seed": seed, "engine": subject.engine}
    result = AbsorptionResult(
        {"premises": premises, "means": analysis.means(found), "settings": settings},
        tables | {"leads": analysis.leads(found)},
    )
    if out is not None:
        write_results(Path(out), result.summary, result.tables)
    return result


def write_results(folder: Path, summary: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    rounded = json.loads(json.dumps(summary), parse_float=lambda text: round(float(text), 4))
    write_text(folder / "summary.json", json.dumps(rounded, indent=2) + "\n")
    for name, table in tables.items():
        write_text(folder / f"{name}.csv", table.round(4).to_csv(index=False, lineterminator="\n"))


def _line(title: str, values: dict[str, float], key: str) -> str:
    return f"{values[key]:.2f} [{values[f'{key}_low']:.2f}, {values[f'{key}_high']:.2f}]  {title}"
