"""The `yoke` command that pip installs: become the real executable, which the package holds.

This is outside the package so that the command does not wait for NumPy to be imported.
"""

import importlib.util
import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    package = importlib.util.find_spec("yoke")
    if package is None or package.origin is None:
        sys.exit("yoke: the Python package is missing; install it again")
    command = os.path.join(os.path.dirname(package.origin), "bin", "yoke")
    # Python ignores these, and exec would pass that on.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(command, [command, *sys.argv[1:]])
    except OSError as error:
        print(f"yoke: cannot run {command}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
