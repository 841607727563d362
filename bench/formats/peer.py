"""Time one read or write by a Python peer, and print the seconds. Exits 77 if the peer is missing.

Usage: peer.py PEER PATH THREADS N FIELD, where the matrix is N x N and FIELD is real or complex.
"""

import importlib
import os
import sys
import time
from collections.abc import Callable
from typing import Any


def load(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        sys.exit(77)


def scipy_io(threads: int) -> Any:
    # threadpoolctl sets this same variable.
    load("scipy.io._fast_matrix_market").PARALLELISM = threads
    return load("scipy.io")


def reader(peer: str, path: str, threads: int, dtype: type) -> Callable[[], Any]:
    if peer == "SciPy mmread":
        mmread = scipy_io(threads).mmread
        return lambda: mmread(path)
    if peer == "pandas read_csv":
        pandas = load("pandas")
        return lambda: pandas.read_csv(path, header=None)
    numpy = load("numpy")
    if peer == "NumPy loadtxt":
        return lambda: numpy.loadtxt(path, dtype, delimiter=",")
    return lambda: numpy.load(path)


def writer(peer: str, path: str, threads: int, n: int, dtype: type) -> Callable[[], Any]:
    numpy = load("numpy")
    parts = 2 if dtype is complex else 1
    matrix = (numpy.random.default_rng(1).random((n, parts * n)) - 0.5).view(dtype)
    io = scipy_io(threads) if peer == "SciPy mmwrite" else None

    def write() -> None:
        # Like Yoke, wait until the file is on the disk.
        with open(path, "wb") as file:
            if io:
                io.mmwrite(file, matrix, symmetry="general")
            elif peer == "NumPy savetxt":
                numpy.savetxt(file, matrix, fmt="%.17g", delimiter=",")
            else:
                numpy.save(file, matrix)
            file.flush()
            os.fsync(file.fileno())

    return write


def main() -> None:
    peer, path, threads, n = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
    writes = peer in ("SciPy mmwrite", "NumPy savetxt", "NumPy save")
    dtype = complex if sys.argv[5] == "complex" else float
    work = writer(peer, path, threads, n, dtype) if writes else reader(peer, path, threads, dtype)
    start = time.perf_counter()
    result = work()
    print(time.perf_counter() - start)
    if not writes and result.shape != (n, n):
        sys.exit(f"{peer} read a matrix of shape {result.shape}")


if __name__ == "__main__":
    main()
