from itertools import combinations, product

import pytest
import torch

from sae_audit.subjects.capture import capture
from sae_audit.subjects.loading import load_model
from sae_audit.subjects.processing import differing_steps
from sae_audit.subjects.sites import PARTS

TOKENS = torch.arange(3, 13)[None]
STEPS = ("fold_ln", "center_writing_weights", "fold_value_biases")


@pytest.mark.parametrize("family", ["gpt2", "gpt_neox", "qwen2", "gemma2"])
def test_steps_differ_where_the_activations_do(tiny_folder, family):
    steps = STEPS + ("refactor_factored_attn_matrices",) * (family == "gpt2")
    models = {
        some: load_model(tiny_folder(family), processing=dict.fromkeys(some, True))
        for count in range(len(steps) + 1)
        for some in combinations(steps, count)
    }
    for part in (*PARTS, "ln2.hook_out"):
        if (site := f"blocks.1.{part}") not in models[()].hook_dict:
            continue
        values = {some: capture(model, site, TOKENS) for some, model in models.items()}
        for had, wanted in product(models, repeat=2):
            moved = not torch.allclose(values[had], values[wanted], atol=1e-3)
            found = bool(differing_steps(models[had], site, wanted))
            # At any other hook, every step is taken to matter.
            assert found == moved or (found and part not in PARTS), (site, had, wanted)
            assert not found or had != wanted


def test_processing_is_seen_through_the_rounding_of_bfloat16(tiny_folder):
    model = load_model(tiny_folder("gpt2"), dtype="bfloat16", processing=dict.fromkeys(STEPS, True))
    assert differing_steps(model, "blocks.1.ln2.hook_out", STEPS) == []
