"""ResNets (He and others, 2016) under their published weights' names.

Importing torchvision for them would add a third to every cold start, since it loads PyTorch's compiler.
"""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

STEM_CHANNELS = 64
#: The mean and the standard deviation of ImageNet's red, green and blue, in 0..255.
IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_SPREAD = (58.395, 57.12, 57.375)


def imagenet_normalised(rgb: Tensor) -> Tensor:
    """Scales (n, 3, h, w) pictures in 0..255 as the networks that were trained on ImageNet, and SAM2, expect."""
    mean, spread = Tensor([IMAGENET_MEAN, IMAGENET_SPREAD])[..., None, None].to(rgb.device, non_blocking=rgb.is_cuda)
    return (rgb - mean) / spread


def _conv(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)


def _shortcut(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    """Makes a block's shortcut, which does nothing unless the block changes the number of channels."""
    if inputs == outputs:
        return nn.Sequential()
    return nn.Sequential(_conv(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs))


class _BasicBlock(nn.Module):
    """ResNet-18's block: two 3 x 3 convolutions beside a shortcut."""

    EXPANSION = 1

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = _conv(inputs, width, 3, stride)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = _conv(width, width, 3)
        self.bn2 = nn.BatchNorm2d(width)
        self.downsample = _shortcut(inputs, width, stride)

    def forward(self, features: Tensor) -> Tensor:
        deep = self.bn1(self.conv1(features)).relu_()
        deep = self.bn2(self.conv2(deep))
        return deep.add_(self.downsample(features)).relu_()


class _Bottleneck(nn.Module):
    """ResNet-50's block: a 3 x 3 convolution between one that narrows and one that widens, beside a shortcut."""

    EXPANSION = 4

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = _conv(inputs, width, 1)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = _conv(width, width, 3, stride)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = _conv(width, self.EXPANSION * width, 1)
        self.bn3 = nn.BatchNorm2d(self.EXPANSION * width)
        self.downsample = _shortcut(inputs, self.EXPANSION * width, stride)

    def forward(self, features: Tensor) -> Tensor:
        deep = self.bn1(self.conv1(features)).relu_()
        deep = self.bn2(self.conv2(deep)).relu_()
        deep = self.bn3(self.conv3(deep))
        return deep.add_(self.downsample(features)).relu_()


class ResNet(nn.Module):
    """A stem and some layers of residual blocks.

    Args:
        depths: The number of blocks in each layer.
        classes: The outputs of a classifier at the end; 0 for none.
    """

    def __init__(self, block: type[_BasicBlock | _Bottleneck], depths: Sequence[int], classes: int = 0) -> None:
        super().__init__()
        self.conv1 = _conv(3, STEM_CHANNELS, 7, 2)
        self.bn1 = nn.BatchNorm2d(STEM_CHANNELS)
        channels = STEM_CHANNELS
        for number, depth in enumerate(depths):
            width = STEM_CHANNELS * 2**number
            layer = nn.Sequential(block(channels, width, stride=2 if number else 1))
            channels = block.EXPANSION * width
            layer.extend(block(channels, width, stride=1) for _ in range(depth - 1))
            self.add_module(f"layer{number + 1}", layer)
        if classes:
            self.fc = nn.Linear(channels, classes)

    @property
    def layers(self) -> list[nn.Sequential]:
        """Its layers, from the finest."""
        return [child for child in self.children() if isinstance(child, nn.Sequential)]

    def stem(self, pictures: Tensor) -> Tensor:
        """Returns the features, at a stride of 4, that the first layer takes."""
        # ReLU and pooling commute, and pooling first leaves a quarter as much to rectify.
        return F.relu(F.max_pool2d(self.bn1(self.conv1(pictures)), 3, 2, 1))

    def levels_from_stem(self, features: Tensor) -> list[Tensor]:
        """Returns each layer's feature map, given the stem's."""
        levels = []
        for layer in self.layers:
            features = layer(features)
            levels.append(features)
        return levels

    def levels(self, pictures: Tensor) -> list[Tensor]:
        """Returns each layer's feature map, from a stride of 4 up."""
        return self.levels_from_stem(self.stem(pictures))

    def forward(self, pictures: Tensor) -> Tensor:
        """Returns the classifier's logits."""
        return self.fc(self.levels(pictures)[-1].mean(dim=(2, 3)))


def short_resnet18() -> ResNet:
    """Builds ResNet-18 up to its third layer."""
    return ResNet(_BasicBlock, (2, 2, 2))


def resnet50() -> ResNet:
    """Builds the whole ResNet-50, with ImageNet's classifier."""
    return ResNet(_Bottleneck, (3, 4, 6, 3), classes=1000)
