import copy
import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

import sae_audit
from sae_audit.audit import shelf
from sae_audit.audit.request import make_request
from sae_audit.audit.rig import open_rig
from sae_audit.errors import InputError
from sae_audit.records.model_files import locate_model
from sae_audit.records.prompt import Message, Prompt
from sae_audit.subjects.loading import load_model
from tests.mock_hub import mock_repository
from tests.tiny_audit import SITE, tiny_cases, tiny_dictionary, write_claim
from tests.tiny_models import WIDTH, prompts, save_tiny_model, tiny_tokenizer

pytestmark = pytest.mark.filterwarnings("ignore:\\sThis SAE has non-empty")
CENTRED = {"center_writing_weights": True}


def rig_for(folder, **keys):
    return open_rig(make_request(folder / "claim.yaml", **keys), shelf.Shelf())


def with_text(row, text):
    cases = tiny_cases()
    cases.loc[row, "text"] = text
    return cases


VERIFIED = {"prevalence": 0.1, "review_load": 0.1}
BEFORE_THE_MODEL = {
    "latents: there is no latent 24; choose from 0 to 23": {"latents": [3, 24]},
    "index 5: the prompt has .* beyond the model's context of 64": {
        "cases": with_text(5, "the " * 70 + "Mary")
    },
    "prevalence: the cases have a verifier": {"cases": tiny_cases().assign(verifier=1)},
    "verifier: it looks reversed": VERIFIED
    | {"cases": tiny_cases().assign(verifier=lambda cases: -cases["label"])},
    "site: the dictionary's metadata names no site": {"sae": tiny_dictionary(hook_name=None)},
    "claim.yaml, sae .in memory.: give a sae-lens SAE": {"sae": (tiny_dictionary(), {})},
    "~nobody-here.csv: No such file": {"cases": "~nobody-here.csv"},
    "absent: no cfg.json": {"alternatives": ["absent"]},
    "cases: give a path or a pandas DataFrame": {"cases": [1]},
}


@pytest.mark.parametrize("message", BEFORE_THE_MODEL)
def test_what_can_be_known_is_refused_before_the_model_loads(audited_once, monkeypatch, message):
    monkeypatch.setattr(shelf, "load_model", lambda *_, **__: pytest.fail("the model was loaded"))
    with pytest.raises(InputError, match=message):
        sae_audit.run(audited_once / "claim.yaml", **BEFORE_THE_MODEL[message])


MISFITS = {
    "sae: the dictionary takes 16 dimensions": {"sae": tiny_dictionary(width=16)},
    "site: the dictionary reads blocks.2": {"site": "blocks.1.hook_resid_post"},
    "alternatives: seed0 is the audited dictionary itself": {"alternatives": ["seed0"]},
    "alternatives: .*memory. is the audited dictionary itself": {
        "alternatives": [tiny_dictionary()]
    },
    "alternatives: .* reads blocks.0.hook_mlp_out": {
        "alternatives": [tiny_dictionary(1, hook_name="blocks.0.hook_mlp_out")]
    },
}


@pytest.mark.parametrize("message", MISFITS)
def test_a_dictionary_that_does_not_fit_is_refused_with_the_reason(audited_once, message):
    with pytest.raises(InputError, match=message):
        sae_audit.run(audited_once / "claim.yaml", **MISFITS[message])


def test_a_model_in_memory_must_have_the_weight_processing_of_its_dictionary(audited_once):
    sae = tiny_dictionary(model_from_pretrained_kwargs={"center_writing_weights": True})
    keys = {"sae": sae, "latents": [0], "model": load_model(audited_once / "model")}
    with pytest.raises(InputError, match=r"model: .*center_writing_weights"):
        sae_audit.peek(audited_once / "claim.yaml", "Mary", **keys)
    keys["model"] = load_model(audited_once / "model", processing={"center_writing_weights": True})
    given, loaded = (
        sae_audit.peek(audited_once / "claim.yaml", "Mary said", **keys | change)
        for change in ({}, {"model": "model"})
    )
    assert given.equals(loaded)
    with pytest.raises(InputError, match="trained on raw weights"):
        sae_audit.peek(audited_once / "claim.yaml", "Mary", **keys | {"sae": tiny_dictionary()})


