"""Completion in the real shells, typed on a terminal."""

import os
import pty
import select
import subprocess
import time
from pathlib import Path

import pytest
from packages import need

# Each shell's command, and two ways to load the script: as installed, and from the command.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile", "-i"],
        'source "$data/bash-completion/completions/yoke"',
        'eval "$(yoke completion bash)"',
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        'bindkey -e; fpath=("$data/zsh/site-functions" $fpath); autoload compinit; compinit -u -D',
        'bindkey -e; autoload compinit; compinit -u -D; eval "$(yoke completion zsh)"',
    ),
    "fish": (
        ["fish", "--no-config", "-i"],
        'set -p fish_complete_path "$data/fish/vendor_completions.d"',
        "yoke completion fish | source",
    ),
}
# What is typed after "yoke", and the words that the line then has.
CASES = {
    "so\t": ["solve"],
    "solve --prec\t": ["solve", "--precision"],
    "solve --precision bf\t": ["solve", "--precision", "bf16"],
    "solve --precision=bf\t": ["solve", "--precision=bf16"],
    "solve --precision 'bf\t": ["solve", "--precision", "bf16"],
    "hpl --devices=cp\t": ["hpl", "--devices=cpu"],
    "hpl --devices cpu,opencl:\t": ["hpl", "--devices", "cpu,opencl:0"],
    "--devices opencl:0 so\t": ["--devices", "opencl:0", "solve"],
    "solve my\t": ["solve", "my matrix.mtx"],
    "solve my\\ m\t--tran\t": ["solve", "my matrix.mtx", "--transpose"],
    "solve --trace=fol\tin\t": ["solve", "--trace=folder/inner.json"],
    "solve ~/my\t": ["solve", "HOME/my matrix.mtx"],
    "solve --threads my\t": ["solve", "--threads", "my"],
    "solve '$(mkdir ran)' --tran\t": ["solve", "$(mkdir ran)", "--transpose"],
}


class Terminal:
    def __init__(self, line, environment):
        self.screen = b""
        self.master, slave = pty.openpty()
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.shell = subprocess.Popen(["setsid", "--ctty", *line], env=environment, **streams)
        os.close(slave)

    def enter(self, keys):
        """Type a line, and return what it wrote."""
        os.write(self.master, f"{keys} >part; mv part whole\r".encode())
        deadline = time.monotonic() + 60
        while not Path("whole").exists():
            assert time.monotonic() < deadline, self.screen.decode(errors="replace")
            if select.select([self.master], [], [], 0.01)[0]:
                self.screen += os.read(self.master, 65536)
        return Path("whole").rename("read").read_text()

    def close(self):
        self.shell.kill()
        self.shell.wait()
        os.close(self.master)


@pytest.mark.parametrize("way", [1, 2], ids=["installed", "printed"])
@pytest.mark.parametrize("shell", SHELLS)
def test_tab(shell, way, tree, folder):
    need(shell)
    Path("folder").mkdir()
    for name in ("my matrix.mtx", "folder/inner.json"):
        Path(name).touch()
    # Without this folder fish starts to index every man page.
    Path(".local/share/fish/generated_completions").mkdir(parents=True)
    environment = {
        **os.environ,
        "PATH": f"{tree}/bin:{os.environ['PATH']}",
        "HOME": str(folder),
        "TERM": "vt100",
        "POCL_DEVICES": "pthread",
        "data": f"{tree}/share",
    }
    terminal = Terminal(SHELLS[shell][0], environment)
    try:
        terminal.enter(f"{SHELLS[shell][way]}; true")
        # Ctrl-A and Ctrl-E go to the line's start and end.
        lines = {keys: terminal.enter(f"yoke {keys}\1printf '%s\\n' \5") for keys in CASES}
    finally:
        terminal.close()
    words = {k: text.replace(str(folder), "HOME").splitlines()[1:] for k, text in lines.items()}
    assert words == CASES
    assert not Path("ran").exists()
