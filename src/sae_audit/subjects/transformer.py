"""A TransformerLens language model, read and edited at one site."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from transformer_lens.model_bridge import TransformerBridge

from sae_audit.arrays import Ints
from sae_audit.errors import InputError
from sae_audit.records.prompt import Prompt
from sae_audit.subjects.capture import capture, hook_point
from sae_audit.subjects.engines.choice import checked_packed_engine
from sae_audit.subjects.engines.hooked import HookedEngine
from sae_audit.subjects.engines.packed import PackedEngine
from sae_audit.subjects.engines.protocol import Case, Engine, batches
from sae_audit.subjects.perturbation import perturbed
from sae_audit.subjects.protocol import Inputs, States, TokenStates
from sae_audit.subjects.sites import parse_site
from sae_audit.subjects.tokens import Positions, Tokeniser
from sae_audit.subjects.transformer_trial import TransformerTrial, join_states

_ROWS_A_BATCH = 4096
_TOKENS_A_ROW = 16  # a token that is not read costs time, but hardly any memory


class TransformerSubject:
    """Takes arrays of `Prompt`. The model is never changed, and keeps no hook between calls.

    `memory_budget` is in bytes, beyond the weights: half for a forward pass, and half for the
    prefixes that a trial keeps between edits. One prompt is never split to meet it.
    """

    def __init__(
        self,
        model: TransformerBridge,
        site: str,
        *,
        positions: Positions = "last",
        prepend_bos: bool | None = True,
        system_prompt: str | None = None,
        memory_budget: int | None = None,
    ) -> None:
        if not isinstance(model, TransformerBridge) or model.tokenizer is None:
            raise InputError(
                "model: this is not a TransformerBridge with a tokenizer; "
                "make one with TransformerBridge.boot_transformers"
            )
        hook_point(model, site)
        self.model, self.site = model, site
        self.tokeniser = Tokeniser(
            model.tokenizer, model.cfg.n_ctx, positions, prepend_bos, system_prompt
        )
        self.hooked = HookedEngine(model, site, memory_budget or _default_budget(model))
        self._left_packed = False

    @cached_property
    def dimension(self) -> int:
        # Two lengths, since an attention pattern has no fixed width.
        shapes = [capture(self.model, self.site, torch.zeros(1, n)).shape[1:] for n in (2, 3)]
        if [length for length, _ in shapes] != [2, 3] or shapes[0][1] != shapes[1][1]:
            raise InputError(
                f"site: {self.site!r} is not one vector for each token; "
                "name a residual, MLP or attention output"
            )
        return shapes[0][1]

    @property
    def engine(self) -> str:
        """ "packed", "hooks", or both where some prompts outran a sliding window."""
        if self._packed is None:
            return self.hooked.name
        return self._packed.name + (f" and {self.hooked.name}" if self._left_packed else "")

    def check(self, prompts: Iterable[Prompt]) -> Ints:
        """Each prompt's length in tokens. Refuses what cannot be used, and runs no model."""
        return np.array([self.tokeniser.case(prompt).length for prompt in prompts], int)

    def read(self, inputs: Inputs) -> Iterator[States]:
        for cases in batches(map(self.tokeniser.case, inputs), _size, _ROWS_A_BATCH):
            yield join_states(cases, self.engine_for(cases).read(cases))

    def read_tokens(self, inputs: Inputs) -> Iterator[TokenStates]:
        tokenised = map(self.tokeniser.tokens, inputs)
        for batch in batches(tokenised, lambda tokens: len(tokens.ids), _ROWS_A_BATCH):
            cases = [Case(tokens.ids, np.arange(len(tokens.ids))) for tokens in batch]
            for tokens, values in zip(batch, self.engine_for(cases).read(cases), strict=True):
                pieces = self.tokeniser.pieces(tokens)
                yield TokenStates(pieces, values, tokens.in_focus, tokens.special)

    def read_ids(self, tokens: Tensor) -> Tensor:
        """[batch, length] token ids to [batch, length, d], in float32 on the processor."""
        cases = [Case(ids, np.arange(len(ids))) for ids in tokens.numpy()]
        return torch.from_numpy(np.stack(self.engine_for(cases).read(cases)))

    def prepare(self, inputs: Inputs) -> TransformerTrial:
        return TransformerTrial(self, [self.tokeniser.case(prompt) for prompt in inputs])

    def perturb(self, inputs: Inputs, seed: int) -> Inputs:
        rng = np.random.default_rng(seed)
        changed = np.empty(len(inputs), object)
        for i, prompt in enumerate(inputs):
            changed[i] = perturbed(prompt, rng)
            try:
                self.tokeniser.case(changed[i])
            except InputError:  # it already filled the context
                changed[i] = prompt
        return changed

    def engine_for(self, cases: Sequence[Case], site: str | None = None) -> Engine:
        """The fastest engine that is exact for these cases, at this site or at another."""
        site = site or self.site
        packed, parsed = self._packed, parse_site(self.model, site)
        if packed and parsed and all(case.length <= packed.stack.reach for case in cases):
            return PackedEngine(packed.stack, parsed, packed.memory_budget)
        self._left_packed = True
        return HookedEngine(self.model, site, self.hooked.memory_budget)

    @cached_property
    def _packed(self) -> PackedEngine | None:
        return checked_packed_engine(self.hooked)


def _size(case: Case) -> int:
    return len(case.rows) + len(case.ids) // _TOKENS_A_ROW


def _default_budget(model: TransformerBridge) -> int:
    device = torch.device(str(model.cfg.device))
    return torch.cuda.mem_get_info(device)[0] // 2 if device.type == "cuda" else 2**30
