"""Which PyTorch a machine gets, which machines are refused, and how pip's output becomes progress."""

import struct

import pytest

from windowsmith.core.engine.install.commands import PipOutput
from windowsmith.core.engine.install.machine import Machine, NvidiaCard, dll_version
from windowsmith.core.engine.install.plans import plan_for
from windowsmith.core.errors import EngineError


def linux(card=None):
    return Machine("Linux", "x86_64", card)


def windows(card=None, visual_cpp=(14, 40)):
    return Machine("Windows", "AMD64", card, visual_cpp=visual_cpp)


def builds_and_indexes(machine):
    return [(source.build, source.index) for source in plan_for(machine)]


@pytest.fixture(autouse=True)
def default_indexes(monkeypatch):
    monkeypatch.delenv("WINDOWSMITH_PIP_INDEX_ONLY", raising=False)
    monkeypatch.delenv("WINDOWSMITH_TORCH_INDEX", raising=False)


@pytest.mark.parametrize(
    ("machine", "sources"),
    [
        (linux(), [("CPU", "https://download.pytorch.org/whl/cpu"), ("CUDA 13.0", None)]),
        (linux(NvidiaCard(580, 9.0)), [("CUDA 13.0", None)]),
        (linux(NvidiaCard(550, 8.6)), [("CUDA 12.6", "https://download.pytorch.org/whl/cu126")]),
        (windows(), [("CPU", None)]),
        (windows(NvidiaCard(591, 12.0)), [("CUDA 13.0", "https://download.pytorch.org/whl/cu130")]),
        (windows(NvidiaCard(581, 6.1)), [("CUDA 12.6", "https://download.pytorch.org/whl/cu126")]),
        (windows(NvidiaCard(474, 3.5)), [("CPU", None)]),
        (Machine("Darwin", "arm64", darwin_release=23), [("CPU", None)]),
    ],
)
def test_each_machine_gets_the_build_that_pytorch_supports_on_it(machine, sources):
    assert builds_and_indexes(machine) == sources


def test_pips_own_index_can_be_made_the_only_one(monkeypatch):
    monkeypatch.setenv("WINDOWSMITH_PIP_INDEX_ONLY", "1")
    assert builds_and_indexes(linux()) == [("CUDA 13.0", None)]
    assert builds_and_indexes(windows(NvidiaCard(591, 12.0))) == [("CPU", None)]


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (Machine("Darwin", "x86_64", darwin_release=24), "no build for Intel Macs"),
        (Machine("Darwin", "arm64", darwin_release=22), "needs macOS 14 or later"),
        (Machine("Windows", "ARM64"), "no build for Windows on Arm"),
        (windows(visual_cpp=None), r"Visual C\+\+ runtime, which is missing; install"),
        (windows(visual_cpp=(14, 36)), r"Visual C\+\+ runtime is too old for PyTorch; install"),
    ],
)
def test_a_machine_that_cannot_run_pytorch_is_told_why_before_any_download(machine, cause):
    with pytest.raises(EngineError, match=cause):
        plan_for(machine)


def test_a_dlls_version_is_read_from_its_version_record(tmp_path):
    library = tmp_path / "msvcp140.dll"
    assert dll_version(library) is None
    library.write_bytes(b"MZ, and no version")
    assert dll_version(library) is None
    version_14_44 = 14 << 16 | 44
    library.write_bytes(b"MZ.." + struct.pack("<4I", 0xFEEF04BD, 0x10000, version_14_44, 0))
    assert dll_version(library) == (14, 44)


def test_pips_byte_counts_add_up_across_files():
    reports = []
    output = PipOutput("Installing", 100, lambda done, label: reports.append((round(done, 3), label)))
    for megabytes in (0, 30, 50, 0, 25, 0, 80):
        output.read(f"Progress {megabytes * 10**6} of 80000000\n")
    assert [done for done, _ in reports] == [0, 0.24, 0.4, 0.4, 0.6, 0.6, 0.8]
    assert reports[-1][1] == "Installing: 150 MB"
    assert not output.is_disk_full
    output.read("ERROR: Could not install packages due to an OSError: [Errno 28] Kein Platz\n")
    assert output.is_disk_full
