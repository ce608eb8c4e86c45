import copy
import json

import numpy as np
import pytest
import sae_lens
import torch
from safetensors.torch import save_file

from sae_audit.dictionaries.directory import look_up, releases
from sae_audit.dictionaries.loading import load_dictionary
from sae_audit.errors import InputError
from sae_audit.subjects.loading import load_model
from sae_audit.subjects.protocol import Edit
from sae_audit.subjects.transformer import TransformerSubject
from tests.mock_hub import mock_repository
from tests.tiny_models import WIDTH, prompts, save_tiny_model

VALUES = np.random.default_rng(0).normal(1, 3, size=(20, 8)).astype(np.float32)
KINDS = [
    ("StandardSAE", {}),
    ("TopKSAE", {"k": 3}),
    ("TopKSAE", {"k": 3, "rescale_acts_by_decoder_norm": True}),
    ("JumpReLUSAE", {"apply_b_dec_to_input": False}),
    ("GatedSAE", {}),
    ("AbsTopKSAE", {"k": 3}),
    ("MatchingPursuitSAE", {"max_iterations": 3}),
    ("TopKTrainingSAE", {"k": 3}),
]
CASES = prompts({"text": "Mary said that", "focus": "Mary", "target": " she", "foil": " he"})


def random_sae(kind, **settings):
    torch.manual_seed(0)
    config = getattr(sae_lens, f"{kind}Config")(**{"d_in": 8, "d_sae": 24, **settings})
    sae = getattr(sae_lens, kind)(config).requires_grad_(False)
    for weight in sae.parameters():
        weight.add_(0.3 * torch.randn_like(weight))
    return sae


@pytest.mark.parametrize("normalisation", ["none", "constant_norm_rescale", "layer_norm"])
@pytest.mark.parametrize(("kind", "settings"), KINDS)
def test_codes_and_edits_equal_those_of_sae_lens(tmp_path, kind, settings, normalisation):
    if kind in ("MatchingPursuitSAE", "TopKTrainingSAE") and normalisation != "none":
        normalisation = "none"  # they take no run-time normalisation
    sae = random_sae(kind, normalize_activations=normalisation, **settings)
    sae.save_model(tmp_path)
    z = sae.encode(torch.tensor(VALUES))
    reconstruction = sae.decode(z)
    sae.encode(torch.tensor(VALUES))  # decode deletes the statistics that encode stored
    change = sae.decode(z + torch.eye(24)[5]) - reconstruction
    for source in (sae, tmp_path):
        dictionary = load_dictionary(source)
        code = dictionary.encode(VALUES)
        latents = code.latents.toarray()
        assert ((latents != 0) == (z.numpy() != 0)).all()
        np.testing.assert_allclose(latents, z, atol=1e-3, rtol=1e-5)
        np.testing.assert_allclose(code.reconstruction, reconstruction, atol=1e-3, rtol=1e-4)
        np.testing.assert_allclose(code.gain[:, None] * dictionary.atoms[5], change, atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("BatchTopKTrainingSAE", {}), ("MatryoshkaBatchTopKTrainingSAE", {"matryoshka_widths": [24]})],
)
def test_a_batch_coupled_dictionary_uses_its_fixed_threshold(tmp_path, kind, settings):
    sae = random_sae(kind, k=3, **settings)
    sae.topk_threshold.fill_(1.5)
    sae.save_model(tmp_path)
    for source in (sae, tmp_path):
        dictionary = load_dictionary(source)
        together = dictionary.encode(VALUES).latents
        assert 1.5 < together.data.min() < 1.7
        alone = dictionary.encode(VALUES[:1]).latents
        np.testing.assert_allclose(alone.toarray(), together[[0]].toarray(), atol=1e-5)


