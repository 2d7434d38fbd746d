"""A local package index of tiny stand-in wheels, against which Install Engine runs in seconds.

pip is real, and so is the environment that it fills. Every other package is an empty stand-in. When that environment is
started as a worker, it hands over to the Python that runs the tests, so that an installed engine really works.
"""

import http.server
import importlib.metadata
import os
import re
import shutil
import sys
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from support.programs import write_program
from windowsmith.core.engine.install.environment import BUNDLED_WHEELS, REQUIREMENTS
from windowsmith.core.engine.install.plans import TORCH_PINS
from windowsmith.core.networks.catalogue import models_for

#: Each index, with the CUDA version of its PyTorch. "standard" stands for PyPI, and the others for PyTorch's own.
INDEXES = {"standard": "13.0" if sys.platform == "linux" else None, "cpu": None, "cu126": "12.6", "cu130": "13.0"}
#: Python runs a line of a .pth file that starts with `import` each time that it starts.
HAND_OVER = (
    "import os, subprocess, sys; sys.orig_argv[-1].endswith('launch.py')"
    f" and os._exit(subprocess.call([{sys.executable!r}, *sys.orig_argv[1:]]))\n"
)


def write_wheel(index_folder, name, version, files):
    """Writes a pure wheel into the package's folder of an index. `files` maps each path to its content."""
    stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
    metadata = {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    contents = files | metadata
    folder = index_folder / canonicalize_name(name)
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        record = [f"{stem}.dist-info/RECORD,,"]
        for path, content in contents.items():
            wheel.writestr(path, content)
            record.append(f"{path},,{wheel.getinfo(path).file_size}")
        wheel.writestr(f"{stem}.dist-info/RECORD", "\n".join(record))


def write_real_pip(index_folder):
    """Packs the pip that the tests' own environment has."""
    pip = importlib.metadata.distribution("pip")
    files = {
        file.as_posix(): file.read_binary() for file in pip.files if file.parts[0] == "pip" and file.suffix != ".pyc"
    }
    write_wheel(index_folder, "pip", pip.version, files)


def write_pytorch(index_folder, cuda):
    """Writes torch and torchvision at their pins. As on the real indexes, only PyPI's version has no suffix."""
    suffix = "" if index_folder.name == "standard" else f"+{index_folder.name}"
    files = {
        "torch": {"torch/version.py": f"cuda: Optional[str] = {cuda!r}\n", "hand_over.pth": HAND_OVER},
        "torchvision": {"torchvision/__init__.py": ""},
    }
    for pin in TORCH_PINS:
        name, version = pin.split("==")
        write_wheel(index_folder, name, version + suffix, files[name])


def lowest_allowed_versions():
    """Returns a version of each package that the engine or a bundled wheel requires."""
    lines = []
    for path in BUNDLED_WHEELS.glob("*.whl"):
        [wheel] = importlib.metadata.distributions(path=[str(path)])
        lines += [line for line in wheel.requires if "extra ==" not in line]
    lines += [line for line in REQUIREMENTS.read_text().splitlines() if line and not line.startswith("#")]
    versions = {}
    for line in lines:
        lower_bound = re.search(r"[>=]=([\w.]+)", line)
        version = Version(lower_bound[1] if lower_bound else "0.1")
        name = canonicalize_name(Requirement(line).name)
        versions[name] = max(version, versions.get(name, version))
    return versions


def write_indexes(folder):
    for name, cuda in INDEXES.items():
        write_pytorch(folder / name, cuda)
    write_real_pip(folder / "standard")
    for name, version in lowest_allowed_versions().items():
        if name not in ("torch", "torchvision"):
            write_wheel(folder / "standard", name, version, {f"{name}/__init__.py": "# A stand-in.\n"})


class StandInIndex:
    """The running index. `variables` are the environment variables under which Install Engine uses nothing else."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        #: The file names of the wheels that were fetched.
        self.downloads = []
        #: A request whose path holds one of these texts fails.
        self.blocked = []
        self.variables = {}

    def set_card(self, driver=None, compute_capability=None):
        """Has `nvidia-smi` report that card. Without arguments, it reports none."""
        answer = f"echo {driver}, {compute_capability}" if driver else "exit 9"
        write_program(self.folder / "bin" / "nvidia-smi", answer)


class IndexHandler(http.server.SimpleHTTPRequestHandler):
    """Serves the folder. A folder's listing is all that pip needs of an index."""

    def __init__(self, index, *arguments):
        self.index = index
        super().__init__(*arguments, directory=index.folder / "indexes")

    def do_GET(self):
        if any(text in self.path for text in self.index.blocked):
            self.send_error(403)
            return
        if self.path.endswith(".whl"):
            self.index.downloads.append(Path(self.translate_path(self.path)).name)
        super().do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def stand_in_index(folder, models_folder=None):
    """Builds the wheels in `folder` and serves them, for a computer without a GPU.

    Args:
        models_folder: Models that are downloaded already. The new WINDOWSMITH_HOME gets a copy of the default ones.
    """
    index = StandInIndex(folder)
    write_indexes(folder / "indexes")
    index.set_card()
    index.home.mkdir()
    if models_folder:
        for model in models_for("tiny"):
            shutil.copytree(model.path(models_folder).parent, model.path(index.home / "models").parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(IndexHandler, index)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        # pip ignores a variable that is empty.
        index.variables = {name: "" for name in os.environ if name.startswith("PIP_")} | {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{address}/standard",
            "PIP_NO_CACHE_DIR": "1",
            "PIP_COMPILE": "0",
            "WINDOWSMITH_HOME": str(index.home),
            "WINDOWSMITH_TORCH_INDEX": address,
            "WINDOWSMITH_PIP_INDEX_ONLY": "",
            "HF_HUB_OFFLINE": "1",
            "NO_PROXY": "127.0.0.1",
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        }
        try:
            yield index
        finally:
            server.shutdown()
