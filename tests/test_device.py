"""Precision, running out of memory, and CUDA against the CPU."""

import numpy as np
import pytest
import torch
from helpers import assert_same_windows

from windowsmith.core.detection.device import Device
from windowsmith.core.enrich import find_windows
from windowsmith.core.errors import EngineError
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.site import Site

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def outlines(house, folder, device):
    findings = find_windows(Site([house.building]), Settings(device=device), Folders(), folder)
    return np.array([window.outline for window in findings.windows[0]]), findings.device


def test_batches_shrink_until_they_fit_in_memory():
    def work(part):
        if part.stop - part.start > 3:
            raise torch.OutOfMemoryError
        return torch.arange(20)[part]

    assert Device.choose("cpu").batched(work, 20, 16).tolist() == list(range(20))


def test_one_item_that_does_not_fit_is_an_error():
    def work(part):
        raise torch.OutOfMemoryError

    with pytest.raises(torch.OutOfMemoryError):
        Device.choose("cpu").batched(work, 20, 16)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_asking_for_absent_cuda_is_refused():
    with pytest.raises(EngineError, match="no CUDA device"):
        Device.choose("cuda")


def test_half_precision_finds_the_same_windows(house, models, tmp_path, monkeypatch):
    """Where the processor has no bf16, PyTorch emulates it."""
    found = {}
    for native in (False, True):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda native=native: native)
        windows, name = outlines(house, tmp_path, "cpu")
        found[name] = windows
    assert_same_windows(found["cpu, bfloat16"], found["cpu, float32"], least_iou=0.9)


@needs_cuda
def test_cuda_finds_the_same_windows_as_the_cpu(house, models, tmp_path):
    on_cuda, name = outlines(house, tmp_path, "auto")
    assert name.startswith("cuda")
    assert_same_windows(on_cuda, outlines(house, tmp_path, "cpu")[0], least_iou=0.9)
