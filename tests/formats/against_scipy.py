"""Yoke reads what NumPy and SciPy write, and they read what Yoke writes, bit for bit.

Usage: against_scipy.py CONVERT DATA_FOLDER
"""

import csv
import gzip
import itertools
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

try:
    import numpy as np
    import scipy.io
    import scipy.sparse
except ImportError:
    print("NumPy or SciPy is missing")
    sys.exit(77)

CONVERT = sys.argv[1]
MATRICES = Path(os.environ.get("YOKE_TEST_DATA", sys.argv[2])) / "matrices"


class AgainstScipy(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.random = np.random.default_rng(1)

    def convert(self, source: Path, name: str) -> Path:
        subprocess.run([CONVERT, source, self.folder / name], check=True)
        return self.folder / name

    def expect(self, source: Path, expected: Any) -> None:
        found = np.load(self.convert(source, "found.npy"))
        assert np.array_equal(found, expected), source
        assert np.iscomplexobj(found) == np.iscomplexobj(expected), source

    def wide_ranging(self, rows: int, columns: int) -> Any:
        shape = (rows, columns)
        return np.ldexp(self.random.normal(size=shape), self.random.integers(-1074, 1020, shape))

    def wide_ranging_complex(self, rows: int, columns: int) -> Any:
        return self.wide_ranging(rows, 2 * columns).view(complex)

    def test_npy_of_every_type(self) -> None:
        path = self.folder / "a.npy"
        for code, endianness, order in itertools.product("?bBhHiIqQefdgFDG", "<>", "CF"):
            with self.subTest(code=code, endianness=endianness, order=order):
                values: Any
                if code in "FDG":
                    values = (
                        self.random.normal(size=(3, 8)).view(complex).astype(np.clongdouble) / 3
                    )
                elif code in "?efdg":
                    values = self.random.normal(size=(3, 4)).round(1).astype(np.longdouble) / 3
                else:
                    limits = np.iinfo(code)
                    values = self.random.integers(limits.min, limits.max, (3, 4), dtype=code)
                array = values.astype(endianness + code).copy(order="C" if order == "C" else "F")
                np.save(path, array)
                self.expect(path, array.astype(complex if code in "FDG" else float))

    def test_npy_versions_and_shapes(self) -> None:
        path = self.folder / "a.npy"
        for version, shape in itertools.product([1, 2, 3], [(), (5,), (5, 1), (1, 5)]):
            array = self.random.normal(size=shape)
            with path.open("wb") as file:
                np.lib.format.write_array(file, array, version=(version, 0))
            self.expect(path, array if shape else array.ravel())

    def test_stacks(self) -> None:
        path = self.folder / "a.npy"
        shapes = [(1, 3, 2), (5, 1, 1), (4, 3, 1), (131, 9, 8), (3, 250, 190)]
        for shape, code, order in itertools.product(shapes, ["<f8", ">c8"], "CF"):
            with self.subTest(shape=shape, code=code, order=order):
                values: Any = self.random.normal(size=(*shape, 2)).view(complex)[..., 0]
                array = (values if "c" in code else values.real).astype(code, order=order)
                np.save(path, array)
                self.expect(path, array)

    def test_every_finite_half(self) -> None:
        halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
        halves = halves[np.isfinite(halves)]
        np.save(self.folder / "a.npy", halves)
        self.expect(self.folder / "a.npy", halves.astype(float))

    def test_matrix_market_of_every_kind(self) -> None:
        path = self.folder / "a.mtx"
        base = self.random.normal(size=(150, 150)) * (self.random.random((150, 150)) < 0.7)
        kinds = {"general": base, "symmetric": base + base.T, "skew-symmetric": base - base.T}
        for (symmetry, real), scale in itertools.product(kinds.items(), [0, 1000]):
            matrix = (scale * real).astype(int) if scale else real
            for form in (matrix, scipy.sparse.coo_matrix(matrix)):
                scipy.io.mmwrite(path, form, symmetry=symmetry, precision=17)
                self.expect(path, matrix)

    def test_complex_matrix_market_of_every_kind(self) -> None:
        path = self.folder / "a.mtx"
        base = self.random.normal(size=(250, 500)).view(complex)
        base *= self.random.random(base.shape) < 0.7
        kinds = {
            "general": base,
            "symmetric": base + base.T,
            "skew-symmetric": base - base.T,
            "hermitian": base + base.conj().T,
        }
        for symmetry, matrix in kinds.items():
            for form in (matrix, scipy.sparse.coo_matrix(matrix)):
                with self.subTest(symmetry=symmetry, form=type(form)):
                    scipy.io.mmwrite(path, form, symmetry=symmetry, precision=17)
                    self.expect(path, matrix)

    def test_complex_duplicates_in_a_gzipped_file(self) -> None:
        values = self.random.integers(-99, 99, (5000, 2)) @ [1, 1j]
        triples = scipy.sparse.coo_matrix((values, self.random.integers(0, 20, (2, 5000))))
        with gzip.open(self.folder / "a.mtx.gz", "wb") as file:
            scipy.io.mmwrite(file, triples, symmetry="general")
        self.expect(self.folder / "a.mtx.gz", triples.toarray())

    def test_complex_values_as_python_and_pandas_print_them(self) -> None:
        matrix = self.wide_ranging_complex(20, 20)
        matrix.real[::2] = 0
        matrix.imag[:, ::3] = 0
        with (self.folder / "a.csv").open("w") as file:
            csv.writer(file).writerows(matrix.tolist())
        self.expect(self.folder / "a.csv", matrix)

    def test_savetxt(self) -> None:
        files = [("a.txt", " "), ("a.csv.gz", ","), ("a.tsv", "\t"), ("a.dat", ";")]
        matrices = [self.wide_ranging(40, 30), self.wide_ranging_complex(40, 30)]
        for matrix, (name, delimiter) in itertools.product(matrices, files):
            np.savetxt(self.folder / name, matrix, delimiter=delimiter, header="1 2", footer="end")
            self.expect(self.folder / name, matrix)

    def test_what_yoke_writes(self) -> None:
        source = self.folder / "source.npy"
        matrix = self.wide_ranging(300, 250)
        twin = self.wide_ranging_complex(140, 120)
        readers: dict[str, Any] = {
            "mtx": lambda file, _: scipy.io.mmread(file),
            "npy": lambda file, _: np.load(file),
            "txt": np.loadtxt,
            "csv": lambda file, dtype: np.loadtxt(file, dtype, delimiter=","),
            "tsv": lambda file, dtype: np.loadtxt(file, dtype, delimiter="\t"),
        }
        for array in (matrix, matrix.T, twin, twin.T):
            np.save(source, array)
            for extension, read in readers.items():
                plain = self.convert(source, f"a.{extension}")
                np.testing.assert_array_equal(read(str(plain), array.dtype), array)
                packed = self.convert(source, f"a.{extension}.gz")
                assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()

    def test_standard_input_and_output(self) -> None:
        command = [CONVERT, "/dev/stdin", "/dev/stdout"]
        text = subprocess.check_output(command, input=gzip.compress(b"1;2,5\n3;4\n"))
        assert text == b"1.0 2.5\n3.0 4.0\n"

    @unittest.skipUnless(MATRICES.is_dir(), "set YOKE_TEST_DATA to run this test")
    def test_real_matrices(self) -> None:
        paths = sorted(MATRICES.glob("*.mtx"))
        assert paths
        for path in paths:
            self.expect(path, scipy.io.mmread(path).toarray())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
