"""Nadir against the fastest peer known for each workload, to the same accuracy."""

from dataclasses import dataclass, replace

import peers
from generators import UnavailableError
from machine import heading, row
from nadir import ACCURACY, Nadir
from peers import Peer, logistic
from workloads import Shelf, Workload, workload

NEWTON_CG = "scikit-learn `newton-cg`, float32", logistic("newton-cg", "float32")
PEERS = {
    "fashion": Peer(*NEWTON_CG, 1e-5),
    "speech": Peer(*NEWTON_CG, 3e-5),
    "tall": Peer("scikit-learn `newton-cholesky`", logistic("newton-cholesky"), 1e-2),
    "news20": Peer(*NEWTON_CG, 3e-4),
    "text": Peer("LIBLINEAR dual, in scikit-learn", logistic("liblinear", dual=True), 3),
    "text-l1": Peer("LIBLINEAR, in scikit-learn", logistic("liblinear"), 1e-2),
    "text-file": Peer("`liblinear-train -s 7`", peers.liblinear_train, 3),
    "network": Peer("glassoFast", peers.glasso_fast, 0.3),
}
NAMES = ["fashion", "speech", "tall", "news20", "text", "text-l1", "text-file", "wide-cv", "network"]
PATH = "--penalty", "l1", "--cv", "kfold:10", "--path-length", 100, "--path-ratio", 0.01


@dataclass(frozen=True)
class Finish:
    """How a program did. Its gap is None if that was not checked."""

    name: str
    seconds: float
    gap: float | None

    @property
    def accurate(self) -> bool:
        """Whether the time counts."""
        return self.gap is None or self.gap <= ACCURACY

    def cells(self) -> list[str]:
        """Return the time and the gap."""
        return [f"{self.seconds:.2f} s", "-" if self.gap is None else f"{self.gap:.0e}"]


def fixed_penalty(nadir: Nadir, w: Workload, peer: Peer) -> tuple[Finish, Finish]:
    """Tighten the peer's tolerance until it is accurate too. The optimum is the lowest objective seen."""
    nadir.run(w, "--tol", ACCURACY / 1000)
    optimum = w.objective(nadir.answer(w, 0))
    run = nadir.median(w)
    in_memory = w.is_text and peer.solve is not peers.liblinear_train  # then neither side pays for text
    ours = nadir.answer(w, run.solving if in_memory else run.seconds)
    for tolerance in (peer.tolerance / 10 ** (step / 2) for step in range(9)):
        theirs = peer.solve(w, tolerance)
        objective = w.objective(theirs)
        optimum = min(optimum, objective)
        if w.gap(objective, optimum) <= ACCURACY:
            break
    return (
        Finish("Nadir", ours.seconds, w.gap(w.objective(ours), optimum)),
        Finish(f"{peer.name}, tolerance {tolerance:.0e}", theirs.seconds, w.gap(objective, optimum)),
    )


def cross_validation(nadir: Nadir, w: Workload) -> tuple[Finish, Finish]:
    """Choose a lasso's penalty. Nadir's model is checked at the penalty that it chose."""
    seconds, penalty = peers.glmnet(w)
    run = nadir.median(w, *PATH)
    chosen = replace(w, l1=run.report["l1"])
    ours, exact = chosen.objective(nadir.answer(w, run.seconds)), chosen.objective(peers.exact_lasso(chosen))
    return (
        Finish("Nadir", run.seconds, chosen.gap(ours, min(ours, exact))),
        Finish(f"glmnet, which chose l1 = {penalty:.2g} to Nadir's {chosen.l1:.2g}", seconds, None),
    )


def race(nadir: Nadir, shelf: Shelf, names: list[str]) -> bool:
    """Print the table, and report whether all of Nadir's answers were accurate."""
    heading("Race", "Size", "Nadir", "Its gap", "Peer", "Time", "Its gap", "Ratio")
    accurate = True
    for name in names or NAMES:
        try:
            w = workload(name, shelf)
            ours, theirs = fixed_penalty(nadir, w, PEERS[name]) if name in PEERS else cross_validation(nadir, w)
        except UnavailableError as lack:
            row([name, f"skipped: {lack}", *[""] * 6])
            continue
        ratio = (
            f"{theirs.seconds / ours.seconds:.1f}" if ours.accurate and theirs.accurate else "none: a gap is too wide"
        )
        row([name, "{:,} by {:,}".format(*w.data[0].shape), *ours.cells(), theirs.name, *theirs.cells(), ratio])
        accurate &= ours.accurate
    return accurate
