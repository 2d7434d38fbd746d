"""Reads and writes the networks' weight files."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, as_tensor, nn
from torch.nn.utils import fuse_conv_bn_weights
from torch.overrides import TorchFunctionMode

from ..errors import EngineError
from ..util.atomic import atomic_write
from ..util.names import valid_text

#: Version 2 gave the prompter its facade map, and the verifier its input size. Version 3 lets the verifier's file hold
#: any of its layers. Their loaders convert the earlier versions.
FORMAT = 3
_FORMAT_KEY = "windowsmith_format"
_RANDOM_FILLS = (Tensor.uniform_, Tensor.normal_, nn.init.kaiming_uniform_, nn.init.uniform_, nn.init.normal_)


class WithoutRandomWeights(TorchFunctionMode):
    """Leaves the networks that are built inside it empty. Drawing weights that a file then replaces takes a second."""

    def __torch_function__(
        self,
        function: Callable[..., object],
        types: Iterable[type],
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if function in _RANDOM_FILLS:
            return args[0] if args else kwargs["tensor"]
        return function(*args, **kwargs)


def read_weights(path: Path) -> dict[str, Tensor]:
    """Returns the tensors of a safetensors file, ours or a published one."""
    # For PyTorch the file is mapped into memory, which takes only paths in UTF-8. For NumPy it is copied.
    framework = "pt" if valid_text(str(path)) == str(path) else "np"
    try:
        with safe_open(path, framework) as file:
            if int((file.metadata() or {}).get(_FORMAT_KEY, 0)) > FORMAT:
                raise EngineError(f"The model file {path} was made by a newer Windowsmith; update it.")
            names = file.keys()
            return {name: as_tensor(file.get_tensor(name)) for name in names}
    except (OSError, SafetensorError) as error:
        raise EngineError(f"The model file {path} is missing or damaged; download or copy it again.") from error


def load_weights(network: nn.Module, weights: Mapping[str, Tensor], source: Path) -> None:
    """Fills a network with weights that were read from `source`, and refuses them unless they fit exactly."""
    own = network.state_dict()
    # A published file's tensors are taken as they are, since copying hundreds of megabytes would delay every start.
    are_ready = all(
        name in own and (tensor.dtype, tensor.device) == (own[name].dtype, own[name].device)
        for name, tensor in weights.items()
    )
    try:
        network.load_state_dict(weights, assign=are_ready)
    except RuntimeError as error:
        raise EngineError(f"The model file {source} holds another network; download or copy it again.") from error


def merged_with_norm(conv: nn.Conv2d, norm: nn.BatchNorm2d) -> tuple[nn.Parameter, nn.Parameter]:
    """Returns the weight and the bias of the one convolution that does what these two layers do in inference."""
    assert norm.running_mean is not None
    assert norm.running_var is not None
    statistics = (norm.running_mean, norm.running_var, norm.eps)
    return fuse_conv_bn_weights(conv.weight, conv.bias, *statistics, norm.weight, norm.bias)


def fold_batch_norms(network: nn.Module) -> None:
    """Merges each batch norm into the convolution that is declared before it. The network is then for inference."""
    for module in list(network.eval().modules()):
        for (_, conv), (name, norm) in itertools.pairwise(list(module.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                conv.weight, conv.bias = merged_with_norm(conv, norm)
                setattr(module, name, nn.Identity())


def write_weights(weights: Mapping[str, Tensor], path: Path) -> None:
    """Writes weights in fp16, with the version of the format."""
    stored = {}
    for name, tensor in weights.items():
        stored[name] = (tensor.half() if tensor.is_floating_point() else tensor).contiguous().cpu()
    with atomic_write(path) as partial:
        save_file(stored, partial, metadata={_FORMAT_KEY: str(FORMAT)})
        partial.chmod(0o644)
