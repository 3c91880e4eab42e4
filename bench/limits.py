"""How near Nadir comes to what the machine allows."""

import re
import timeit
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from generators import UnavailableError
from machine import CORES, REPOSITORY, heading, output, row, say, vector_instructions, watch
from nadir import ACCURACY, Nadir, Run
from races import PATH
from workloads import Shelf, Workload, workload

DENSE = ["fashion", "speech", "tall"]


def go_benchmarks(pattern: str, threads: int, duration: str) -> Iterator[tuple[list[str], dict[str, float]]]:
    """Run benchmarks of the kernels, and yield the parts of each one's name, and its figures by unit."""
    flags = ["-run=-", f"-bench={pattern}", f"-cpu={threads}", f"-benchtime={duration}"]
    printed = output("go", "test", "-C", REPOSITORY, "./internal/kernel", *flags)
    for name, figures in re.findall(r"^Benchmark\w+/(\S+?)(?:-\d+)?[ \t]+\d+[ \t]+(.*)", printed, re.MULTILINE):
        yield name.split("/"), {unit: float(value) for value, unit in re.findall(r"(\S+) (\S+)", figures)}


def passes() -> None:
    """Compare a value-and-gradient pass with the limit that bandwidth and peak arithmetic set."""
    heading("Shape", "Threads", "Pass", "Bandwidth", "Peak", "Share of the limit")
    for threads in sorted({1, CORES}):
        for (shape,), f in go_benchmarks("^BenchmarkPass$", threads, "20x"):
            measured = f"{f['ns/op'] / 1e6:.1f} ms", f"{f['GB/s']:.0f} GB/s", f"{f['GFLOP/s']:.0f} GFLOP/s"
            row([shape, str(threads), *measured, f"{f['%limit']:.0f}%"])


def matmul_seconds(kind: str, rows: int, cols: int, outputs: int = 0) -> float:
    """Time NumPy's version of a product, at its best. A Gram matrix's kind is its element type."""
    random = np.random.default_rng(0)
    x, coef, scores = random.random((rows, cols)), random.random((cols, outputs)), random.random((rows, outputs))
    if outputs:
        a, b = (x, coef) if kind == "Mul" else (x.T, scores)
    else:
        b = x.astype(kind)
        a = b.T
    c, burst = a @ b, 1 + 1_000_000 // (a.size * b.shape[1] + 10_000)
    return float(min(timeit.repeat(lambda: np.matmul(a, b, c), number=burst, repeat=100)) / burst)


def products() -> None:
    """Compare the products on a block of rows with NumPy's, on one thread."""
    heading("Product", "Shape", "Nadir, GFLOP/s", "NumPy", "Share", "NumPy on 32 blocks at once", "Share")
    for (kind, shape), figures in go_benchmarks("^Benchmark(Products|AddGram)$", 1, "200ms"):
        rows, *rest = map(int, shape.split("x"))
        with threadpool_limits(1):
            call = matmul_seconds("Mul", 1, 1, 1)  # Python's share, which is not the fault of BLAS
            times = [(matmul_seconds(kind, n * rows, *rest) - call) / n for n in (1, 32)]
        ours = figures["GFLOP/s"]
        theirs = [ours * figures["ns/op"] / (1e9 * time) for time in times]
        name = kind if "Mul" in kind else f"AddGram, {kind}"
        row([name, shape, f"{ours:.1f}", *(cell for rate in theirs for cell in (f"{rate:.1f}", f"{ours / rate:.0%}"))])


def each(shelf: Shelf, names: list[str]) -> Iterator[tuple[str, Workload]]:
    """Yield the workloads that this machine has."""
    for name in names:
        try:
            yield name, workload(name, shelf)
        except UnavailableError as lack:
            row([name, f"skipped: {lack}"])


def options(name: str) -> tuple[object, ...]:
    """Return what a race adds to its workload's command."""
    return PATH if name == "wide-cv" else ()


def compare(name: str, first: Run, second: Run) -> None:
    """Print two times, without reading and writing, and the second over the first."""
    row([name, f"{first.solving:.2f} s", f"{second.solving:.2f} s", f"{second.solving / first.solving:.2f}"])


