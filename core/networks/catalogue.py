"""The pretrained models that Windowsmith downloads, each pinned to a revision and a checksum."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ModelFile:
    repository: str
    revision: str
    sha256: str
    size: int

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    def path(self, models_folder: Path) -> Path:
        return models_folder / self.name / "model.safetensors"

    def is_in(self, models_folder: Path) -> bool:
        path = self.path(models_folder)
        return path.is_file() and path.stat().st_size == self.size


SAM2 = {
    "tiny": ModelFile(
        "facebook/sam2.1-hiera-tiny",
        "de431c4043854a71d8101e17995dfe596bf101a5",
        "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
        155_908_064,
    ),
    "small": ModelFile(
        "facebook/sam2.1-hiera-small",
        "ee5bba1d82bb8749febdf90f45e84b687142ba03",
        "0a4067b11ce1e23d5229203f11c718a823060d15a4b23fa2372a7d4b77cbbc60",
        184_305_280,
    ),
    "base-plus": ModelFile(
        "facebook/sam2.1-hiera-base-plus",
        "b7320756a13354e7530a63935656d35b2f91a290",
        "2012733a0de5d03efd1bba550a2847c4551be9ef2e0d497c83074df66189f780",
        323_476_296,
    ),
    "large": ModelFile(
        "facebook/sam2.1-hiera-large",
        "665f8e2ad61cf5f53d65644ff27c8ee525124610",
        "dc407dce21301fd94abb395c5099b4f2c455fdc8a8f261ac3d0ea6d4cd197230",
        897_897_416,
    ),
}
RESNET50 = ModelFile(
    "timm/resnet50.a1_in1k",
    "767268603ca0cb0bfe326fa87277f19c419566ef",
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    102_469_840,
)
#: Only training starts from it.
RESNET18 = ModelFile(
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    46_807_446,
)


def models_for(sam_size: str) -> tuple[ModelFile, ...]:
    """What finding windows needs."""
    return SAM2[sam_size], RESNET50
