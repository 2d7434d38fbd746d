"""A virtual environment on the disk, and the one among them that is the engine."""

import csv
import hashlib
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from ...util.paths import PACKAGE_FOLDER, home_folder
from .plans import TORCH_PINS

REQUIREMENTS = PACKAGE_FOLDER / "core" / "engine" / "requirements.txt"
#: Wheels that the add-on carries, because no package index has them.
BUNDLED_WHEELS = PACKAGE_FOLDER / "wheels"
#: The line of `torch/version.py` that names the CUDA version, as in `cuda: Optional[str] = '13.0'`.
_CUDA_LINE = re.compile(r"""^cuda\b.*=\s*['"]([\d.]+)['"]""", re.MULTILINE)


@dataclass(frozen=True)
class Environment:
    """A virtual environment, which may be incomplete or not exist yet."""

    folder: Path

    @property
    def programs(self) -> Path:
        """The folder of its interpreter and its commands."""
        return self.folder / ("Scripts" if sys.platform == "win32" else "bin")

    @property
    def python(self) -> Path:
        """Its interpreter."""
        return self.programs / ("python.exe" if sys.platform == "win32" else "python")

    def site_packages(self) -> Path | None:
        """Returns the folder of its packages, or None if it has none yet."""
        pattern = "Lib/site-packages" if sys.platform == "win32" else "lib/python*/site-packages"
        return next(self.folder.glob(pattern), None)

    def has_other_torch_than(self, cuda_versions: set[str | None]) -> bool:
        """Whether it holds a PyTorch that was built for none of these CUDA versions. None stands for the CPU."""
        site_packages = self.site_packages()
        if site_packages is None or not (site_packages / "torch" / "version.py").is_file():
            return False
        cuda_line = _CUDA_LINE.search((site_packages / "torch" / "version.py").read_text("utf-8"))
        installed = cuda_line[1] if cuda_line else None
        return installed not in cuda_versions

    def forget_damaged_packages(self) -> None:
        """Removes pip's record of each package that is incomplete, so that pip installs it again."""
        site_packages = self.site_packages()
        if site_packages is None:
            return
        # pip moves a package to such a name while it replaces it, and leaves it there if it is stopped.
        for leftover in site_packages.glob("~*"):
            shutil.rmtree(leftover, ignore_errors=True)
        for dist_info in list(site_packages.glob("*.dist-info")):
            if not _is_complete(dist_info):
                shutil.rmtree(dist_info)
        # `venv` will put an older pip here, which must not mix with what is left of this one.
        if not any(site_packages.glob("pip-*.dist-info")):
            shutil.rmtree(site_packages / "pip", ignore_errors=True)


def _is_complete(dist_info: Path) -> bool:
    """Whether pip finished installing the package, and each of its files is still there in its full size."""
    record = dist_info / "RECORD"
    if not record.is_file() or not (dist_info / "INSTALLER").is_file():
        return False
    with record.open(encoding="utf-8", newline="") as rows:
        for row in csv.DictReader(rows, fieldnames=("path", "hash", "size")):
            # Python makes compiled files again by itself, and the record has no size for itself.
            if row["path"].endswith(".pyc") or not row["size"]:
                continue
            if _size_of(dist_info.parent / row["path"]) != int(row["size"]):
                return False
    return True


def _size_of(path: Path) -> int | None:
    """Returns a file's size, or None if it is missing. It asks the disk once, as PyTorch has many thousand files."""
    try:
        return path.stat().st_size
    except OSError:
        return None


def engine_environment() -> Environment:
    """Returns the engine. Each Python version has its own, since compiled packages are made for one."""
    return Environment(home_folder() / f"engine-{sys.version_info.major}.{sys.version_info.minor}")


def _stamp_file() -> Path:
    """Returns the file that exists once an installation of this release's packages has run to its end."""
    digest = hashlib.sha256(REQUIREMENTS.read_bytes() + " ".join(TORCH_PINS).encode())
    return engine_environment().folder / f"complete-{digest.hexdigest()[:12]}"


def is_installed() -> bool:
    """Whether the engine is complete and can start."""
    stamp = _stamp_file()
    if not stamp.exists() or not engine_environment().python.exists():
        return False
    # An environment borrows the interpreter of the Blender that made it, which may since have been removed.
    base_python = Path(stamp.read_text("utf-8"))
    return base_python.exists()


def mark_installed() -> None:
    """Records that the engine is complete, and which interpreter it borrows."""
    _stamp_file().write_text(sys.executable, "utf-8")
