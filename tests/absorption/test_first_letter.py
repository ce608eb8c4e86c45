import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sae_lens import TopKSAE, TopKSAEConfig
from sae_lens.saes.sae import SAEMetadata

from sae_audit.absorption.behaviour import Behaviour, screen_contexts
from sae_audit.absorption.command import absorption
from sae_audit.absorption.task import LETTERS, build_task, read_words
from sae_audit.errors import InputError
from sae_audit.subjects.loading import load_model
from sae_audit.subjects.transformer import TransformerSubject
from tests.mock_hub import mock_repository
from tests.tiny_models import WIDTH, prompts, save_tiny_speller

SITE = "blocks.1.hook_mlp_out"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny_speller(tmp_path_factory.mktemp("speller"))


@pytest.fixture(scope="module")
def subject(folder):
    return TransformerSubject(load_model(folder, device="cpu"), SITE)


@pytest.fixture(scope="module")
def task(subject):
    return build_task(subject, contexts=3)


def test_each_word_is_read_at_its_own_token_of_the_prompt_as_the_tokenizer_splits_it(subject, task):
    words = range(0, len(task.words), 17)
    inputs = prompts(*({"text": task.text(i), "focus": task.words[i]} for i in words))
    expected = next(subject.read(inputs)).values
    np.testing.assert_allclose(read_words(subject, task)[words], expected, atol=1e-4)
    for i, prompt in zip(words, inputs, strict=True):
        assert subject.tokeniser.case(prompt).ids.tolist() == task.cases[i].ids.tolist()


def test_no_word_is_its_own_example_and_no_stem_is_in_two_splits(task):
    stems = np.array([word.strip().lower() for word in task.words])
    shown = {line.split()[0].lower() for text in task.contexts for line in text.strip().split("\n")}
    assert len(set(stems)) < len(stems)
    assert not shown & set(stems)
    assert sum(len(set(stems[split])) for split in task.splits) == len(set(stems))
    assert all(len(set(task.letters[split])) == 26 for split in task.splits)


def test_drops_and_answers_equal_those_of_plain_hooks(subject, task):
    model, words = subject.model, np.array([300, 5])
    deltas = np.random.default_rng(0).normal(size=(3, WIDTH)).astype(np.float32)

    def logits(word, delta):
        def add(x, hook):
            x[0, task.cases[word].rows] += torch.tensor(delta)
            return x

        tokens = torch.tensor(task.cases[word].ids[None])
        return model.run_with_hooks(tokens, fwd_hooks=[(SITE, add)])[0, -1].numpy()

    def margin(word, delta):
        letters, right = logits(word, delta)[task.answers], task.letters[word]
        return letters[right] - np.delete(letters, right).mean()

    behaviour = Behaviour(subject, task)
    expected = [[margin(w, 0 * delta) - margin(w, delta) for delta in deltas] for w in words]
    np.testing.assert_allclose(behaviour.drops(words, lambda _: deltas), expected, atol=1e-4)
    answers = task.answers.copy()
    answers[task.letters[300]] = logits(300, 0 * deltas[0]).argmax()
    rigged = Behaviour(subject, replace(task, answers=answers))
    assert rigged.correct(words).tolist() == [True, False]


def test_contexts_are_screened_on_training_words_alone(subject, task, monkeypatch):
    training = {task.word_ids[word] for word in task.splits.train}

    def correct(self, words):
        assert set(self.task.word_ids) <= training
        return self.task.context_of[words] == 1

    monkeypatch.setattr(Behaviour, "correct", correct)
    screened, accuracy = screen_contexts(subject, task, keep=1)
    assert accuracy.tolist() == [0, 1, 0]
    assert screened.text(7).startswith(task.contexts[1])
    assert screened.cases[7].ids[: screened.cases[7].rows[0]].tolist() == task.context_ids[1]


def dictionary(folder, width=WIDTH, **more):
    torch.manual_seed(0)
    metadata = SAEMetadata(model_name=str(folder), hook_name=SITE, **more)
    return TopKSAE(TopKSAEConfig(d_in=width, d_sae=64, k=4, metadata=metadata))


def test_the_command_reads_the_dictionarys_site_and_reports_letters_that_fall_short(
    folder, tmp_path
):
    result = absorption(dictionary(folder), tmp_path, ablated_a_letter=2, asked_a_letter=2)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["premises"]["site"] == SITE
    assert len(summary["premises"]["letters_short"]) > 20  # a random model does not spell
    assert "mostly fails the task" in str(result)
    letters = pd.read_csv(tmp_path / "letters.csv")
    assert letters.letter.tolist() == list(LETTERS)
    for name in ("probe_f1", "precision", "recall", "ablation_absorption_rate"):
        assert letters[name].between(letters[f"{name}_low"], letters[f"{name}_high"]).all()


def test_what_cannot_be_measured_is_refused(folder, subject):
    with pytest.raises(InputError, match="takes 8 dimensions"):
        absorption(dictionary(folder, width=8), model=subject.model)
    with pytest.raises(InputError, match=f"site: the dictionary reads {SITE}"):
        absorption(dictionary(folder), model=subject.model, site="blocks.2.hook_mlp_out")
    centred = load_model(folder, processing={"center_writing_weights": True})
    with pytest.raises(InputError, match=r"model: .*differ in center_writing_weights"):
        absorption(dictionary(folder), model=centred)
    with pytest.raises(InputError, match="fewer than 5"):
        build_task(subject, words_a_letter=3)
    with pytest.raises(InputError, match="context"):
        build_task(subject, examples=30)


def test_the_model_is_read_at_the_revision_that_the_dictionary_records(
    folder, tmp_path, monkeypatch
):
    empty_main = mock_repository(tmp_path, monkeypatch, "lab/model")
    earlier = shutil.copytree(folder, empty_main.with_name("e" * 40))
    sae = dictionary("lab/model", model_revision=earlier.name)
    assert absorption(sae, ablated_a_letter=1, asked_a_letter=1).summary["premises"]["site"] == SITE
