"""PyTorch's side of the races in networks.py. It runs in a Python of its own, and prints JSON."""

import json
import math
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

BATCH = 128


def epochs(x: torch.Tensor, y: torch.Tensor, *, hidden: int, l2: float, count: int) -> dict[str, object]:
    """Time epochs of fused Adam, on batches cut from one tensor, which is quicker than a DataLoader."""
    layers = torch.nn.Linear(x.shape[1], hidden), torch.nn.ReLU(), torch.nn.Linear(hidden, int(y.max()) + 1)
    model, times = torch.nn.Sequential(*layers), []
    adam = torch.optim.Adam(model.parameters(), weight_decay=l2, fused=True)
    torch.set_flush_denormal(True)  # decayed weights would slow it
    for _ in range(count):
        start = time.perf_counter()
        for rows in torch.randperm(len(x)).split(BATCH):
            adam.zero_grad()
            functional.cross_entropy(model(x.index_select(0, rows)), y[rows]).backward()
            adam.step()
        times.append(time.perf_counter() - start)
    return {"seconds": float(np.median(times))}


def autoencoder(x: torch.Tensor, out: str, *, hidden: int, l2: float, sparsity: list[float]) -> dict[str, object]:
    """Time 200 iterations of L-BFGS from a start drawn as Nadir draws its own, and save the answer."""
    beta, rate = sparsity
    reach, mean = math.sqrt(6 / (x.shape[1] + hidden)), x.mean(0)
    w = torch.empty(x.shape[1], hidden).uniform_(-reach, reach)
    b, c = math.log(rate / (1 - rate)) - mean @ w, mean.logit(0.01)
    variables = [v.requires_grad_() for v in (w, b, c)]
    lbfgs = torch.optim.LBFGS(
        variables, max_iter=200, max_eval=1000, tolerance_change=0, history_size=20, line_search_fn="strong_wolfe"
    )

    def objective() -> torch.Tensor:
        lbfgs.zero_grad()
        codes = torch.addmm(b, x, w).sigmoid_()
        error = functional.mse_loss(torch.addmm(c, codes, w.T).sigmoid_(), x, reduction="sum") / (2 * len(x))
        means = codes.mean(0)
        kl = rate * (rate / means).log() + (1 - rate) * ((1 - rate) / (1 - means)).log()
        value = error + beta * kl.sum() + l2 / 2 * w.square().sum()
        value.backward()
        return value

    start = time.perf_counter()
    lbfgs.step(objective)
    taken = time.perf_counter() - start
    np.savez(out, *(v.detach().numpy() for v in variables))
    return {"seconds": taken, "iterations": lbfgs.state[w]["n_iter"]}


def main(race: str, features: str, other: str, settings: str) -> None:
    """Run one race. The other file has the labels, or takes the answer."""
    torch.manual_seed(0)
    x = torch.from_numpy(np.load(Path(features))).float()
    if race == "epoch":
        result = epochs(x, torch.from_numpy(np.load(other)).long(), **json.loads(settings))
    else:
        result = autoencoder(x, other, **json.loads(settings))
    sys.stdout.write(json.dumps(result | {"version": torch.__version__}))


if __name__ == "__main__":
    main(*sys.argv[1:])
