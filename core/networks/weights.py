"""Reading and writing network weights."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval
from torch.overrides import TorchFunctionMode

from ..errors import EngineError
from ..util.files import atomic_write

FORMAT = "1"


class WithoutRandomWeights(TorchFunctionMode):
    """Networks built inside it are left empty. Drawing weights that a file then replaces takes a second."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in (Tensor.uniform_, Tensor.normal_, nn.init.kaiming_uniform_, nn.init.uniform_, nn.init.normal_):
            return args[0] if args else kwargs["tensor"]
        return function(*args, **kwargs or {})


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise EngineError(f"The model file {path} is missing or damaged; download or copy it again.") from error


def load_weights(network: nn.Module, weights: Mapping[str, Tensor], source: Path) -> None:
    """Fails unless `weights` fills the network exactly."""
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise EngineError(f"The model file {source} holds another network; download or copy it again.") from error


def fold_batch_norms(network: nn.Module) -> None:
    """Merges each batch norm into the convolution declared before it, for inference."""
    for module in list(network.eval().modules()):
        for (name, conv), (next_name, norm) in itertools.pairwise(list(module.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(module, name, fuse_conv_bn_eval(conv, norm))
                setattr(module, next_name, nn.Identity())


def write_weights(weights: Mapping[str, Tensor], path: Path) -> None:
    halved = {
        key: (value.half() if value.is_floating_point() else value).contiguous().cpu() for key, value in weights.items()
    }
    with atomic_write(path) as partial:
        save_file(halved, partial, metadata={"windowsmith_format": FORMAT})
        partial.chmod(0o644)