def tiers(nadir: Nadir, shelf: Shelf, names: list[str]) -> None:
    """Compare fits on AVX2 with those on AVX-512."""
    if vector_instructions() != "AVX-512":
        say("Skipped: this processor has no AVX-512.")
        return
    heading("Workload", "AVX2", "AVX-512", "AVX2's share of the speed")
    for name, w in each(shelf, names or DENSE):
        narrow = nadir.median(w, *options(name), env={"GODEBUG": "cpu.avx512f=off"})
        compare(name, narrow, nadir.median(w, *options(name)))


def threads(nadir: Nadir, shelf: Shelf, names: list[str]) -> None:
    """Compare fits on two threads with those on one."""
    heading("Workload", "Two threads", "One", "Ratio")
    for name, w in each(shelf, names or DENSE):
        two, one = (nadir.median(w, *options(name), "--threads", n) for n in (2, 1))
        compare(name, two, one)


# This machine only, over shared memory. Open MPI gives each of two ranks a core of its own.
MPIRUN = ("mpirun", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,vader")


def ranks(nadir: Nadir, shelf: Shelf, names: list[str]) -> None:
    """Compare fits on two single-threaded ranks of Open MPI with those on one."""
    heading("Workload", "Two ranks", "One", "Ratio", "Ratio with MPI's start", "From each rank")
    for name, w in each(shelf, names or ["speech"]):
        jobs = (replace(nadir, launcher=(*MPIRUN, "--mca", "oob_tcp_if_include", "lo", "-n", n)) for n in (2, 1))
        two, one = (job.median(w, *options(name), "--threads", 1) for job in jobs)
        shared, alone = (float(run.report["seconds"]["fit"]) for run in (two, one))
        ratios = f"{alone / shared:.2f}", f"{one.seconds / two.seconds:.2f}"
        row([name, f"{shared:.2f} s", f"{alone:.2f} s", *ratios, f"{two.report['ranks']['bytes'] / 1e6:.1f} MB"])


def growth(nadir: Nadir, shelf: Shelf, names: list[str]) -> None:
    """Compare a fit with one on a tenth of the rows."""
    heading("Workload", "A tenth of the rows", "All", "Ratio")
    for name, w in each(shelf, names or DENSE):
        tenth = workload(name, replace(shelf, scale=shelf.scale / 10))
        compare(name, nadir.median(tenth, *options(name)), nadir.median(w, *options(name)))


def validation(nadir: Nadir, shelf: Shelf, names: list[str]) -> None:
    """Compare the default fit, which cross-validates, with one fit at the penalty that it chose."""
    heading("Workload", "One fit", "Cross-validated", "Ratio")
    for name, w in each(shelf, names or ["fashion", "tall"]):
        search = nadir.run(replace(w, l2=0, l1=0))
        compare(name, nadir.run(replace(w, l2=search.report.get("l2", 0), l1=search.report.get("l1", 0))), search)


def memory(nadir: Nadir, shelf: Shelf, names: list[str]) -> None:
    """Compare a fit's peak resident memory, mapped files included, with its data and cached scores."""
    heading("Workload", "Data in binary", "Scores", "Peak", "Peak / data", "(Peak - scores) / data")
    for name, w in each(shelf, names or [*DENSE, "text"]):
        status, _, peak = watch(*nadir.command(w, "--tol", ACCURACY, *options(name)), patience=3600)
        if status:
            row([name, f"failed with exit status {status}"])
            continue
        x, y = w.data
        data = y.nbytes + (
            x.data.nbytes + x.indices.nbytes + x.indptr.nbytes if w.is_text else w.files[0].stat().st_size
        )
        scores = 8 * len(y) * (len(np.unique(y)) if w.model == "softmax" else 1)
        sizes = (f"{size / 1e6:.0f} MB" for size in (data, scores, peak))
        row([name, *sizes, f"{peak / data:.2f}", f"{(peak - scores) / data:.2f}"])
