"""Install plans, model downloads from a local mock of the hub, and the extension's zip."""

import hashlib
import http.server
import subprocess
import sys
import threading
import time
import tomllib
import zipfile
from pathlib import Path

import pytest
from huggingface_hub import constants

from windowsmith.core.engine.install import plans
from windowsmith.core.engine.install.plans import Machine, plan_for
from windowsmith.core.errors import EngineError
from windowsmith.core.networks.catalogue import ModelFile
from windowsmith.core.networks.download import download

ROOT = Path(__file__).parents[2]
CONTENT = bytes(range(256)) * 400
MODEL = ModelFile("makers/model", "a" * 40, hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))


@pytest.mark.parametrize(
    ("machine", "sources"),
    [
        (Machine("Linux", "x86_64"), [("CPU", "cpu"), ("CUDA 13.0", "")]),
        (Machine("Linux", "x86_64", 580, 9.0), [("CUDA 13.0", "")]),
        (Machine("Linux", "x86_64", 550, 8.6), [("CUDA 12.6", "cu126")]),
        (Machine("Windows", "AMD64"), [("CPU", "")]),
        (Machine("Windows", "AMD64", 591, 12.0), [("CUDA 13.0", "cu130")]),
        (Machine("Windows", "AMD64", 581, 6.1), [("CUDA 12.6", "cu126")]),
        (Machine("Windows", "AMD64", 474, 3.5), [("CPU", "")]),
        (Machine("Darwin", "arm64"), [("CPU", "")]),
    ],
)
def test_each_machine_gets_the_build_that_pytorch_supports_on_it(machine, sources, monkeypatch):
    monkeypatch.delenv("WINDOWSMITH_PIP_INDEX_ONLY", raising=False)
    assert [(source.build, source.index.rpartition("/")[2]) for source in plan_for(machine)] == sources


def test_an_intel_mac_is_refused_before_any_download():
    with pytest.raises(EngineError, match="no build for this processor"):
        plan_for(Machine("Darwin", "x86_64"))


@pytest.fixture
def hub(monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        body, status, downloads = CONTENT, 200, 0

        def do_HEAD(self):
            self.send_response(Handler.status)
            for name, value in (("Content-Length", len(CONTENT)), ("ETag", '"tag"'), ("X-Repo-Commit", MODEL.revision)):
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            Handler.downloads += 1
            self.do_HEAD()
            self.wfile.write(Handler.body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        yield Handler
        server.shutdown()


def test_a_model_is_downloaded_once_and_again_when_cut_short(hub, tmp_path):
    steps = []
    path = download(MODEL, tmp_path, lambda done, step: steps.append(done))
    assert path.read_bytes() == CONTENT
    assert steps[-1] == 1
    download(MODEL, tmp_path)
    assert hub.downloads == 1
    path.write_bytes(CONTENT[:100])
    assert download(MODEL, tmp_path).read_bytes() == CONTENT


def test_a_wrong_checksum_leaves_no_model_and_the_next_try_works(hub, tmp_path):
    hub.body = CONTENT[::-1]
    with pytest.raises(EngineError, match="checksum"):
        download(MODEL, tmp_path)
    assert not MODEL.is_in(tmp_path)
    hub.body = CONTENT
    assert download(MODEL, tmp_path).read_bytes() == CONTENT


def test_a_connection_that_drops_is_one_sentence_and_the_next_try_works(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    hub.body = b""
    with pytest.raises(EngineError, match="could not be downloaded"):
        download(MODEL, tmp_path)
    hub.body = CONTENT
    assert download(MODEL, tmp_path).read_bytes() == CONTENT


def test_a_refused_download_is_one_sentence(hub, tmp_path):
    hub.status = 404
    with pytest.raises(EngineError, match=r"^model could not be downloaded \(\w+\); check"):
        download(MODEL, tmp_path)


def test_versions_agree():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
    assert all(pin in (ROOT / "scripts" / "set_up.py").read_text() for pin in plans.TORCH)


INSTALLED = """
import sys, bpy
archive, model, python, models = sys.argv[1:]
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
preferences = bpy.context.preferences.addons["bl_ext.user_default.windowsmith"].preferences
preferences.python, preferences.models = python, models
bpy.ops.wm.obj_import(filepath=model)
bpy.ops.windowsmith.enrich()
heavy = {"torch", "cv2", "scipy", "shapely", "windowsmith"} & sys.modules.keys()
print("RESULT", len(bpy.context.active_object.children), heavy, flush=True)
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.windowsmith")
"""


def test_the_zip_installs_and_runs_on_an_existing_environment(house, house_folder, models, tmp_path, monkeypatch):
    subprocess.run([sys.executable, ROOT / "scripts" / "run.py", "zip", tmp_path], check=True)
    [archive] = tmp_path.glob("*.zip")
    assert "wheels/sam2-1.1.0-py3-none-any.whl" in zipfile.ZipFile(archive).namelist()
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(tmp_path))
    monkeypatch.setenv("WINDOWSMITH_HOME", str(tmp_path / "home"))
    command = [sys.executable, "-c", INSTALLED, archive, house_folder / "house.obj", sys.prefix, models]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert f"RESULT {len(house.windows)} set()" in run.stdout, run.stdout + run.stderr
