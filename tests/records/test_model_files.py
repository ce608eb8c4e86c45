import json
import shutil
import subprocess
import sys

import pytest

from sae_audit.errors import InputError
from sae_audit.records.model_files import ModelAbsentError, hub_id, locate_model
from tests.mock_hub import COMMIT, mock_repository


def write_model(folder):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"n_positions": 77}))
    for name in ("model.safetensors", "tokenizer.json", "chat_template.jinja"):
        (folder / name).write_text(name)
    return folder


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gpt2-small", "openai-community/gpt2"),
        ("pythia-70m-deduped", "EleutherAI/pythia-70m-deduped"),
        ("gemma-2-2b", "google/gemma-2-2b"),
        ("someone/else", "someone/else"),
    ],
)
def test_a_short_name_resolves_to_its_hub_id(name, expected):
    assert hub_id(name) == expected


def test_a_cached_model_is_found_offline_with_its_commit(tmp_path, monkeypatch):
    folder = write_model(mock_repository(tmp_path, monkeypatch, "openai-community/gpt2"))
    files = locate_model("gpt2-small")
    assert (files.folder, files.revision, files.context_length) == (folder, COMMIT, 77)
    assert locate_model("gpt2", COMMIT, download=False) == files
    for download in (False, True):
        with pytest.raises(ModelAbsentError, match="someone/else"):
            locate_model("someone/else", download=download)


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("model.safetensors", [True, False]),
        ("config.json", [True, False]),
        ("tokenizer.json", [False, True]),
        ("chat_template.jinja", [False, True]),
        ("README.md", [False, False]),
    ],
)
def test_each_fingerprint_follows_its_own_files_wherever_they_are(tmp_path, file, changed):
    before = locate_model(write_model(tmp_path / "before"))
    after = locate_model(shutil.copytree(before.folder, tmp_path / "after"))
    (after.folder / file).write_text("{}")
    assert [
        before.weights_sha256() != after.weights_sha256(),
        before.tokenizer_sha256() != after.tokenizer_sha256(),
    ] == changed


def test_pickled_weights_are_refused(tmp_path):
    (write_model(tmp_path) / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(ModelAbsentError, match="pickled"):
        locate_model(tmp_path)


def test_names_resolve_without_importing_torch():
    script = (
        "import sys; from sae_audit.records.model_files import hub_id; hub_id('gpt2-small');"
        "from sae_audit.dictionaries.directory import look_up;"
        "look_up('gpt2-small-res-jb:blocks.0.hook_resid_pre'); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("name", ["config.json", "model.safetensors.index.json"])
def test_a_file_that_was_cut_short_is_named(tmp_path, name):
    (write_model(tmp_path) / name).write_text('{"n_pos')
    with pytest.raises(InputError, match=f"{name}: not a JSON object"):
        _ = locate_model(tmp_path).context_length


def test_a_shard_under_any_name_is_part_of_the_weights(tmp_path):
    (write_model(tmp_path) / "model.safetensors").unlink()
    index = {"weight_map": {"embed": "part[1].safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    hashes = set()
    for content in ("before", "after"):
        (tmp_path / "part[1].safetensors").write_text(content)
        hashes.add(locate_model(tmp_path).weights_sha256())
    assert len(hashes) == 2
