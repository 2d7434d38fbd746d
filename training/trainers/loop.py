"""The optimisation loop that every trainer shares."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from ...core.networks.device import Device
from ...core.util.files import atomic_write

CHECKPOINT_EVERY = 100
PATIENCE = 3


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
        return np.random.default_rng([self.seed, *key])


def fit(
    run: Run,
    name: str,
    network: nn.Module,
    loss_of: Callable[[Generator], Tensor],
    rate: float,
    unseen_loss: Callable[[], float] | None = None,
) -> None:
    """AdamW with a cosine schedule. Each step has its own random stream, so a resumed run sees the same data.

    With `unseen_loss`, it stops once that has not fallen over several checkpoints.
    """
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, weight_decay=0.02, fused=True)
    run.output.mkdir(parents=True, exist_ok=True)
    checkpoint = run.output / f"{name}-seed{run.seed}-steps{run.steps}.checkpoint"
    start, history = 0, list[float]()
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=run.device.where, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        start, history = saved["step"], saved["history"]
    network.train()
    recent = None
    steps = tqdm(range(start, run.steps), name, initial=start, total=run.steps, mininterval=2)
    for step in steps:
        warm_up = min(1, (step + 1) / (0.03 * run.steps))
        optimiser.param_groups[0]["lr"] = (
            run.pace * rate * warm_up * (0.505 + 0.495 * math.cos(math.pi * step / run.steps))
        )
        loss = loss_of(run.generator(0, step))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(trained, 5.0)
        optimiser.step()
        recent = loss.item() if recent is None else 0.98 * recent + 0.02 * loss.item()
        steps.set_postfix(loss=f"{recent:.4f}", refresh=False)
        if (step + 1) % CHECKPOINT_EVERY == 0:
            with torch.no_grad():
                history += [unseen_loss()] if unseen_loss else []
            if len(history) > PATIENCE and min(history[-PATIENCE:]) > min(history):
                steps.write(f"Stopped early at step {step + 1}: the loss on unseen pictures no longer falls.")
                break
            with atomic_write(checkpoint) as partial:
                state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step + 1}
                torch.save(state | {"history": history}, partial)
    network.eval()
    checkpoint.unlink(missing_ok=True)
