import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("packages")

from packages import output_of, package  # noqa: E402


@pytest.fixture(scope="session")
def commons():
    """A folder outside the checkout that, unlike pytest's own, another user may enter."""
    folder = Path(tempfile.mkdtemp(prefix="yoke-packages-")).resolve()
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def folder(commons, monkeypatch):
    """Each test works in a folder of its own, which also holds every cache."""
    folder = Path(tempfile.mkdtemp(dir=commons))
    monkeypatch.chdir(folder)
    for name in [name for name in os.environ if name.startswith(("YOKE_", "XDG_", "PYTHON"))]:
        monkeypatch.delenv(name)
    for name in ("YOKE_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"):
        monkeypatch.setenv(name, str(folder / "cache"))
    return folder


@pytest.fixture(scope="session")
def tree(commons):
    """The tarball, unpacked and then moved to an awkward name."""
    tarball = package("yoke-*-linux-*.tar.gz")
    output_of("tar", "-xzf", tarball, "-C", commons)
    return (commons / tarball.name.removesuffix(".tar.gz")).rename(commons / "my tools é")
