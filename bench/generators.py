"""The workloads' data. Synthetic data follows from a seed, and `scale` multiplies its size."""

import gzip
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.random import RandomState  # unlike Generator, it promises the same stream in every version
from numpy.typing import NDArray
from scipy import sparse, special
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import normalize

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # an Array, or one of SciPy's sparse matrices
Data: TypeAlias = tuple[Matrix, Array]

SEED = 0
FASHION = Path("/usr/share/datasets/fashion-mnist")


class UnavailableError(Exception):
    """Data, a peer or an instruction set that this machine lacks."""


def scaled(size: int, scale: float, least: int = 1000) -> int:
    """Scale a size, but keep it large enough to make a problem."""
    return max(round(size * scale), least)


def autoregressive(random: RandomState, rows: int, cols: int, correlation: float) -> Array:
    """Draw standard normal columns, each with the given correlation to the one before."""
    columns = random.standard_normal((cols, rows))
    columns[1:] *= np.sqrt(1 - correlation**2)
    for j in range(cols - 1):
        columns[j + 1] += correlation * columns[j]
    return columns.T.copy()


def coin_flips(random: RandomState, log_odds: Array) -> Array:
    """Draw 0 or 1 for each of the log odds."""
    heads: Array = random.random_sample(len(log_odds)) < special.expit(log_odds)
    return heads.astype(int)


def fashion(scale: float, part: str = "train") -> Data:
    """Read the training images, or the test images "t10k", of Fashion-MNIST, with pixels from 0 to 1."""
    if not FASHION.is_dir():
        message = "needs Debian's dataset-fashion-mnist"
        raise UnavailableError(message)
    pixels, labels = (
        np.frombuffer(gzip.decompress((FASHION / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8)
        for name in ("images-idx3", "labels-idx1")
    )
    rows = scaled(60_000, scale)
    return pixels[16:].reshape(-1, 28 * 28)[:rows] / 255, labels[8:][:rows].astype(int)


def fashion_test(_: float) -> Data:
    """Read all the test images."""
    return fashion(1, "t10k")


def news20(scale: float, source: Path | None) -> Data:
    """Read the word counts of 20 Newsgroups."""
    if source is None:
        message = "needs --news20 FILE"
        raise UnavailableError(message)
    counts, groups = load_svmlight_file(str(source), zero_based=False)
    kept = np.sort(RandomState(SEED).permutation(len(groups))[: scaled(len(groups), scale)])
    return counts[kept], groups[kept].astype(int) - 1


def speech(scale: float) -> Data:
    """Draw frames around 43 phones of three states each. Common states come first, and loudness varies."""
    random, rows, cols, phones, states = RandomState(SEED), scaled(168_000, scale, 5000), 78, 43, 3
    frequency = 1 / (5 + np.arange(phones * states))
    state = random.choice(len(frequency), rows, p=frequency / frequency.sum())
    phone_mean = 0.3 * autoregressive(random, phones, cols, 0.8)
    state_offset = 0.15 * autoregressive(random, phones * states, cols, 0.8)
    frames = autoregressive(random, rows, cols, 0.8)
    frames *= random.lognormal(0, 0.3, (rows, 1))
    return frames + (phone_mean[state // states] + state_offset[state]), state


def tall(scale: float) -> Data:
    """Draw 60 measurements in units from 0.1 to 300, and 40 ever rarer flags, all strongly correlated."""
    random = RandomState(SEED)
    x = autoregressive(random, scaled(1_000_000, scale), 100, 0.95)
    measurements, flags = np.hsplit(x, [60])
    flags[:] = flags > np.linspace(0, 2.5, flags.shape[1])
    y = coin_flips(random, x @ random.normal(0, 0.3, x.shape[1]) - 1)
    measurements += 2
    measurements *= np.geomspace(0.1, 300, measurements.shape[1])
    return x, y


def word_counts(random: RandomState, documents: int, words: int) -> Matrix:
    """Draw words by Zipf's law: 60% in a ranking that all documents share, and the rest in those of two topics."""
    topics, topical_share = 40, 0.4
    lengths = random.lognormal(4.4, 0.6, documents).clip(5, 1500).astype(int)
    document = np.arange(documents).repeat(lengths)
    frequency = (10.0 + np.arange(words)) ** -1.1
    rank = random.choice(words, len(document), p=frequency / frequency.sum())
    rankings = np.array([random.permutation(words) for _ in range(1 + topics)])
    topics_of = 1 + random.randint(topics, size=(documents, 2))
    ranking = topics_of[document, random.randint(2, size=len(document))]
    ranking[random.random_sample(len(document)) >= topical_share] = 0
    return sparse.coo_matrix((np.ones(len(document)), (document, rankings[ranking, rank])), (documents, words)).tocsr()


def text(scale: float) -> Data:
    """Draw tf-idf rows of unit length, with labels of ±1 that depend on a tenth of the words."""
    random, documents, words, telling_share = RandomState(SEED), scaled(300_000, scale), scaled(200_000, scale), 0.1
    x = word_counts(random, documents, words)
    rarity = np.log((1 + documents) / (1 + np.bincount(x.indices, minlength=words)))
    x.data = (1 + np.log(x.data)) * rarity[x.indices]
    x = normalize(x)
    effect = random.standard_normal(words)
    effect[random.random_sample(words) >= telling_share] = 0
    score = x @ effect
    x.data = x.data.round(6)
    return x, 2 * coin_flips(random, 8 * (score - np.median(score)) / score.std()) - 1


def wide(scale: float) -> Data:
    """Draw a noisy regression on 100 of 20,000 correlated columns."""
    random, rows, cols, telling = RandomState(SEED), scaled(1000, scale, 300), scaled(20_000, scale), 100
    x = autoregressive(random, rows, cols, 0.7)
    effect = random.standard_normal(telling)
    return x, x[:, random.choice(cols, telling, replace=False)] @ effect + random.normal(0, 3, rows)


def network(scale: float) -> Data:
    """Draw standardised rows from a Gaussian graph in which a variable has ten neighbours, and no targets."""
    random, cols, degree = RandomState(SEED), scaled(1000, scale, 100), 10
    linked = random.random_sample((cols, cols)) < degree / cols
    upper = np.triu(linked * random.choice([-1.0, 1.0], (cols, cols)), 1)
    precision = upper + upper.T
    np.fill_diagonal(precision, 0.3 - np.linalg.eigvalsh(precision).min())
    columns = np.linalg.solve(np.linalg.cholesky(precision).T, random.standard_normal((cols, 2 * cols)))
    columns -= columns.mean(axis=1, keepdims=True)
    return (columns / columns.std(axis=1, keepdims=True)).T, np.empty(0)
