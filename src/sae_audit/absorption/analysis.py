"""The whole analysis of one site: the premises once, then any number of dictionaries."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sae_audit.absorption.behaviour import Behaviour
from sae_audit.absorption.measure import Ground, Measurement, measure
from sae_audit.absorption.probes import fit_probes
from sae_audit.absorption.rates import (
    LEADS,
    LEAST_PROBE_F1,
    ablation_rate,
    columns,
    mean_rate,
    probe_f1,
    probe_rates,
    rates,
)
from sae_audit.absorption.task import LETTERS, FirstLetterTask, read_words
from sae_audit.dictionaries.protocol import Dictionary
from sae_audit.subjects.transformer import TransformerSubject


@dataclass
class Analysis:
    subject: TransformerSubject
    task: FirstLetterTask
    seed: int = 0

    @cached_property
    def ground(self) -> Ground:
        task, values = self.task, read_words(self.subject, self.task)
        probes = fit_probes(values, task.letters, task.splits)
        drops = Behaviour(self.subject, task).drops
        return Ground(values, task.letters, task.stems, task.splits, probes, drops)

    @cached_property
    def counted(self) -> list[int]:
        """The letters whose probes are good enough to say what a latent should have found."""
        return np.flatnonzero(probe_f1(self.ground) > LEAST_PROBE_F1).tolist()

    def premises(self, asked_a_letter: int) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The model's accuracy and the probes' scores on test words: by letter, and overall."""
        task = self.task
        test = pd.DataFrame({"label": task.letters, "group": task.stems}).loc[task.splits.test]
        asked = test.sample(frac=1, random_state=self.seed).groupby("label").head(asked_a_letter)
        asked["correct"] = Behaviour(self.subject, task).correct(asked.index.to_numpy())

        def summary(labels: list[int]) -> dict[str, Any]:
            own = asked[asked.label.isin(labels)]
            accuracy = {"accuracy": mean_rate(own.correct, own.label, own.group)}
            counts = {"test_words": int(test.label.isin(labels).sum()), "asked": len(own)}
            return counts | columns(accuracy | probe_rates(self.ground, labels))

        by_letter = [
            {"letter": letter, "counted": label in self.counted} | summary([label])
            for label, letter in enumerate(LETTERS)
        ]
        overall = {
            "model": self.subject.model.cfg.model_name,
            "site": self.subject.site,
            "words": len(task.words),
            "words_dropped": task.dropped,
            "letters_counted": len(self.counted),
            "letters_short": [c for label, c in enumerate(LETTERS) if label not in self.counted],
        }
        return pd.DataFrame(by_letter), overall | summary(list(range(len(LETTERS))))

    def measure(self, dictionary: Dictionary, ablated_a_letter: int) -> Measurement:
        return measure(self.ground, dictionary, ablated_a_letter, self.seed)

    def letters(self, found: Measurement) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "letter": letter,
                "counted": label in self.counted,
                "main_latents": " ".join(map(str, found.main[label])),
            }
            | self._summary(found, [label])
            for label, letter in enumerate(LETTERS)
        )

    def means(self, found: Measurement) -> dict[str, Any]:
        """Over the counted letters; empty if there are none."""
        return self._summary(found, self.counted) if self.counted else {}

    def leads(self, found: Measurement) -> pd.DataFrame:
        """Absorption by ablation across its threshold, over the counted letters."""
        return pd.DataFrame(
            {"lead": lead} | columns({"rate": ablation_rate(found, self.counted, lead)})
            for lead in LEADS
        )

    def _summary(self, found: Measurement, labels: list[int]) -> dict[str, Any]:
        words = found.words[found.words.label.isin(labels)]
        counts = {
            "split_into": float(np.mean([len(found.main[label]) for label in labels])),
            "absorbing_latents": float(np.mean([len(found.absorbers[label]) for label in labels])),
            "true_positives": int(words.probe_fires.sum()),
            "holes": int(words.hole.sum()),
            "ablated": int(words.lead.notna().sum()),
        }
        return counts | columns(rates(self.ground, found, labels))