@pytest.mark.parametrize("kind", ["TopKSAE", "TopKTrainingSAE"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_users_dictionary_is_never_changed(kind, dtype):
    sae = random_sae(kind, k=3, dtype=dtype, reshape_activations="hook_z")
    weights, config = copy.deepcopy((sae.state_dict(), sae.cfg.to_dict()))
    dictionary = load_dictionary(sae)
    assert dictionary.encode(VALUES).reconstruction.shape == VALUES.shape
    with pytest.raises(ValueError, match="read-only"):
        dictionary.atoms[0] = 0
    torch.testing.assert_close(sae.state_dict(), weights, atol=0, rtol=0)
    assert (sae.cfg.to_dict(), dictionary.files) == (config, ())


def test_a_wide_dictionary_shares_its_weights_and_holds_few_dense_rows():
    sae = random_sae("TopKSAE", k=3, d_sae=131_072)
    dictionary = load_dictionary(sae, "cpu")
    assert dictionary.sae.W_enc.data_ptr() == sae.W_enc.data_ptr()
    assert np.shares_memory(dictionary.atoms, sae.W_dec.numpy())
    sizes = []
    dictionary.sae.hook_sae_acts_post.add_hook(lambda z, hook: sizes.append(z.nbytes))
    assert dictionary.encode(np.tile(VALUES, (10, 1))).latents.nnz == 600
    assert max(sizes) <= 2**25
    assert dictionary.encode(VALUES[:0]).latents.shape == (0, 131_072)


def test_a_checkpoints_input_scale_is_applied(tmp_path):
    sae = random_sae("StandardSAE", normalize_activations="expected_average_only_in")
    sae.save_model(tmp_path)
    (tmp_path / "activation_scaler.json").write_text('{"scaling_factor": 4}')
    found = load_dictionary(tmp_path).encode(VALUES).reconstruction
    np.testing.assert_allclose(found, sae(4 * torch.tensor(VALUES)) / 4, atol=1e-4)


@pytest.mark.parametrize("scaler", [None, '{"scaling_factor": null}'])
def test_a_dictionary_that_has_lost_its_input_scale_is_refused(tmp_path, scaler):
    sae = random_sae("StandardSAE", normalize_activations="expected_average_only_in")
    sae.save_model(tmp_path)
    if scaler:
        (tmp_path / "activation_scaler.json").write_text(scaler)
    for source in (sae, tmp_path):
        with pytest.raises(InputError, match="the scale is missing"):
            load_dictionary(source)


def test_metadata_names_the_model_and_the_site(tmp_path):
    metadata = sae_lens.saes.sae.SAEMetadata(
        model_name="a/b", hook_name="model.layers.7", prepend_bos=False, context_size=128
    )
    files = random_sae("TopKSAE", k=3, metadata=metadata).save_model(tmp_path)
    found = load_dictionary(str(tmp_path))
    assert (found.model_name, found.site) == ("a/b", "blocks.7.hook_resid_post")
    assert (found.prepend_bos, found.context_size, found.processing) == (False, 128, {})
    assert (json.loads(json.dumps(found.settings))["k"], set(found.files)) == (3, set(files))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("cfg.json", b'{"architecture": "jumprelu_transcoder"}', "transcoder"),
        ("cfg.json", b'{"architecture": "temporal"}', "not supported"),
        ("cfg.json", b"{", "JSON"),
        ("sae_weights.safetensors", b"cut short", "cannot load"),
    ],
)
def test_an_unfit_or_damaged_folder_is_refused_in_one_line(tmp_path, file, content, cause):
    random_sae("StandardSAE").save_model(tmp_path)
    (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=cause) as refusal:
        load_dictionary(tmp_path)
    assert "\n" not in str(refusal.value)


def test_weights_that_are_not_finite_are_refused():
    sae = random_sae("StandardSAE")
    sae.W_dec[3, 3] = torch.nan
    with pytest.raises(InputError, match="finite"):
        load_dictionary(sae)


def test_every_listed_transcoder_is_refused_before_any_download():
    names = [name for name in releases() if "transcoder" in name or "clt" in name]
    assert len(names) > 5
    for name in names:
        with pytest.raises(InputError, match="is a transcoder"):
            look_up(f"{name}:{releases()[name]['saes'][0]['id']}")


def test_a_misspelt_release_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean gpt2-small-res-jb"):
        load_dictionary("gpt2-smal-res-jb:blocks.0.hook_resid_pre")


def ablate_strongest(dictionary):
    model = load_model(dictionary.model_name, processing=dictionary.processing)
    subject = TransformerSubject(model, dictionary.site, prepend_bos=dictionary.prepend_bos)
    trial = subject.prepare(CASES)
    z = dictionary.encode(trial.states.values).latents.toarray()
    edit = Edit(-z[:, [z.argmax()]], dictionary.atoms[[z.argmax()]])
    assert subject.engine == "packed"
    assert abs(trial.effects([edit])[0, 0]) > trial.noise_floor()
    return trial.states.values


def test_the_gpt2_residual_release_gets_its_centred_model(tmp_path, monkeypatch):
    save_tiny_model(mock_repository(tmp_path, monkeypatch, "openai-community/gpt2"), "gpt2")
    site = "blocks.2.hook_resid_pre"
    folder = mock_repository(tmp_path, monkeypatch, "jbloom/GPT2-Small-SAEs-Reformatted") / site
    folder.mkdir()
    old_style = {"model_name": "gpt2-small", "hook_point": site, "hook_point_head_index": None}
    sizes = {"d_in": WIDTH, "d_sae": 24, "context_size": 128, "dtype": "torch.float32"}
    (folder / "cfg.json").write_text(json.dumps(old_style | sizes))
    weights = random_sae("StandardSAE", d_in=WIDTH).state_dict()
    save_file(weights, folder / "sae_weights.safetensors")

    dictionary = load_dictionary(f"gpt2-small-res-jb:{site}")
    assert dictionary.processing == {"center_writing_weights": True}
    assert set(dictionary.files) == set(folder.iterdir())
    assert abs(ablate_strongest(dictionary).mean()) < 1e-5
    by_repository = load_dictionary(f"jbloom/GPT2-Small-SAEs-Reformatted:{site}")
    assert (by_repository.settings, by_repository.files) == (dictionary.settings, dictionary.files)
    with pytest.raises(InputError, match="could not be fetched"):
        load_dictionary("gpt2-small-res-jb:blocks.3.hook_resid_pre")