def test_a_model_in_memory_is_refused_only_for_steps_that_move_the_site(audited_once):
    centred, heads = load_model(audited_once / "model", processing=CENTRED), "blocks.1.attn.hook_z"
    rig_for(audited_once, model=centred, sae=tiny_dictionary(hook_name=heads))
    steps = CENTRED | {"fold_ln": True, "fold_value_biases": True}
    sae = tiny_dictionary(hook_name=heads, model_from_pretrained_kwargs=steps)
    with pytest.raises(InputError, match=r"model: .*differ in fold_value_biases, fold_ln"):
        rig_for(audited_once, model=centred, sae=sae)


def test_alternatives_are_compared_by_the_steps_that_move_the_site(audited_once):
    def run(**options):
        sae = tiny_dictionary(model_from_pretrained_kwargs=options)
        return sae_audit.run(audited_once / "claim.yaml", sae=sae)

    assert run(center_writing_weights=False, device_map="auto").scope.model.processing == {}
    assert run(center_unembed=True).scope.model.processing == {"center_unembed": True}
    with pytest.raises(InputError, match=r"seed1 .*no processing; .*train them so with sae-lens"):
        run(**CENTRED)


def test_an_old_folder_must_name_its_processing_where_that_moves_the_site(audited):
    def write(folder, **more):
        config = {"model_name": "model", "hook_point": SITE, "d_in": WIDTH, "d_sae": 24}
        (audited / folder / "cfg.json").write_text(json.dumps(config | more))

    write("seed1")
    with pytest.raises(InputError, match="alternatives: seed1 is in an old format"):
        sae_audit.run(audited / "claim.yaml")
    write("seed0")
    with pytest.raises(InputError, match=r'sae: .*old format.*"release:id"'):
        rig_for(audited)
    rig_for(audited, model=save_tiny_model(audited / "never centred", "llama"))
    write("seed0", model_from_pretrained_kwargs={"center_writing_weights": False})
    assert rig_for(audited).model_scope.processing == {}
    write("seed0", model_from_pretrained_kwargs=CENTRED)
    assert rig_for(audited).model_scope.processing == CENTRED


CONVERTED = {"prepend_bos": True, "sae_lens_training_version": None}


@pytest.mark.parametrize(
    ("bos", "metadata", "asked", "start"),
    [
        (None, CONVERTED, None, ""),
        (None, {}, None, ""),
        (None, {"prepend_bos": True, "model_class_name": "AutoModelForCausalLM"}, None, ""),
        (None, {"prepend_bos": True}, None, "<end>"),
        (None, CONVERTED, True, "<end>"),
        ("<end>", CONVERTED, None, "<end>"),  # as in GPT-2 and Pythia
        ("<s>", CONVERTED, None, "<s>"),
    ],
)
def test_eos_stands_in_for_bos_only_as_trained_or_asked(audited, bos, metadata, asked, start):
    tokenizer = copy.deepcopy(tiny_tokenizer())
    tokenizer.bos_token = bos
    model = save_tiny_model(audited / "other", "qwen2", tokenizer)
    rig = rig_for(audited, model=model, sae=tiny_dictionary(**metadata), prepend_bos=asked)
    (read,) = rig.subject.read_tokens(prompts("Mary said"))
    assert "".join(read.tokens) == f"{start}Mary said"
    assert rig.model_scope.prepend_bos == bool(start)
    chat = rig.subject.tokeniser.tokens(Prompt("", messages=(Message("user", "no"),)))
    assert tokenizer.decode(chat.ids).startswith(f"{start}<turn>")


@pytest.mark.parametrize("part", ["h.0.mlp.c_proj", "h.3.mlp.c_proj"])
def test_a_model_that_overflows_below_or_above_the_site_is_refused(audited, part):
    weights = load_file(path := audited / "model/model.safetensors")
    weights[f"transformer.{part}.bias"][0] = float("inf")
    save_file(weights, path, {"format": "pt"})
    with pytest.raises(InputError, match="the model overflows"):
        sae_audit.run(audited / "claim.yaml")


def test_a_model_folder_is_never_found_from_the_working_folder(audited, monkeypatch):
    monkeypatch.chdir(audited / "out")
    (audited / "model").rename("model")
    with pytest.raises(InputError, match="not beside the claim"):
        sae_audit.run(audited / "claim.yaml")


