"""hpl, devices, files and the command."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from support import random_array

import yoke

COMMAND = [sys.executable, "-B", "-m", "yoke"]
EXAMPLES = Path(__file__).parents[2] / "examples"


def command_json(*arguments):
    return json.loads(subprocess.check_output([*COMMAND, *arguments, "--json"], timeout=60))


def test_hpl_gives_what_the_command_gives():
    result = yoke.hpl(500, precision="fp32", matrix="tunable", panel_width=48, seed=7, scaling="on")
    options = ["--precision", "fp32", "--matrix", "tunable", "--nb", "48", "--seed", "7"]
    (run,) = command_json("hpl", "-n", "500", "--scaling", "on", *options)["runs"]
    for key in ("n", "precision", "iterations", "scaled_residual", "passed", "conforming"):
        assert getattr(result, key) == run[key]
    assert (result.passed, result.panel_width, result.scaled) == (True, 48, True)
    assert result.gflops == pytest.approx((2 / 3 * 500**3 + 1.5 * 500**2) / result.seconds / 1e9)


def test_hpl_returns_a_failed_check_and_raises_for_bad_input():
    result = yoke.hpl(300, precision="int8", threshold=1e-9, max_iterations=1)
    assert not result.passed
    assert not result.conforming
    assert result.failure
    assert "integer" in result.nonconformance
    with pytest.raises(MemoryError, match="GB needed"):
        yoke.hpl(10**7)
    with pytest.raises(ValueError, match=r"^matrix is 'hilbert'"):
        yoke.hpl(100, matrix="hilbert")
    with pytest.raises(TypeError, match=r"^memory_share must be a number"):
        yoke.hpl(memory_share="half")


def test_hpl_on_a_simulated_machine_says_so():
    result = yoke.hpl(20000, simulate=EXAMPLES / "machines/dgx-h100.json")
    assert result.simulated


def test_devices_are_the_commands():
    found, listed = yoke.devices(), command_json("devices", "--no-measure")["devices"]
    keys = ("name", "kind", "model", "has_fp64", "is_host", "used")
    assert [[getattr(d, k) for k in keys] for d in found] == [[d[k] for k in keys] for d in listed]
    assert found[0].memory_bytes == listed[0]["memory_bytes"]
    assert {device.kind for device in found} | set(found.skipped) >= {"cpu", "cuda", "opencl"}


def test_devices_measures_those_that_are_used():
    cpu = yoke.devices(measure=True, devices="cpu", threads=1)[0]
    assert cpu.fp32_flops > 1e8
    assert cpu.upload_bandwidth is None


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("order", "CF")
def test_files_agree_with_numpys_and_scipys(tmp_path, order, dtype):
    matrix = np.array(random_array((5, 3), dtype), order=order)
    for name, load, save in [("m.npy", np.load, np.save), ("m.mtx", scipy.io.mmread, None)]:
        yoke.write_matrix(tmp_path / name, matrix)
        assert np.array_equal(load(tmp_path / name), matrix)
        if save:
            save(tmp_path / name, matrix)
        np.testing.assert_array_equal(yoke.read_matrix(tmp_path / name), matrix, strict=True)


def test_a_vector_is_one_column_and_the_array_owns_its_memory(tmp_path):
    yoke.write_matrix(str(tmp_path / "v.csv.gz"), [1, 2, 3])
    column = yoke.read_matrix(bytes(tmp_path / "v.csv.gz"))[:, 0]
    yoke.release_memory()
    column += 1
    assert column.tolist() == [2, 3, 4]


def test_errors_with_files_name_the_cause(tmp_path):
    with pytest.raises(OSError, match=r"missing\.mtx"):
        yoke.read_matrix(tmp_path / "missing.mtx")
    (tmp_path / "bad.csv").write_bytes(b"1,2\n3,\xff\n")
    with pytest.raises(ValueError, match=r"bad\.csv.*2"):
        yoke.read_matrix(tmp_path / "bad.csv")
    with pytest.raises(ValueError, match=r"^matrix has the shape \(\)"):
        yoke.write_matrix(tmp_path / "m.npy", 1.0)


def test_the_command_keeps_its_exit_codes(tmp_path):
    (tmp_path / "singular.csv").write_text("1,1\n1,1\n")
    for arguments, code in [(["solve", "singular.csv"], 1), (["solve", "missing.csv"], 2)]:
        result = subprocess.run([*COMMAND, *arguments], cwd=tmp_path, capture_output=True)
        assert result.returncode == code
        assert result.stderr.startswith(b"yoke: ")
    assert yoke.__version__ in subprocess.check_output([*COMMAND, "--version"], text=True)


def test_the_command_is_the_real_executable_with_its_own_signals():
    def signals_while_reading(command):
        with subprocess.Popen([*command, "solve", "/dev/stdin"], stdin=subprocess.PIPE) as process:
            process.stdin.write(b"1,2\n" * 100_000)  # more than a pipe holds, so it has begun
            process.stdin.flush()
            folder = Path(f"/proc/{process.pid}")
            lines = (folder / "status").read_text().splitlines()
            found = [line for line in lines if line.startswith(("SigIgn", "SigCgt"))]
            found.append((folder / "exe").resolve())
            process.send_signal(signal.SIGTERM)
            process.stdin.close()
            return found, process.wait(60)

    executable = Path(yoke.__file__).parent / "bin/yoke"
    assert signals_while_reading(COMMAND) == signals_while_reading([executable])