def test_a_repository_that_the_directory_does_not_list_is_taken_as_it_is():
    assert look_up("lab/saes:layer1")[:5] == ("lab/saes", "layer1", "lab/saes", "layer1", None)


def test_the_r1_distil_release_gets_its_own_model_and_its_scale(tmp_path, monkeypatch):
    entry = look_up("llama_scope_r1_distill:l0r_800m_slimpajama")
    folder = mock_repository(tmp_path, monkeypatch, entry.repo) / entry.path
    folder.mkdir(parents=True)
    config = {"d_model": 8, "expansion_factor": 1, "hook_point_in": "blocks.0.hook_resid_post"}
    (folder / "config.json").write_text(json.dumps(config))
    weights = {f"{part}.weight": torch.eye(8) for part in ("encoder", "decoder")}
    vectors = ("encoder.bias", "decoder.bias", "log_jumprelu_threshold")
    save_file(weights | {v: torch.zeros(8) for v in vectors}, folder / "sae_weights.safetensors")

    fetched = sae_lens.SAE.from_pretrained(entry.release, entry.id)
    for source in (f"{entry.release}:{entry.id}", f"{entry.repo}:{entry.path}", fetched):
        dictionary = load_dictionary(source)
        assert dictionary.model_name == "deepseek-ai/DeepSeek-R1-Distill-Llama-8B"
        assert dictionary.atoms[0, 0] == pytest.approx(1 / 53.529954)
    assert fetched.cfg.metadata.model_name == "meta-llama/Llama-3.1-8B"


def test_a_dictionary_learning_release_keeps_its_models_owner(tmp_path, monkeypatch):
    entry = look_up("qwen2.5-7b-instruct-andyrdt:resid_post_layer_3_trainer_1")
    folder = mock_repository(tmp_path, monkeypatch, entry.repo) / entry.path
    folder.mkdir(parents=True)
    trainer = {"layer": 3, "dict_class": "AutoEncoder", "activation_dim": 8, "dict_size": 24}
    config = {"trainer": trainer | {"lm_name": entry.model}, "buffer": {"ctx_len": 128}}
    (folder / "config.json").write_text(json.dumps(config))
    torch.save(random_sae("StandardSAE").state_dict(), folder / "ae.pt")
    dictionary = load_dictionary(f"{entry.release}:{entry.id}")
    assert (dictionary.model_name, dictionary.prepend_bos) == ("Qwen/Qwen2.5-7B-Instruct", None)
    assert not look_up("gemma-scope-9b-it-res:layer_9/width_16k/average_l0_88").misnamed


def test_gemma_scope_loads_and_edits_a_gemma(tmp_path, monkeypatch):
    model = mock_repository(tmp_path, monkeypatch, "google/gemma-2-2b")
    save_tiny_model(model, "gemma2", hidden_size=2304, num_hidden_layers=2)
    name = "gemma-scope-2b-pt-res-canonical:layer_0/width_16k/canonical"
    folder = mock_repository(tmp_path, monkeypatch, look_up(name).repo) / look_up(name).path
    folder.mkdir(parents=True)
    atoms = np.eye(16384, 2304, dtype=np.int8)  # the loader casts; this keeps the mock small
    biases = {"b_enc": np.zeros(16384), "b_dec": np.zeros(2304), "threshold": np.ones(16384)}
    np.savez(folder / "params.npz", W_enc=atoms.T, W_dec=atoms, **biases)

    dictionary = load_dictionary(name)
    assert (dictionary.site, dictionary.context_size) == ("blocks.0.hook_resid_post", 1024)
    assert dictionary.files == (folder / "params.npz",)
    values = ablate_strongest(dictionary)
    np.testing.assert_allclose(dictionary.encode(values).reconstruction, values * (values > 1))


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_codes_on_cuda_equal_those_on_the_processor():
    sae = random_sae("TopKSAE", k=3, normalize_activations="layer_norm")
    on_cpu, on_cuda = (load_dictionary(sae, device).encode(VALUES) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_cuda.reconstruction, on_cpu.reconstruction, atol=1e-3)
    assert sae.W_dec.is_cpu
