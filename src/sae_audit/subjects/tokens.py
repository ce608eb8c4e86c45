"""From a prompt to token ids, and to the positions that its focus covers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from jinja2 import TemplateError

from sae_audit.arrays import Bools, Ints
from sae_audit.errors import InputError
from sae_audit.records.prompt import Message, Prompt, focus_span
from sae_audit.subjects.engines.forest import shared_length
from sae_audit.subjects.engines.protocol import Case

type Positions = Literal["last", "every"]

_MARKER = "\ue000content\ue000"  # private-use characters, which no template writes
_CONTEXT_CHARACTERS = 64
# A template that wrote the real date would change every prompt overnight, and expire no receipt.
_TODAY = datetime(2024, 7, 26)
_DATE_CALL = re.compile(r"""strftime_now\(\s*("[^"]*"|'[^']*')\s*\)""")
# No vocabulary averages this many characters a token, so such a text is refused untokenised.
_MOST_CHARACTERS_A_TOKEN = 200


class Tokens(NamedTuple):
    text: str
    ids: Ints
    stops: Ints
    """Where each token ends in the text; 0 for a BOS that was added."""
    in_focus: Bools
    special: Bools


@dataclass
class Tokeniser:
    tokenizer: Any
    context_length: int
    positions: Positions = "last"
    prepend_bos: bool | None = True
    """Where the tokenizer has no BOS, True puts its EOS there, and None puts nothing."""
    system_prompt: str | None = None

    def case(self, prompt: Prompt) -> Case:
        tokens = self.tokens(prompt)
        target, foil = (self._continuation(prompt, tokens.text, key) for key in ("target", "foil"))
        if len(foil) and not len(target):
            raise InputError(f"{prompt.where}: there is a foil but no target; give both")
        if len(target) and np.array_equal(target, foil):
            raise InputError(f"{prompt.where}: target and foil are the same tokens; change one")
        # Tokens that both begin with cancel in log p(target) - log p(foil).
        common = shared_length(target[:-1], foil[:-1])
        rows = np.flatnonzero(tokens.in_focus)
        case = Case(
            np.concatenate([tokens.ids, target[:common]]),
            rows[-1:] if self.positions == "last" else rows,
            tuple(target[common:].tolist()),
            tuple(foil[common:].tolist()),
        )
        if case.length > self.context_length:
            raise self._too_long(prompt, f"{case.length:,} tokens with its continuation")
        return case

    def tokens(self, prompt: Prompt) -> Tokens:
        text, (start, stop) = self._chat(prompt) if prompt.messages else self._plain(prompt)
        if len(text) > _MOST_CHARACTERS_A_TOKEN * self.context_length:
            raise self._too_long(prompt, f"{len(text):,} characters")
        encoded = self.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        ids, spans, bos = encoded["input_ids"], encoded["offset_mapping"], self.bos
        if bos is not None and ids[:1] != [bos]:
            ids, spans = [bos, *ids], [(0, 0), *spans]
        if len(ids) > self.context_length:
            raise self._too_long(prompt, f"{len(ids):,} tokens")
        starts, stops = np.array(spans, np.int64).reshape(-1, 2).T
        special = np.array([token in self._special_ids for token in ids], bool)
        in_focus = (stops > start) & (starts < stop) & ~special
        if not in_focus.any():
            raise InputError(
                f"{prompt.where}: the focus holds no token but special ones; give it some words"
            )
        return Tokens(text, np.array(ids, np.int64), stops, in_focus, special)

    def pieces(self, tokens: Tokens) -> list[str]:
        """Each token's text. A character that spans several tokens goes to the first of them."""
        cuts = pairwise([0, *np.maximum.accumulate(tokens.stops)])
        pieces = [tokens.text[start:stop] for start, stop in cuts]
        if tokens.special[0] and not pieces[0]:
            pieces[0] = self.tokenizer.convert_ids_to_tokens(int(tokens.ids[0]))
        return pieces

    def _plain(self, prompt: Prompt) -> tuple[str, tuple[int, int]]:
        text, before = prompt.text or "", f"{self.system_prompt}\n\n" if self.system_prompt else ""
        span = focus_span(text, prompt.focus) if prompt.focus else (0, len(text) + 1)
        if span is None:
            raise self._no_focus(prompt)
        return before + text, (len(before) + span[0], len(before) + span[1])

    def _chat(self, prompt: Prompt) -> tuple[str, tuple[int, int]]:
        messages = list(prompt.messages or ())
        if self.system_prompt and messages[0].role == "system":
            messages[0] = Message("system", f"{self.system_prompt}\n\n{messages[0].content}")
        elif self.system_prompt:
            messages.insert(0, Message("system", self.system_prompt))
        text = self._render(prompt, messages)
        for turn, (role, content) in reversed(list(enumerate(messages))):
            content = content.strip()  # as many templates do
            if prompt.focus:
                span = focus_span(content, prompt.focus)
            else:
                span = (0, len(content)) if role == "assistant" else None
            if span is None:
                continue
            # A marker finds the turn, as its words may also occur in the template's own.
            marked = [*messages[:turn], Message(role, _MARKER), *messages[turn + 1 :]]
            place = self._render(prompt, marked).find(_MARKER)
            start = text.find(content, place) if place >= 0 else -1
            if start < 0 or not content:
                raise InputError(
                    f"{prompt.where}: turn {turn + 1} is empty, or the chat template drops or "
                    "rewrites it; name a focus in another turn, or give the case as text"
                )
            return text, (start + span[0], start + span[1])
        if prompt.focus:
            raise self._no_focus(prompt)
        return text, (0, len(text) + 1)

    def _render(self, prompt: Prompt, messages: Sequence[Message]) -> str:
        """Ends inside the assistant's turn, begun or not, so that a target continues it."""
        if not self.tokenizer.chat_template:
            raise InputError(
                f"{prompt.where}: this model has no chat template; "
                "give the case as text, or use the model's instruction-tuned version"
            )
        template, begun = self._template, messages[-1].role == "assistant"
        try:
            return self.tokenizer.apply_chat_template(
                [message._asdict() for message in messages],
                tokenize=False,
                add_generation_prompt=not begun,
                continue_final_message=begun,
                chat_template=template,
                bos_token=self.tokenizer.bos_token if self._has_bos else "",
            )
        except (TemplateError, ValueError) as error:
            reason = str(error).splitlines()[0][:200]
            raise InputError(
                f"{prompt.where}: the chat template refuses these messages ({reason}); "
                "change their roles or order"
            ) from error

    def _continuation(self, prompt: Prompt, text: str, key: str) -> Ints:
        """Tokenised after the prompt's end, since alone it may gain a space that it never had."""
        words: str | None = getattr(prompt, key)
        if not words:
            return np.empty(0, np.int64)
        tail = text[-_CONTEXT_CHARACTERS:]
        before, joined, alone = (
            self.tokenizer.encode(part, add_special_tokens=False, verbose=False)
            for part in (tail, tail + words, words)
        )
        ids = joined[len(before) :] if joined[: len(before)] == before else alone
        unknown = self.tokenizer.unk_token_id
        if not ids or (unknown in ids and self.tokenizer.unk_token not in words):
            raise InputError(f"{prompt.where}: the tokenizer cannot spell the {key}; change it")
        if before + ids != joined and self._decode(before + ids) != self._decode(joined):
            raise InputError(
                f"{prompt.where}: the {key} begins inside a token, and this tokenizer cannot spell "
                f"it from there; move the boundary, so that the {key} begins with a word's space"
            )
        return np.array(ids, np.int64)

    def _decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)

    @cached_property
    def bos(self) -> int | None:
        """The token that every prompt starts with, if any."""
        if not self._has_bos:
            return self.tokenizer.eos_token_id if self.prepend_bos else None
        return None if self.prepend_bos is False else self.tokenizer.bos_token_id

    @cached_property
    def _has_bos(self) -> bool:
        """TransformerLens fills a missing BOS with the EOS, but not in the saved arguments."""
        named = self.tokenizer.init_kwargs.get("bos_token")
        return bool(named) or self.tokenizer.bos_token not in (None, self.tokenizer.eos_token)

    @cached_property
    def _template(self) -> str:
        """With the date written in, since transformers lets no function be passed to a template."""
        template = self.tokenizer.get_chat_template()
        template = _DATE_CALL.sub(lambda call: _TODAY.strftime(call[1]), template)
        if "strftime_now(" in template:
            raise InputError(
                "model: its chat template reads today's date in a way that cannot be fixed; "
                "give the cases as text"
            )
        return template

    @cached_property
    def _special_ids(self) -> frozenset[int]:
        added = self.tokenizer.added_tokens_decoder.items()
        return frozenset([*self.tokenizer.all_special_ids, *(i for i, t in added if t.special)])

    def _too_long(self, prompt: Prompt, size: str) -> InputError:
        return InputError(
            f"{prompt.where}: the prompt has {size}, beyond the model's context of "
            f"{self.context_length:,} tokens; shorten it"
        )

    @staticmethod
    def _no_focus(prompt: Prompt) -> InputError:
        return InputError(
            f"{prompt.where}: the focus {prompt.focus!r} is not in the text as whole words; "
            "copy it from the text"
        )
