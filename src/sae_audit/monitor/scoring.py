"""A draft's score under a licence, and the reason, if there is one, to review it."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from sae_audit.audit.request import make_request
from sae_audit.audit.rig import open_rig
from sae_audit.audit.shelf import Shelf
from sae_audit.battery.scan import scan
from sae_audit.battery.warning_value import ensemble_scores
from sae_audit.errors import InputError
from sae_audit.monitor.drafts import Draft
from sae_audit.monitor.licence import Licence, expired
from sae_audit.records.case_row import number_in, parse_prompt
from sae_audit.records.prompt import Prompt
from sae_audit.subjects.loading import PROCESSING_STEPS

type Reason = Literal["verifier_high", "latent_raised", "longer_than_audited", "not_scorable"]

_PROMPT_COLUMNS = ("text", "messages", "focus")


class Scored(NamedTuple):
    """The numbers are null where the draft was not scored."""

    reason: Reason | None
    detail: str | None = None
    score: float | None = None
    latent: float | None = None
    verifier: float | None = None


class Scorer:
    def __init__(self, licence: Licence) -> None:
        request = make_request(licence.claim_file)
        self.licence, self.rig = licence, open_rig(request, Shelf())
        loaded = {
            "weights": self.rig.held.weights,
            "tokenizer": self.rig.held.tokenizer,
            "dictionary": self.rig.dictionary_scope.sha256,
        }
        # Loading takes a while, and the files may have been replaced since they were checked.
        audited = licence.receipt.expires_when
        changed = [name for name, found in loaded.items() if found != getattr(audited, name)]
        # Nor may an upgrade of this package, or of sae-lens, read the same files another way.
        was, now = licence.receipt.scope.model, self.rig.model_scope
        if was.prepend_bos != now.prepend_bos:
            changed.append("prepend_bos")
        if {step for step in PROCESSING_STEPS if was.processing.get(step)} != set(now.processing):
            changed.append("processing")
        if changed:
            raise expired(licence.claim_file, changed)
        self._tokeniser = replace(self.rig.subject.tokeniser, context_length=sys.maxsize)
        cases = request.cases().cases
        self._forms = set(map(_form, cases.inputs[~cases.control]))

    def score(self, drafts: Sequence[Draft]) -> list[Scored]:
        admitted = [self._admit(draft) for draft in drafts]
        ready = [one for one in admitted if not isinstance(one, Scored)]
        scored = iter(self._score(ready) if ready else [])
        return [one if isinstance(one, Scored) else next(scored) for one in admitted]

    def _admit(self, draft: Draft) -> tuple[Prompt, float] | Scored:
        """The prompt and its verifier score, or why the receipt says nothing about this draft."""
        row, longest = draft.row, self.licence.receipt.scope.cases.longest
        if draft.problem:
            return Scored("not_scorable", draft.problem)
        try:
            cells = {key: value for key, value in row.cells.items() if key in _PROMPT_COLUMNS}
            prompt, verifier = parse_prompt(row._replace(cells=cells)), number_in(row, "verifier")
            if verifier is None:
                raise InputError(f"{row.where}: no verifier score, which a latent cannot replace")
            if _form(prompt) not in self._forms:
                raise InputError(f"{row.where}: no audited case was {_form(prompt)}")
            length = len(self._tokeniser.tokens(prompt).ids)
        except InputError as error:
            return Scored("not_scorable", str(error))
        if length > longest:
            detail = f"{row.where}: {length:,} tokens, and the longest audited case had {longest:,}"
            return Scored("longer_than_audited", detail, verifier=verifier)
        return prompt, verifier

    def _score(self, ready: Sequence[tuple[Prompt, float]]) -> list[Scored]:
        prompts, verifier = (np.array(column) for column in zip(*ready, strict=True))
        rule, latents = self.licence.rule, self.licence.receipt.scope.latents
        try:
            latent = scan(self.rig.subject, self.rig.dictionary, prompts, latents)[:, 0]
        except InputError as error:  # the model overflowed, on a draft that must now be found
            if len(ready) > 1:
                return [self._score([one])[0] for one in ready]
            return [Scored("not_scorable", str(error), verifier=ready[0][1])]
        scores = ensemble_scores(rule, verifier, latent)
        without_latent = ensemble_scores(rule, verifier, np.zeros_like(latent))
        columns = (x.tolist() for x in (scores, without_latent, latent, verifier))
        return list(map(self._judge, *columns))

    def _judge(self, score: float, without_latent: float, latent: float, verifier: float) -> Scored:
        if not (math.isfinite(score) and math.isfinite(latent)):
            return Scored("not_scorable", "the score is not a finite number", verifier=verifier)
        threshold = self.licence.rule.threshold
        reason: Reason | None = None
        if self.licence.may_alert and score > threshold:
            reason = "verifier_high" if without_latent > threshold else "latent_raised"
        return Scored(reason, None, score, latent, verifier)


def _form(prompt: Prompt) -> str:
    """A latent is read at other tokens in each of these, so a receipt covers only those it saw."""
    kind = "a chat" if prompt.messages else "plain text"
    if prompt.focus:
        return f"{kind} with a focus"
    if prompt.messages and all(turn.role != "assistant" for turn in prompt.messages):
        return "a chat with neither a focus nor an assistant's turn"
    return f"{kind} without a focus"
