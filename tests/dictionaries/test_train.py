from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from sae_lens import SAE
from scipy.sparse import csr_array

from sae_audit.dictionaries import train as training
from sae_audit.dictionaries.collection import CollectionSettings, collect, contexts
from sae_audit.dictionaries.corpus import gather_documents
from sae_audit.dictionaries.protocol import Code
from sae_audit.dictionaries.quality import measure_quality, read_held_out
from sae_audit.errors import InputError
from sae_audit.records.model_files import locate_model
from sae_audit.subjects import transformer
from sae_audit.subjects.capture import capture
from sae_audit.subjects.loading import load_model
from tests.tiny_corpus import save_tiny_corpus
from tests.tiny_models import save_tiny_model

SITE = "blocks.1.hook_resid_post"
SMALL = {"width": 64, "k": 8, "samples": 20_000, "batch_size": 128, "context_size": 32}
READING = CollectionSettings(site=SITE, tokens=1000, context_size=32, shard_size=300)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model"), "gpt_neox")


@pytest.fixture(scope="module")
def model(folder):
    return load_model(folder, device="cpu")


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return save_tiny_corpus(tmp_path_factory.mktemp("text") / "corpus.txt")


def test_text_becomes_dictionaries_that_say_where_they_came_from(folder, text, tmp_path):
    trained = training.train(folder, SITE, text, tmp_path, seeds=[0, 3], **SMALL)
    assert sorted(tmp_path.iterdir()) == list(trained) == [tmp_path / "seed0", tmp_path / "seed3"]
    about = SAE.load_from_disk(tmp_path / "seed3").cfg.metadata
    assert (about.hook_name, about.prepend_bos, about.context_size) == (SITE, True, 32)
    assert about.model_weights_sha256 == locate_model(folder).weights_sha256()
    assert all(q.variance_explained > 0.6 and 7 < q.l0 <= 8.001 for q in trained.values())


def test_the_packed_engine_is_checked_once(folder, text, tmp_path, monkeypatch):
    check = Mock(wraps=transformer.checked_packed_engine)
    monkeypatch.setattr(transformer, "checked_packed_engine", check)
    training.train(folder, SITE, text, tmp_path, **SMALL | {"samples": 256})
    assert check.call_count == 1


def test_a_rerun_after_a_kill_reads_no_activations_again(folder, text, tmp_path, monkeypatch):
    def kill(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(training, "fit", kill)
        with pytest.raises(KeyboardInterrupt):
            training.train(folder, SITE, text, tmp_path, **SMALL)
    assert not list(tmp_path.glob("seed*"))
    monkeypatch.setattr(training, "collect", lambda *arguments: pytest.fail("read again"))
    assert list(training.train(folder, SITE, text, tmp_path, **SMALL)) == [tmp_path / "seed0"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 64}, "less than the width"),
        ({"width": 0}, "^width"),
        ({"seeds": [-1]}, "^seeds"),
        ({"seeds": [1]}, "seed1 exists"),
        ({"context_size": 65}, "at most 64 tokens"),
    ],
)
def test_bad_settings_are_refused_and_nothing_is_lost(change, message, folder, text, tmp_path):
    (tmp_path / "seed1").mkdir()
    with pytest.raises(InputError, match=message):
        training.train(folder, SITE, text, tmp_path, **SMALL | change)
    assert list(tmp_path.iterdir()) == [tmp_path / "seed1"]


def test_stored_rows_leave_out_every_bos_and_every_outlier(model, folder, text, tmp_path):
    documents = gather_documents(text, 10**6)
    reading = READING.model_copy(update={"outlier_factor": 1.1})
    shards = collect(model, locate_model(folder), documents, reading, "text", tmp_path / "a")
    tokens = next(contexts(model, documents, 32))
    assert (tokens[:, 0] == 0).all()
    assert (tokens[:, 1:] == 0).any()
    values = capture(model, SITE, tokens)[tokens != 0]
    ordinary = values[values.norm(dim=1) <= shards.origin["outlier_norm"]]
    assert len(ordinary) < len(values)
    stored = torch.cat([shards.read(shard) for shard in shards.shards])
    torch.testing.assert_close(stored, ordinary[:1000].bfloat16())


class Shrinking:
    def __init__(self, factor):
        self.factor = factor

    def encode(self, values):
        latents = csr_array(np.tile([1.0, 0, 1, 0], (len(values), 1)))
        return Code(latents, np.ones(len(values)), values * self.factor)


def test_a_perfect_copy_recovers_all_of_the_loss_and_zeros_none(model, text):
    held_out = read_held_out(model, gather_documents(text, 5000), READING, 512)
    perfect, zeros = (measure_quality(model, Shrinking(f), held_out, 512) for f in (1, 0))
    assert (perfect.loss_recovered, perfect.variance_explained) == (1, 1)
    assert (perfect.l0, perfect.dead_share) == (2, 0.5)
    assert zeros.loss_recovered == pytest.approx(0, abs=1e-4)
    assert zeros.variance_explained < 0

    fewer = replace(held_out, ordinary=held_out.text & (np.arange(512) % 2 == 0), baselines={})
    partial = measure_quality(model, Shrinking(0), fewer, 512)
    assert partial.variance_explained_with_outliers == zeros.variance_explained
    assert partial.variance_explained != zeros.variance_explained
