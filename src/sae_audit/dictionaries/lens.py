"""A sae-lens dictionary, as the battery sees it."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sae_lens import SAE
from sae_lens.saes.sae import SAEMetadata
from scipy.sparse import csr_array, vstack

from sae_audit.arrays import Floats
from sae_audit.dictionaries.protocol import Code
from sae_audit.subjects.loading import PROCESSING_STEPS

_LATENTS_A_BATCH = 2**23  # of dense activations: 32 MB
_MODULE_NAME = re.compile(r"[\w.]+\.(?:layers|h)\.(\d+)(\.mlp)?")
_OLD_VERSION = re.compile(r"[0-5]\.")


class LensDictionary:
    """Made by `load_dictionary`. `sae` is a float32 inference dictionary that nobody else holds."""

    def __init__(
        self, sae: SAE, files: tuple[Path, ...], training: dict[str, Any], *, listed: bool
    ) -> None:
        self.sae, self.files = sae, files
        metadata = sae.cfg.metadata
        self.model_name: str | None = metadata.model_name
        self.model_weights: str | None = metadata.model_weights_sha256
        self.site: str | None = metadata.hook_name and _hook_name(metadata.hook_name)
        self.prepend_bos = _prepend_bos(metadata)
        self.context_size: int | None = metadata.context_size
        options = metadata.model_from_pretrained_kwargs or {}
        self.model_revision: str | None = options.get("revision")
        self.processing = {step: True for step in PROCESSING_STEPS if options.get(step)}
        # Before version 6, silence did not mean raw weights: sae-lens's directory supplies the
        # processing of such releases. A module's name shows that TransformerLens was not used.
        self.processing_is_known = (
            listed
            or any(step in options for step in PROCESSING_STEPS)
            or not _OLD_VERSION.match(str(metadata.sae_lens_training_version or "0."))
            or self.site != metadata.hook_name
        )
        settings = {key: value for key, value in sae.cfg.to_dict().items() if key != "device"}
        self.settings: dict[str, Any] = json.loads(json.dumps(settings | training, default=str))

    @cached_property
    def atoms(self) -> Floats:
        weights = self.sae.W_dec.detach()
        if getattr(self.sae.cfg, "rescale_acts_by_decoder_norm", False):
            weights = torch.nn.functional.normalize(weights, dim=1)
        atoms = weights.cpu().numpy()
        atoms.flags.writeable = False  # it may be the memory of the user's own dictionary
        return atoms

    @torch.no_grad()
    def encode(self, values: Floats) -> Code:
        rows = max(32, _LATENTS_A_BATCH // self.sae.cfg.d_sae)
        starts = range(0, max(len(values), 1), rows)
        parts, affine = zip(*(self._encode(values[i : i + rows]) for i in starts), strict=True)
        latents = csr_array(vstack(parts))
        offset, gain = np.concatenate(affine).T
        decoded = latents @ self.atoms + self.sae.b_dec.cpu().numpy()
        return Code(latents, gain, decoded * gain[:, None] + offset[:, None])

    def _encode(self, values: Floats) -> tuple[csr_array, Floats]:
        """The latents, and each row's offset and gain."""
        dense = self.sae.encode(torch.tensor(values, dtype=torch.float32, device=self.sae.device))
        # Run-time normalisation stores each row's statistics in `encode`, and undoes them with an
        # affine map in `decode`. Its values at 0 and at 1 give that map.
        probe = dense.new_tensor([0, 1], dtype=torch.float64).expand(len(values), 2)
        at_zero, at_one = self.sae.run_time_activation_norm_fn_out(probe).T
        affine = torch.stack([at_zero, at_one - at_zero], dim=1).float().cpu().numpy()
        rows, columns = dense.nonzero(as_tuple=True)
        data, *indices = (x.cpu().numpy() for x in (dense[rows, columns], rows, columns))
        return csr_array((data, tuple(indices)), shape=tuple(dense.shape)), affine


def _prepend_bos(metadata: SAEMetadata) -> bool | None:
    """None asks for the tokenizer's own BOS, and for no stand-in where it has none.

    Converters write True whatever the training was, and leave the trainer's version empty. On a
    plain transformers model, sae-lens's trainer has no stand-in to add.
    """
    if metadata.prepend_bos is False:
        return False
    trained_with_one = (
        metadata.prepend_bos
        and metadata.sae_lens_training_version
        and metadata.model_class_name != "AutoModelForCausalLM"
    )
    return True if trained_with_one else None


def _hook_name(name: str) -> str:
    """A dictionary trained on a plain transformers model names a module's output, not a hook."""
    module = _MODULE_NAME.fullmatch(name)
    if module is None:
        return name
    return f"blocks.{module[1]}.{'mlp.hook_out' if module[2] else 'hook_resid_post'}"
