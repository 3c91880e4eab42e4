"""Networks against PyTorch on the CPU, on Fashion-MNIST."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from generators import Array
from machine import heading, installed, output, row
from nadir import Nadir, Run
from workloads import Shelf

L2, BETA, RATE = 1e-4, 0.1, 0.1  # Nadir's defaults, which PyTorch is given too
ENOUGH_ACCURACY = 0.88


def pytorch(*arguments: object, **settings: object) -> dict[str, Any]:
    """Run pytorch.py, in a prefix of its own so that its BLAS does not become the other peers'."""
    python = installed("pytorch", "python", "pytorch-cpu", "numpy")
    script = Path(__file__).with_name("pytorch.py")
    return dict(json.loads(output(python, script, *arguments, json.dumps(settings))))


def fit(nadir: Nadir, *options: object) -> Run:
    """Train a model, and save it in the scratch folder."""
    start = time.perf_counter()
    printed = output(nadir.binary, "fit", *options, "-o", nadir.scratch / "model.json", "--json")
    return Run(time.perf_counter() - start, json.loads(printed))


def accuracy(nadir: Nadir, shelf: Shelf) -> bool:
    """Train 256 hidden units with no tuning, and score the test images."""
    (x, y), (test_x, test_y) = shelf.files("fashion"), shelf.files("fashion_test")
    run = fit(nadir, x, "--labels", y, "--model", "softmax", "--hidden", 256)
    scores = json.loads(
        output(nadir.binary, "eval", nadir.scratch / "model.json", test_x, "--labels", test_y, "--json")
    )
    heading("Epochs", "Time", "Test accuracy")
    row([str(run.report["iterations"]), f"{run.seconds:.1f} s", f"{scores['accuracy']:.2%}"])
    return shelf.scale < 1 or bool(scores["accuracy"] >= ENOUGH_ACCURACY)


def epoch(nadir: Nadir, shelf: Shelf) -> bool:
    """Time Adam's steps, and also the difference between a long fit and a short one, which has all that recurs."""
    (x, y), turns, epochs = shelf.files("fashion"), 5, 5
    options = (x, "--labels", y, "--model", "softmax", "--hidden", 256, "--batch-size", 128)
    traces, times = nadir.scratch / "traces.csv", []
    for _ in range(turns):  # the machine's speed drifts, so the two take turns
        theirs = pytorch("epoch", x, y, hidden=256, l2=L2, count=epochs)
        race = "--hold-out", 0, "--solvers", "adam", "--epochs", epochs, "--traces", traces
        output(nadir.binary, "compare", *options, *race)
        steps = np.median(np.diff(np.genfromtxt(traces, delimiter=",", names=True)["seconds"]))
        short, long = (fit(nadir, *options, "--early-stopping", 0, "--epochs", n).solving for n in (1, 1 + epochs))
        times.append((theirs["seconds"], steps, (long - short) / epochs))
    peer, *own = np.array(times).T
    heading("An epoch of Adam", "Nadir", f"PyTorch {theirs['version']}, fused Adam", "Ratio", "Its range")
    for name, ours in zip(("its steps", "as fit runs it"), own, strict=True):
        ratios = peer / ours
        medians = f"{np.median(ours):.2f} s", f"{np.median(peer):.2f} s", f"{np.median(ratios):.2f}"
        row([name, *medians, f"{ratios.min():.2f} to {ratios.max():.2f}"])
    return True


def reconstruction(x: Array, w: Array, b: Array, c: Array) -> float:
    """Evaluate an autoencoder in float64, with none of the code that trained it."""
    w = w.astype(float).reshape(len(c), len(b))
    codes = special.expit(x @ w + b)
    error, means = special.expit(codes @ w.T + c) - x, codes.mean(axis=0)
    sparsity = special.rel_entr(RATE, means).sum() + special.rel_entr(1 - RATE, 1 - means).sum()
    return float(np.vdot(error, error) / (2 * len(x)) + BETA * sparsity + L2 / 2 * np.vdot(w, w))


def autoencoder(nadir: Nadir, shelf: Shelf) -> bool:
    """Give Nadir more epochs until it is as low as 200 iterations of PyTorch's L-BFGS, and time that last run."""
    hidden, file, answer = 196, nadir.scratch / "images.npy", nadir.scratch / "answer.npz"
    images = np.load(shelf.files("fashion")[0])
    np.save(file, images[: len(images) // 6])
    x = np.load(file).astype(float)
    theirs = pytorch("autoencoder", file, answer, hidden=hidden, l2=L2, sparsity=[BETA, RATE])
    goal = reconstruction(x, *np.load(answer).values())
    for epochs in (round(10 * 2 ** (step / 2)) for step in range(13)):
        run = fit(nadir, file, "--model", "autoencoder", "--hidden", hidden, "--early-stopping", 0, "--epochs", epochs)
        network = json.loads((nadir.scratch / "model.json").read_text())["network"]
        layer = network["layers"][0]
        reached = reconstruction(x, *map(np.array, (layer["weights"], layer["bias"], network["decoder_bias"])))
        if reached <= goal:
            break
    heading("Race", "Nadir", "Time", "Objective", "Peer", "Time", "Objective", "Ratio")
    ours = [f"{epochs} epochs of Adam", f"{run.seconds:.1f} s", f"{reached:.4f}"]
    peer = [f"PyTorch {theirs['version']}, {theirs['iterations']} iterations of L-BFGS", f"{theirs['seconds']:.1f} s"]
    ratio = f"{theirs['seconds'] / run.seconds:.1f}" if reached <= goal else "none: Nadir's objective is higher"
    row([f"autoencoder, {len(x):,} images", *ours, *peer, f"{goal:.4f}", ratio])
    return reached <= goal


RACES = {race.__name__: race for race in (accuracy, epoch, autoencoder)}
