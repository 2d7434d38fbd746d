"""A broken package, damaged weights or a full disk get one sentence, and the next try works."""

import errno
import os
import shutil
import sysconfig
import venv
from unittest import mock

import bpy
import pytest

from support.scene_helpers import census, select, windows_in_scene
from windowsmith.cli.main import main
from windowsmith.core.engine.install.environment import Environment
from windowsmith.core.settings import Folders
from windowsmith.scene import engine
from windowsmith.scene.status import status


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise ImportError('DLL load failed', name='torch')", "cannot load torch; install the engine again"),
        ("raise MemoryError", "Memory ran out"),
        ("raise OSError(28, 'No space left on device')", "The disk is full"),
    ],
)
def test_a_fault_in_the_worker_is_one_line_and_the_next_try_works(enriched, tmp_path, monkeypatch, fault, message):
    """The engine is a real environment that borrows our packages, with a broken torch in front of them."""
    venv.create(tmp_path)
    environment = Environment(tmp_path)
    packages = environment.site_packages()
    (packages / "ours.pth").write_text(sysconfig.get_path("purelib"))
    (packages / "torch.py").write_text(fault)
    monkeypatch.setattr(engine, "engine_python", lambda: environment.python)
    before = census()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.windowsmith.enrich()
    assert census() == before
    bpy.ops.windowsmith.doctor()
    assert any("torch cannot be loaded" in text for _, text in status.messages)
    (packages / "torch.py").unlink()
    engine.stop_workers()
    select(windows_in_scene()[0])
    assert bpy.ops.windowsmith.reshape(top=0.1) == {"FINISHED"}


def test_a_cut_weights_file_is_named_by_the_command_and_the_doctor(house, house_folder, models, tmp_path, capsys):
    weights = shutil.copytree(Folders().weights, tmp_path / "weights")
    os.truncate(weights / "prompter.safetensors", 1000)
    assert main(["enrich", str(house_folder), "-o", str(tmp_path / "out"), "--weights", str(weights)]) == 1
    assert "prompter.safetensors is missing or damaged" in capsys.readouterr().err
    assert not list((tmp_path / "out").iterdir())
    assert main(["doctor", "--weights", str(weights)]) == main(["doctor", "--models", str(tmp_path)]) == 1
    printed = capsys.readouterr().out
    assert "PROBLEM The model file" in printed
    assert "PROBLEM sam2.1-hiera-tiny is not in" in printed


def test_a_disk_that_fills_up_leaves_the_earlier_outputs(enriched_file, tmp_path, capfd):
    command = ["enrich", str(enriched_file), "-o", str(tmp_path), "--export", "citygml", "--again"]
    assert main(command) == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with mock.patch("windowsmith.core.formats.report.Report.write", side_effect=OSError(errno.ENOSPC, "full")):
        assert main([*command, "--threshold", "1"]) == 1
    assert "The disk is full" in capfd.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
