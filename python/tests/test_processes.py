"""Pickles, forks, threads and signals: no hang, and nothing left behind."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nadir
from nadir import _worker

Table = tuple[pd.DataFrame, pd.Series]
PATIENCE = 300  # seconds, which only a hang takes
STRICT = "-X", "dev", "-W", "ignore:This process:DeprecationWarning"  # all warnings, but that of a fork with threads

# It leaves a worker idle, and starts a fit that would not end. Half a second into that, it sends itself a signal.
SIGNALLED = """
import os, sys, threading, time, numpy, nadir
x = numpy.random.default_rng(0).normal(size=(2000, 20))
nadir.Regressor(l2=1).fit(x, x.prod(axis=1)).predict(x)
if sys.argv[2] == "fork" and os.fork() == 0:
    os.close(1), os.close(2), os.read(0, 1), os._exit(0)
threading.Timer(0.5, os.kill, [os.getpid(), int(sys.argv[1])]).start()
try:
    nadir.Regressor(hidden=64, threads=1, options={"early_stopping": 0, "epochs": 10**8}).fit(x, x.prod(axis=1))
except KeyboardInterrupt:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        print("interrupted, with no child")
"""


def python(folder: Path, program: str, *arguments: object) -> str:
    """Run a program, until it and all that share its standard error have ended. It must leave the folder empty."""
    folder.mkdir()
    reading, writing = os.pipe()  # its input stays open until then
    with os.fdopen(reading) as given, os.fdopen(writing, "w"):
        ran = subprocess.run(
            [sys.executable, *STRICT, "-c", program, *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)},
            stdin=given,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
    assert (ran.stderr, list(folder.iterdir())) == ("", [])
    return ran.stdout.strip()


def test_a_pickle_needs_nothing_of_the_process_that_made_it(eight: Table, tmp_path: Path) -> None:
    model = nadir.Classifier(penalty=None).fit(*eight)
    model.predict(eight[0])
    (tmp_path / "pickle").write_bytes(pickle.dumps((model, eight[0][3:5])))
    program = "import pathlib, pickle; m, x = pickle.loads(pathlib.Path('../pickle').read_bytes()); "
    assert python(tmp_path / "other", program + "print(m.predict_proba(x)[:, 1].round(4))") == "[0.25 0.75]"


def test_ctrl_c_ends_a_fit_and_leaves_nothing(tmp_path: Path) -> None:
    assert python(tmp_path / "folder", SIGNALLED, signal.SIGINT.value, "") == "interrupted, with no child"


def test_workers_end_with_a_program_that_is_killed_though_its_fork_lives_on(tmp_path: Path) -> None:
    assert python(tmp_path / "folder", SIGNALLED, signal.SIGKILL.value, "fork") == ""


def fit_and_predict(model: nadir.Classifier, x: pd.DataFrame, y: pd.Series) -> list[object]:
    return [model.predict_proba(x).tolist(), nadir.Classifier(l2=0.1).fit(x, y).predict_proba(x).tolist()]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_pool_fits_as_its_parent_does(penguins: Table) -> None:
    job = (nadir.Classifier(l2=1).fit(*penguins), *penguins)
    wanted = fit_and_predict(*job)
    with multiprocessing.get_context("fork").Pool(4) as pool:
        assert pool.starmap_async(fit_and_predict, [job] * 8).get(PATIENCE) == [wanted] * 8
    assert fit_and_predict(*job) == wanted


def test_threads_share_more_models_than_a_worker_keeps(eight: Table, monkeypatch: pytest.MonkeyPatch) -> None:
    _worker._end_idle()
    monkeypatch.setattr(_worker, "SLOTS", 3)
    x, y = eight
    models = [nadir.Regressor(penalty=None).fit(x, y + k) for k in range(5)]
    order = [k * k % 7 % 5 for k in range(100)] + [3] * 3
    with ThreadPoolExecutor(3) as pool:
        assert_allclose(list(pool.map(lambda k: models[k].predict(x)[0] - 0.25, order)), order, atol=1e-6)


def test_a_worker_that_dies_at_its_work_is_an_error_and_no_hang(eight: Table, monkeypatch: pytest.MonkeyPatch) -> None:
    model, read = nadir.Classifier(l2=1).fit(*eight), _worker.Worker._read

    def kill_and_read(worker: _worker.Worker, size: int) -> bytearray:
        worker.process.kill()
        worker.output.readall()
        return read(worker, size)

    with monkeypatch.context() as patch:
        patch.setattr(_worker.Worker, "_read", kill_and_read)
        with pytest.raises(RuntimeError, match="status -9"):
            model.fit(*eight)
    assert model.score(*eight) == 0.75


def test_an_idle_worker_ignores_ctrl_c_and_is_replaced_if_it_dies(eight: Table) -> None:
    model = nadir.Classifier(l2=1).fit(*eight)
    wanted, process = model.predict(eight[0]).tolist(), _worker._idle[-1].process
    process.send_signal(signal.SIGINT)
    assert (model.predict(eight[0]).tolist(), process.poll()) == (wanted, None)
    process.kill()
    process.wait()
    assert model.predict(eight[0]).tolist() == wanted