def test_the_checkpoint_of_a_dictionary_is_the_default_and_any_other_is_a_transfer(
    audited, monkeypatch
):
    main = mock_repository(audited / "hub", monkeypatch, "lab/model")
    save_tiny_model(main, "gpt2", initializer_range=0.1)
    earlier = shutil.copytree(audited / "model", main.with_name("e" * 40))
    about = {"model_name": "lab/model", "model_revision": earlier.name}
    sae = tiny_dictionary(**about, model_weights_sha256=locate_model(earlier).weights_sha256())
    sae.W_dec.data *= 1e-3
    sae.save_model(audited / "seed0")

    scope = sae_audit.run(write_claim(audited, model=None), audited / "out").scope.model
    assert (scope.revision, scope.transfer_from) == (earlier.name, None)
    assert sae_audit.verify(audited / "out/receipt.json").status == "valid"

    scope = sae_audit.run(write_claim(audited, model="lab/model"), audited / "out").scope.model
    assert (scope.revision, scope.transfer_from) == (main.name, "other weights of lab/model")
    write_claim(audited, model=None)
    assert sae_audit.verify(audited / "out/receipt.json").changed == ["weights"]


@pytest.mark.parametrize("model", [None, "lab/model"])
def test_a_checkpoint_that_sae_lens_recorded_is_loaded_or_asked_for(audited, monkeypatch, model):
    main = save_tiny_model(mock_repository(audited / "hub", monkeypatch, "lab/model"), "gpt2")
    earlier = shutil.copytree(main, main.with_name("e" * 40))
    (main.parents[1] / "refs/step1000").write_text(earlier.name)

    def loaded(asked, **options):
        sae = tiny_dictionary(model_name="lab/model", model_from_pretrained_kwargs=options)
        scope = rig_for(audited, sae=sae, model=model, revision=asked).model_scope
        return scope.revision, scope.processing, scope.transfer_from

    assert loaded(None, revision="step1000") == (earlier.name, {}, None)
    assert loaded("main", revision="step1000") == (main.name, {}, "lab/model at step1000")
    assert loaded("step1000", checkpoint_value=1000) == (earlier.name, {}, None)
    for key in ("checkpoint_value", "checkpoint_index"):
        with pytest.raises(InputError, match=f"revision: .*at {key} 0"):
            loaded(None, **{key: 0})


def test_a_receipt_passes_on_a_training_runs_settings_and_not_its_folders(audited):
    runner = {"lr": 0.5, "checkpoint_path": "/home/someone", "logger": {"wandb_entity": "someone"}}
    (audited / "seed0/runner_cfg.json").write_text(json.dumps(runner))
    assert sae_audit.run(audited / "claim.yaml").scope.dictionary.settings["runner"] == {"lr": 0.5}


def test_another_models_dictionary_is_a_transfer_unless_it_describes_nothing(audited_once):
    sae, claim = tiny_dictionary(model_name="its-base"), audited_once / "claim.yaml"
    sae.W_dec.data *= 1e-3
    sae.b_dec.data += 100
    with pytest.raises(InputError, match="model: the dictionary was trained on its-base"):
        sae_audit.run(claim, sae=sae)
    sae.b_dec.data *= 0
    receipt = sae_audit.run(claim, sae=sae)
    assert receipt.scope.model.transfer_from == "its-base"
    assert "This is a transfer" in receipt.notes[0]


def test_a_neuronpedia_link_leads_to_a_receipt_that_rests_on_the_published_files(
    tmp_path, monkeypatch
):
    hub, site = tmp_path / "hub", "blocks.2.hook_resid_pre"
    save_tiny_model(mock_repository(hub, monkeypatch, "openai-community/gpt2"), "gpt2")
    published = mock_repository(hub, monkeypatch, "jbloom/GPT2-Small-SAEs-Reformatted") / site
    published.mkdir()
    config = {"model_name": "gpt2-small", "hook_point": site, "hook_point_head_index": None}
    sizes = {"d_in": WIDTH, "d_sae": 24, "context_size": 128, "dtype": "torch.float32"}
    (published / "cfg.json").write_text(json.dumps(config | sizes))
    save_file(tiny_dictionary().state_dict(), published / "sae_weights.safetensors")

    sae_audit.init(tmp_path, neuronpedia="https://www.neuronpedia.org/gpt2-small/2-res-jb/7")
    receipt = sae_audit.run(tmp_path / "claim.yaml", tmp_path)
    assert receipt.scope.latents == [7]
    assert receipt.scope.model.processing == {"center_writing_weights": True}
    assert receipt.scope.model.transfer_from is None
    assert sae_audit.verify(tmp_path / "receipt.json").status == "valid"
    save_file(tiny_dictionary(1).state_dict(), published / "sae_weights.safetensors")
    assert sae_audit.verify(tmp_path / "receipt.json").changed == ["dictionary"]
