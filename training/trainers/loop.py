"""The optimisation loop that every trainer shares."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from ...core.errors import EngineError
from ...core.networks.device import Device
from ...core.util.atomic import atomic_write

CHECKPOINT_EVERY = 100
#: Early stopping waits for this many checkpoints without a lower loss.
PATIENCE = 3
WEIGHT_DECAY = 0.02
LONGEST_GRADIENT = 5.0
#: The share of the steps over which the learning rate rises, and the share of the rate that is left at the end.
WARM_UP_SHARE = 0.03
FINAL_RATE_SHARE = 0.01


@dataclass(frozen=True)
class Run:
    """What a training command is asked for."""

    output: Path
    models_folder: Path
    device: Device
    steps: int
    seed: int
    #: Multiplies each network's own learning rate.
    pace: float = 1

    def generator(self, *key: int) -> Generator:
        """Returns the run's random stream for one purpose. The same key gives the same stream."""
        return np.random.default_rng([self.seed, *key])

    def rate_share(self, step: int) -> float:
        """Returns the share of the learning rate at a step: a short warm-up, and then half a cosine."""
        warm_up = min(1, (step + 1) / (WARM_UP_SHARE * self.steps))
        cosine = (1 + math.cos(math.pi * step / self.steps)) / 2
        return self.pace * warm_up * (FINAL_RATE_SHARE + (1 - FINAL_RATE_SHARE) * cosine)


def fit(
    run: Run,
    name: str,
    network: nn.Module,
    loss_of: Callable[[Generator], Tensor],
    rate: float,
    unseen_loss: Callable[[], float] | None = None,
    before_step: Callable[[int], None] | None = None,
) -> None:
    """Trains a network with AdamW, and resumes from its checkpoint if an earlier run was stopped.

    Args:
        loss_of: Draws a batch from a random stream, and returns its loss. Each step has its own stream, so a resumed
            run sees the same data as a whole one.
        unseen_loss: Measures the loss on data that is held back. Training stops once that has not fallen over several
            checkpoints, and the network is left as it was at its lowest.
        before_step: Is told each step's number.
    """
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, weight_decay=WEIGHT_DECAY, fused=True)
    run.output.mkdir(parents=True, exist_ok=True)
    checkpoint = run.output / f"{name}-seed{run.seed}-steps{run.steps}.checkpoint"
    first_step = 0
    history: list[float] = []
    best: dict[str, Tensor] = {}
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=run.device.where, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first_step = saved["step"]
        history = saved["history"]
        best = saved.get("best") or copy.deepcopy(network.state_dict())

    network.train()
    smoothed_loss = None
    steps = tqdm(range(first_step, run.steps), name, initial=first_step, total=run.steps, mininterval=2)
    for step in steps:
        optimiser.param_groups[0]["lr"] = rate * run.rate_share(step)
        if before_step:
            before_step(step)
        loss = _take_step(optimiser, trained, loss_of(run.generator(0, step)))
        smoothed_loss = loss if smoothed_loss is None else 0.98 * smoothed_loss + 0.02 * loss
        steps.set_postfix(loss=f"{smoothed_loss:.4f}", refresh=False)
        if (step + 1) % CHECKPOINT_EVERY:
            continue
        if unseen_loss:
            with torch.no_grad():
                history.append(unseen_loss())
            if history[-1] == min(history):
                best = copy.deepcopy(network.state_dict())
            if min(history[-PATIENCE:]) > min(history):
                steps.write(f"Stopped early at step {step + 1}: the loss on unseen pictures no longer falls.")
                network.load_state_dict(best)
                break
        saved = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        with atomic_write(checkpoint) as partial:
            torch.save(saved | {"step": step + 1, "history": history, "best": best}, partial)
    network.eval()
    checkpoint.unlink(missing_ok=True)


def _take_step(optimiser: torch.optim.Optimizer, trained: list[nn.Parameter], loss: Tensor) -> float:
    """Moves the weights against a loss's gradient, and returns the loss."""
    if not loss.isfinite():
        raise EngineError("The training loss is no longer a number; train again with a lower --pace.")
    optimiser.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(trained, LONGEST_GRADIENT)
    optimiser.step()
    return loss.item()
