"""The .deb. The machine's own packages are never touched: see `system`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from packages import VERSION, check_command, check_consumer, need, output_of, package

# Lays a layer in memory over each folder that dpkg writes, and waits for its input to end.
OVERLAY = """set -e
mount -t tmpfs layers layers
for name in etc usr var; do
    layer=layers/$name
    mkdir $layer $layer.work
    mount -t overlay overlay -o lowerdir=/$name,upperdir=$layer,workdir=$layer.work /$name
done
echo ready && read -r _ || true
"""


@pytest.fixture
def deb(folder):
    need("dpkg")
    return Path(shutil.copy(package("*.deb"), folder))


@pytest.fixture
def system():
    """What to put before a command to run it on a copy of this system that is then thrown away."""
    Path("layers").mkdir()
    line = ["unshare", "--mount", "--propagation", "private", "sh", "-c", OVERLAY]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(line, text=True, **pipes) as holder:
        answer = holder.stdout.readline().strip()
        if answer != "ready":
            pytest.skip(f"there is no private copy of the system without root's rights: {answer}")
        yield ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt", f"--wd={Path.cwd()}"]


def field(deb, name):
    return output_of("dpkg-deb", "--field", deb, name).strip()


def contents(deb):
    return re.findall(r"^(\S+) (\S+) .*? \./(\S*)", output_of("dpkg-deb", "-c", deb), re.MULTILINE)


def test_only_the_solvers_libraries_are_required(deb):
    assert field(deb, "Version") == VERSION
    required = {item.split()[0] for item in field(deb, "Depends").split(",")}
    assert required == {"libc6", "libhwloc15", "libjansson4", "zlib1g"}
    assert "libopencl" in field(deb, "Recommends")


def test_the_files_belong_to_root_and_anybody_may_read_them(deb):
    for mode, owner, path in contents(deb):
        assert owner == "root/root"
        assert mode in ("-rw-r--r--", "-rwxr-xr-x", "drwxr-xr-x", "lrwxrwxrwx"), path
        assert path.startswith("usr/") or not path


def test_in_a_private_root(deb, folder):
    """This much needs no rights."""
    root = folder / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    dpkg = ["dpkg", f"--root={root}", "--log=dpkg.log", "--force-not-root,depends"]
    output_of(*dpkg, "--force-script-chrootless", "--install", deb, PATH=path)
    check_command(root / "usr/bin/yoke")
    check_consumer(CMAKE_PREFIX_PATH=root / "usr")
    output_of(*dpkg, "--force-script-chrootless", "--purge", "yoke", PATH=path)
    assert not (root / "usr").exists()


def test_on_the_system(deb, system):
    def shell(line):
        return output_of(*system, "sh", "-ec", line, PATH="/usr/sbin:/usr/bin:/sbin:/bin")

    cached = f"/lib/{shell('cc -print-multiarch').strip()}/libyoke.so."
    # Indexing the whole system's man pages would take longer than all else.
    shell(f"rm -f /var/lib/man-db/auto-update; dpkg --install {deb.name}")
    check_command(*system, "/usr/bin/yoke")
    assert cached in shell("ldconfig -p")
    shutil.copy(Path(__file__).parents[2] / "examples/solve.c", ".")
    assert "x = (1, 2, 3)" in shell("cc solve.c $(pkg-config --cflags --libs yoke) -lm; ./a.out")

    shell("dpkg --remove yoke")
    assert cached not in shell("ldconfig -p")
    ours = [f"/{path}" for _, _, path in contents(deb) if "yoke" in path.lower()]
    assert shell(f"for path in {' '.join(ours)}; do test ! -e $path || echo $path; done") == ""
