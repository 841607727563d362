"""The command as a process: signals, pipes and terminals."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driver import PATIENCE_SECONDS, command_line, parse_json, run, snapshot, write_hpl_input

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextlib.contextmanager
def started(*arguments, ignoring=(), **options):
    def set_signals():
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    line = command_line(*arguments)
    with subprocess.Popen(line, text=True, preexec_fn=set_signals, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def endless_input(**keywords):
    """Far more runs than any test waits for."""
    return write_hpl_input(sizes=[100] + [2000] * 63, widths=[128], grids=[(1, 1)] * 64, **keywords)


def wait_until_asleep(process):
    while Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[0] not in "SZ":
        time.sleep(0.01)


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_cancels_a_computation_and_leaves_no_file(number):
    path = endless_input(device=8)
    Path("HPL.out").write_text("earlier results")
    before = snapshot()
    with started("hpl", path, "--trace", "trace.json") as process:
        assert "PASSED" in process.stdout.readline()
        process.send_signal(number)
        assert process.communicate(timeout=PATIENCE_SECONDS)[1] == "yoke: cancelled\n"
    assert process.returncode == -number
    assert snapshot() == before


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_cancels_a_read_that_is_waiting(number):
    os.mkfifo("slow.mtx")
    with (
        started("solve", "A.mtx", "slow.mtx", "-o", "x.mtx", "--json") as process,
        Path("slow.mtx").open("w"),
    ):
        wait_until_asleep(process)
        process.send_signal(number)
        output = process.communicate(timeout=PATIENCE_SECONDS)[0]
    assert process.returncode == -number
    assert parse_json(output) == {"error": "cancelled", "status": "cancelled"}
    assert not Path("x.mtx").exists()


def test_a_signal_that_nohup_ignores_stays_ignored():
    os.mkfifo("slow.mtx")
    with started("solve", "A.mtx", "slow.mtx", "-o", "x.mtx", ignoring=[signal.SIGHUP]) as process:
        with Path("slow.mtx").open("w") as pipe:
            process.send_signal(signal.SIGHUP)
            pipe.write(Path("b.mtx").read_text())
        process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == 0
    assert Path("x.mtx").exists()


def test_a_closed_pipe_ends_the_runs():
    with started("hpl", endless_input()) as process:
        process.stdout.close()
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGPIPE


def test_a_terminal_shows_the_time_left_and_is_left_clean():
    screen, terminal = pty.openpty()
    with started("hpl", endless_input(), "--json", stderr=terminal) as process:
        os.close(terminal)
        shown = ""
        while not re.search(r"\r[^\r]+: \d+%, \d+ (s|min) left", shown):
            shown += os.read(screen, 4096).decode()
        process.send_signal(signal.SIGINT)
        result = parse_json(process.communicate(timeout=PATIENCE_SECONDS)[0])
        while not shown.endswith("\n"):
            shown += os.read(screen, 4096).decode()
    os.close(screen)
    assert re.search(r"\r +\ryoke: cancelled\r\n$", shown)
    assert result["runs"][0]["passed"], "the runs that ended are kept"


def test_no_progress_goes_to_a_pipe_or_with_quiet():
    path = write_hpl_input(sizes=[1000] * 8, widths=[128])
    assert run("hpl", path).stderr == ""
    screen, terminal = pty.openpty()
    run("hpl", path, "--quiet", stderr=terminal)
    os.write(terminal, b"end")
    assert os.read(screen, 4096) == b"end"
    os.close(screen)
    os.close(terminal)
