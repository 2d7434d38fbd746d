"""ResNets (He and others, 2016) under their published weights' names.

Importing torchvision for them would add a third to every cold start, since it loads PyTorch's compiler.
"""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F


def _conv(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)


class _Block(nn.Module):
    """`steps` gives each convolution's channels and size. The first 3 x 3 one takes the stride."""

    def __init__(self, inputs: int, steps: Sequence[tuple[int, int]], stride: int) -> None:
        super().__init__()
        channels, strided = inputs, [size for _, size in steps].index(3)
        for number, (outputs, size) in enumerate(steps):
            self.add_module(f"conv{number + 1}", _conv(channels, outputs, size, stride if number == strided else 1))
            self.add_module(f"bn{number + 1}", nn.BatchNorm2d(channels := outputs))
        self.downsample = nn.Sequential()
        if channels != inputs:
            self.downsample.extend([_conv(inputs, channels, 1, stride), nn.BatchNorm2d(channels)])

    def forward(self, x: Tensor) -> Tensor:
        *layers, shortcut = self.children()
        deep = x
        for number, (conv, norm) in enumerate(zip(layers[::2], layers[1::2], strict=True)):
            deep = norm(conv(deep.relu_() if number else deep))
        return deep.add_(shortcut(x)).relu_()


class ResNet(nn.Module):
    """The stem and as many layers as `depths` names; with `classes`, the classifier too."""

    def __init__(self, depths: Sequence[int], *, bottleneck: bool = False, classes: int = 0) -> None:
        super().__init__()
        self.conv1, self.bn1, channels = _conv(3, 64, 7, 2), nn.BatchNorm2d(64), 64
        for number, depth in enumerate(depths):
            width = 64 << number
            steps = [(width, 1), (width, 3), (4 * width, 1)] if bottleneck else [(width, 3)] * 2
            first = _Block(channels, steps, 2 if number else 1)
            channels = steps[-1][0]
            rest = (_Block(channels, steps, 1) for _ in range(depth - 1))
            self.add_module(f"layer{number + 1}", nn.Sequential(first, *rest))
        if classes:
            self.fc = nn.Linear(channels, classes)

    @property
    def layers(self) -> list[nn.Sequential]:
        return [child for child in self.children() if isinstance(child, nn.Sequential)]

    def levels(self, x: Tensor) -> list[Tensor]:
        """What each layer gives, from a stride of 4."""
        # The two commute, and pooling first leaves a quarter as much to rectify.
        maps = [F.relu(F.max_pool2d(self.bn1(self.conv1(x)), 3, 2, 1))]
        for layer in self.layers:
            maps.append(layer(maps[-1]))
        return maps[1:]

    def forward(self, x: Tensor) -> Tensor:
        return self.fc(self.levels(x)[-1].mean(dim=(2, 3)))


def short_resnet18() -> ResNet:
    """Up to its third layer."""
    return ResNet((2, 2, 2))


def resnet50() -> ResNet:
    return ResNet((3, 4, 6, 3), bottleneck=True, classes=1000)
