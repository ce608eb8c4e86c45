import copy

import pytest
from transformers import LlamaTokenizer

from sae_audit.errors import InputError
from sae_audit.records.prompt import Message, Prompt
from sae_audit.subjects.tokens import Tokeniser
from tests.tiny_models import CONTEXT, tiny_tokenizer

CHAT = (Message("user", "Mary said no"), Message("assistant", " John said yes "))


def read(options=(), **fields):
    """The whole prompt and the part that is read, as text."""
    tokeniser = Tokeniser(tiny_tokenizer(), CONTEXT, **{"positions": "every", **dict(options)})
    case = tokeniser.case(Prompt("cases.csv, row 7", **fields))
    return tuple(tiny_tokenizer().decode(ids) for ids in (case.ids, case.ids[case.rows]))


def test_the_focus_is_the_last_occurrence_and_last_means_its_last_token():
    fields = {"text": "the cat sat, the cat sat on", "focus": "the cat"}
    assert read(**fields)[1] == " the cat"
    assert read({"positions": "last"}, **fields)[1] == " cat"


def test_special_tokens_are_masked_by_id_wherever_they_stand():
    assert read(text="The cat<s> sat<turn>") == ("<s>The cat<s> sat<turn>", "The cat sat")


def test_there_is_one_bos_or_none():
    assert read(text="<s>The cat")[0] == read(text="The cat")[0] == "<s>The cat"
    assert read({"prepend_bos": False}, text="The cat") == ("The cat", "The cat")


def test_a_chat_has_one_bos_and_is_read_at_its_last_assistant_turn():
    whole, focus = read(messages=CHAT)
    assert whole == "<s><turn>user\nMary said no<end>\n<turn>assistant\nJohn said yes"
    assert focus == "John said yes"


def test_a_focus_in_a_chat_is_never_found_in_the_template():
    tokeniser = Tokeniser(tiny_tokenizer(), CONTEXT)
    case = tokeniser.case(Prompt("", messages=(Message("user", "assistant"),), focus="assistant"))
    assert tiny_tokenizer().decode(case.ids[case.rows[0] + 1 :]) == "<end>\n<turn>assistant\n"


def test_a_system_prompt_comes_first_and_is_not_read():
    system = {"system_prompt": "no"}
    assert read(system, text="The cat") == ("<s>no\n\nThe cat", "The cat")
    assert read(system, messages=CHAT)[0].startswith("<s><turn>system\nno<end>\n<turn>user")


def test_a_leading_space_in_a_target_makes_another_token():
    prompt = Prompt("", "Mary said,", target=" the", foil="the")
    case = Tokeniser(tiny_tokenizer(), CONTEXT).case(prompt)
    assert [tiny_tokenizer().decode(ids) for ids in (case.target, case.foil)] == [" the", "the"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": " cat" * CONTEXT}, "65 tokens, beyond"),
        ({"text": " cat" * 62, "target": " cat cat cat", "foil": " he"}, "with its continuation"),
        ({"text": "cat" * 10**7}, "characters, beyond"),
        ({"text": "The cats", "focus": "cat"}, "whole words"),
        ({"messages": CHAT, "focus": "user"}, "whole words"),
        ({"text": "<end>"}, "special"),
        ({"text": ""}, "special"),
        ({"text": "The", "target": " cat", "foil": " cat"}, "same tokens"),
        ({"text": "The", "foil": " cat"}, "no target"),
        ({"messages": (CHAT[0], Message("assistant", " "))}, "empty"),
    ],
)
def test_an_unusable_prompt_is_refused_by_its_row(fields, cause):
    with pytest.raises(InputError, match=f"cases.csv, row 7: .*{cause}"):
        read(**fields)


def test_a_chat_needs_a_template():
    tokenizer = copy.deepcopy(tiny_tokenizer())
    tokenizer.chat_template = None
    with pytest.raises(InputError, match="no chat template"):
        Tokeniser(tokenizer, CONTEXT).case(Prompt("row 1", messages=CHAT))


def test_a_template_that_asks_for_the_date_always_gets_the_same_one():
    tokenizer = copy.deepcopy(tiny_tokenizer())
    tokenizer.chat_template = "{{ strftime_now('%Y-%m-%d') }}" + tokenizer.chat_template
    tokens = Tokeniser(tokenizer, CONTEXT).tokens(Prompt("", messages=CHAT))
    assert tokens.text.startswith("2024-07-26")
    tokenizer.chat_template += "{{ strftime_now(layout) }}"
    with pytest.raises(InputError, match="today's date"):
        Tokeniser(tokenizer, CONTEXT).tokens(Prompt("", messages=CHAT))


def test_a_target_never_gains_a_space_from_sentencepiece():
    pieces = ["<unk>", "<s>", "</s>", "▁", "u", "n", "d", "o", "▁u", "▁un", "do", "▁do", "▁undo"]
    merges = [("▁", "u"), ("▁u", "n"), ("d", "o"), ("▁", "do"), ("▁un", "do")]
    tokenizer = LlamaTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}, merges=merges)
    tokeniser = Tokeniser(tokenizer, CONTEXT)
    assert tokeniser.case(Prompt("", "un", target=" do")).target == (pieces.index("▁do"),)
    assert tokeniser.case(Prompt("", "do", target="do")).target == (pieces.index("do"),)
    for text in ("un", "un "):
        with pytest.raises(InputError, match=r"row 7: the target .*move the boundary"):
            tokeniser.case(Prompt("row 7", text, target="do"))


def test_a_byte_level_target_may_begin_inside_a_token():
    case = Tokeniser(tiny_tokenizer(), CONTEXT).case(Prompt("", "The ca", target="t"))
    assert tiny_tokenizer().decode([*case.ids, *case.target]) == "<s>The cat"
