"""Builds SAM2.1 from the `sam2` package and the published safetensors file."""

import re
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml
from sam2.modeling.sam2_base import SAM2Base
from torch import Tensor

from .catalogue import SAM2
from .device import Device
from .integer_linear import quicken_linear_layers
from .weights import WithoutRandomWeights, load_weights, read_weights

_CONFIGS = {"tiny": "t", "small": "s", "base-plus": "b+", "large": "l"}
#: Only video tracking uses these parts.
_VIDEO_PARTS = (
    *("memory_attention", "memory_encoder", "mask_downsample", "obj_ptr_proj", "obj_ptr_tpos_proj"),
    *("maskmem_tpos_enc", "no_mem_pos_enc", "no_obj_ptr", "no_obj_embed_spatial"),
)
_IMAGE_KEYS = ("vision_encoder.", "prompt_encoder.", "mask_decoder.", "no_memory_embedding")
#: The file names its tensors as `transformers` does. These rules, in order, give `sam2`'s names.
_RENAMES = (
    (r"^vision_encoder\.backbone", "image_encoder.trunk"),
    (r"^vision_encoder\.neck\.convs\.(\d)", r"image_encoder.neck.convs.\1.conv"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"^no_memory_embedding", "no_mem_embed"),
    (r"shared_embedding\.positional_embedding", "pe_layer.positional_encoding_gaussian_matrix"),
    (r"mask_embed\.conv(\d)", lambda match: f"mask_downscaling.{3 * int(match[1]) - 3}"),
    (r"mask_embed\.layer_norm(\d)", lambda match: f"mask_downscaling.{3 * int(match[1]) - 2}"),
    (r"upscale_conv(\d)", lambda match: f"output_upscaling.{3 * int(match[1]) - 3}"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"layer_norm", "norm"),
    (r"\.o_proj", ".out_proj"),
    (r"\.mlp\.proj_out", ".mlp.layers.1"),
    # The remaining perceptrons have three layers, of which the file numbers only the middle one.
    (r"(_head|_mlps\.\d)\.layers\.0", r"\1.layers.1"),
    (r"\.proj_out", ".layers.2"),
    (r"\.proj_in", ".layers.0"),
    (r"^(prompt_encoder|mask_decoder)", r"sam_\1"),
)


def _in_sam2s_names(published: dict[str, Tensor]) -> dict[str, Tensor]:
    """Returns the file's tensors that outlining needs, under the names that the `sam2` package gives them."""
    weights: dict[str, Tensor] = {}
    for key, tensor in published.items():
        if key == "prompt_encoder.point_embed.weight":
            for number, row in enumerate(tensor):
                weights[f"sam_prompt_encoder.point_embeddings.{number}.weight"] = row[None]
        elif key.startswith(_IMAGE_KEYS):
            name = key
            for pattern, replacement in _RENAMES:
                name = re.sub(pattern, replacement, name)
            weights[name] = tensor
    return weights


def _configuration(size: str) -> dict[str, Any]:
    """Returns the package's own description of a model, as its `build_sam2` would complete it."""
    text = files("sam2").joinpath(f"configs/sam2.1/sam2.1_hiera_{_CONFIGS[size]}.yaml").read_text("utf-8")
    model = yaml.safe_load(text)["model"]
    # These parts would run CUDA kernels as they are built, whenever a card is present and whatever the device.
    model["memory_attention"] = None
    model["memory_encoder"] = None
    model["image_encoder"]["neck"]["position_encoding"]["warmup_cache"] = False
    model["sam_mask_decoder_extra_args"] = {"dynamic_multimask_via_stability": True}
    return model


def _build(description: dict[str, Any]) -> Any:  # noqa: ANN401
    """Makes the object that a part of a configuration describes. Hydra would take longer than loading the weights."""
    arguments = {
        name: _build(value) if isinstance(value, dict) and "_target_" in value else value
        for name, value in description.items()
    }
    return resolve_name(arguments.pop("_target_"))(**arguments)


def load_sam(size: str, models_folder: Path, device: Device) -> SAM2Base:
    """Loads SAM2.1 of this size on a device, without the parts that track video."""
    path = SAM2[size].path(models_folder)
    weights = _in_sam2s_names(read_weights(path))
    with WithoutRandomWeights():
        model = _build(_configuration(size)).eval()
    for name in _VIDEO_PARTS:
        delattr(model, name)
    load_weights(model, weights, path)
    quicken_linear_layers(model.image_encoder.trunk, device)
    return device.narrow(model.to(device.where))
