"""The pretrained models that Windowsmith downloads, each pinned to a revision and a checksum."""

import hashlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ModelFile:
    """The file `model.safetensors` of a repository on the Hugging Face hub."""

    #: As "owner/name".
    repository: str
    #: The commit to download from.
    revision: str
    sha256: str
    #: In bytes.
    size: int

    @property
    def name(self) -> str:
        """The repository's name without its owner. The model's folder is called this."""
        return self.repository.partition("/")[2]

    def path(self, models_folder: Path) -> Path:
        """Returns where the file lies once it is downloaded."""
        return models_folder / self.name / "model.safetensors"

    def is_in(self, models_folder: Path) -> bool:
        """Whether the file is there in its full size. This is quick enough for drawing a panel."""
        path = self.path(models_folder)
        return path.is_file() and path.stat().st_size == self.size

    def is_intact_in(self, models_folder: Path) -> bool:
        """Whether the file is there and has its checksum. This reads all of it."""
        if not self.is_in(models_folder):
            return False
        with self.path(models_folder).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


#: By the sizes that the setting `sam` offers.
SAM2 = {
    "tiny": ModelFile(
        repository="facebook/sam2.1-hiera-tiny",
        revision="de431c4043854a71d8101e17995dfe596bf101a5",
        sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
        size=155_908_064,
    ),
    "small": ModelFile(
        repository="facebook/sam2.1-hiera-small",
        revision="ee5bba1d82bb8749febdf90f45e84b687142ba03",
        sha256="0a4067b11ce1e23d5229203f11c718a823060d15a4b23fa2372a7d4b77cbbc60",
        size=184_305_280,
    ),
    "base-plus": ModelFile(
        repository="facebook/sam2.1-hiera-base-plus",
        revision="b7320756a13354e7530a63935656d35b2f91a290",
        sha256="2012733a0de5d03efd1bba550a2847c4551be9ef2e0d497c83074df66189f780",
        size=323_476_296,
    ),
    "large": ModelFile(
        repository="facebook/sam2.1-hiera-large",
        revision="665f8e2ad61cf5f53d65644ff27c8ee525124610",
        sha256="dc407dce21301fd94abb395c5099b4f2c455fdc8a8f261ac3d0ea6d4cd197230",
        size=897_897_416,
    ),
}
#: The verifier's backbone.
RESNET50 = ModelFile(
    repository="timm/resnet50.a1_in1k",
    revision="767268603ca0cb0bfe326fa87277f19c419566ef",
    sha256="773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    size=102_469_840,
)
#: The adviser's backbone.
DINOV2 = ModelFile(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    size=88_249_960,
)
#: Only training starts from it.
RESNET18 = ModelFile(
    repository="timm/resnet18.a1_in1k",
    revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
    sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    size=46_807_446,
)


def models_for(sam_size: str) -> tuple[ModelFile, ...]:
    """Returns the models that finding windows needs."""
    return SAM2[sam_size], RESNET50, DINOV2
