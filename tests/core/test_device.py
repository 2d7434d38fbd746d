"""Precision, batches, running out of memory, and CUDA against the CPU."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.helpers import assert_same_windows
from windowsmith.core.detection.default_preset import find_on_walls
from windowsmith.core.detection.loaded_networks import load_networks
from windowsmith.core.errors import EngineError
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.networks.batching import in_batches, map_in_parallel
from windowsmith.core.networks.close_up_encoder import encode_close_ups
from windowsmith.core.networks.device import Device, gpu_works
from windowsmith.core.networks.sam import load_sam
from windowsmith.core.pipelines.find_windows import find_windows
from windowsmith.core.pipelines.wall_pictures import WallView
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.util.stopwatch import Stopwatch

FULL_PRECISION = Device(torch.device("cpu"), torch.float32)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def outlines(house, folder, device):
    findings = find_windows(WallSet([house.building]), Settings(device=device), Folders(), folder)
    return np.array([window.outline for window in findings.windows[0]]), findings.device


def search(house, device, walls):
    surfaces = list(WallSet([house.building]).legible(house.building))[walls]
    # Each wall counts as a building of its own, and so shares no window type with another.
    pictures = [WallView.whole(surface).picture(building=surface) for surface in surfaces]
    return find_on_walls(pictures, Settings(), load_networks(device, "tiny", "edsr", Folders()), Stopwatch())


def assert_same_boxes(found, expected):
    assert len(found) == len(expected)
    assert all(np.allclose(a.points, b.points, atol=0.05) for a, b in zip(found, expected, strict=True))


@pytest.fixture
def four_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


def test_batches_shrink_until_they_fit_in_memory():
    def work(numbers):
        if len(numbers) > 3:
            raise torch.OutOfMemoryError
        return torch.tensor(numbers) * 2

    results = Device.choose("cpu").run(work, range(20), [0] * 20, [1 / 16] * 20)
    assert dict(results) == {number: 2 * number for number in range(20)}


def test_one_item_that_does_not_fit_is_an_error():
    def work(numbers):
        raise torch.OutOfMemoryError

    with pytest.raises(torch.OutOfMemoryError):
        list(Device.choose("cpu").run(work, range(20), [0] * 20, [1 / 16] * 20))


@given(kinds=st.lists(st.integers(1, 5)), budget=st.integers(1, 12))
def test_each_item_is_in_one_batch_of_its_own_kind_within_the_budget(kinds, budget):
    batches = in_batches(kinds, kinds, budget)
    assert sorted(index for batch in batches for index in batch) == list(range(len(kinds)))
    for batch in batches:
        assert len({kinds[index] for index in batch}) == 1
        assert len(batch) == 1 or sum(kinds[index] for index in batch) <= budget


def test_lanes_share_the_threads_and_leave_the_programs_own_alone(four_threads):
    assert list(map_in_parallel(lambda _: torch.get_num_threads(), range(8))) == [1] * 8
    assert list(map_in_parallel(lambda _: torch.get_num_threads(), range(1))) == [4]
    with ThreadPoolExecutor(1) as newcomer:
        assert newcomer.submit(torch.get_num_threads).result() == 4


def test_a_buildings_windows_do_not_depend_on_the_buildings_in_its_batch(house, models):
    together = search(house, FULL_PRECISION, slice(None))
    for wall in (0, len(together) - 1):
        [alone] = search(house, FULL_PRECISION, slice(wall, wall + 1))
        assert_same_boxes(alone, together[wall])


def test_on_another_device_nothing_but_the_results_comes_back(house, models, monkeypatch):
    """PyTorch's meta device holds no data. Reading from it fails, as does mixing its tensors with the processor's."""
    run = Device.run
    recorded = []
    events = []

    def record(*arguments):
        recorded.append(dict(run(*arguments)))
        return recorded[-1].items()

    monkeypatch.setattr(Device, "run", record)
    expected = search(house, FULL_PRECISION, slice(None))
    assert all(recorded), "each of the three networks must have work"

    def replay(device, work, *arguments):
        answers = recorded.pop(0)
        events.clear()
        for index, result in run(device, lambda some: events.append("work") or work(some), *arguments):
            assert result.shape == answers[index].shape
            yield index, answers[index]
        assert events == sorted(events, reverse=True), "no result may be waited for while there is work to hand out"

    monkeypatch.setattr(Device, "run", replay)
    monkeypatch.setattr(Device, "fetch", lambda _, values: events.append("fetch") or np.empty(values.shape))
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    found = search(house, Device(torch.device("meta"), torch.float32), slice(None))
    assert not recorded
    for own, wanted in zip(found, expected, strict=True):
        assert_same_boxes(own, wanted)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_asking_for_absent_cuda_is_refused():
    with pytest.raises(EngineError, match="no CUDA device"):
        Device.choose("cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_a_card_that_runs_no_kernel_is_left_alone(models, monkeypatch):
    """PyTorch reports such a card as available. Here, as there, anything that is sent to it fails."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    gpu_works.cache_clear()
    device = Device.choose("auto")
    assert device.where.type == "cpu"
    assert load_sam("tiny", models, device).device.type == "cpu"
    with pytest.raises(EngineError, match="no CUDA device that works"):
        Device.choose("cuda")


@pytest.mark.parametrize("side", [128, 288])
def test_close_ups_are_encoded_as_sam2_itself_does_it(models, side):
    trunk = load_sam("tiny", models, FULL_PRECISION).image_encoder.trunk
    pictures = torch.randn(1, 3, side, side, generator=torch.Generator().manual_seed(0))
    with torch.inference_mode():
        torch.testing.assert_close(encode_close_ups(trunk, pictures), trunk(pictures), atol=1e-3, rtol=1e-3)


def test_a_result_that_is_no_number_is_an_error_and_not_a_blank_wall():
    with pytest.raises(EngineError, match="gave no number"):
        list(FULL_PRECISION.run(lambda items: torch.full((len(items), 3), torch.nan), [0], [0], [1]))


def test_half_precision_finds_the_same_windows(house, models, tmp_path, monkeypatch):
    """Where the processor has no bf16, PyTorch emulates it."""
    found = {}
    for native in (False, True):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda native=native: native)
        monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda native=native: native)
        windows, name = outlines(house, tmp_path, "cpu")
        found[name] = windows
    assert_same_windows(found["cpu, bfloat16"], found["cpu, float32"], least_iou=0.9)


@needs_cuda
def test_cuda_finds_the_same_windows_as_the_cpu(house, models, tmp_path):
    on_cuda, name = outlines(house, tmp_path, "auto")
    assert name.startswith("cuda")
    assert_same_windows(on_cuda, outlines(house, tmp_path, "cpu")[0], least_iou=0.9)
