"""The tarball, for somebody who cannot install anything."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from packages import (
    CONSUMER,
    ROOT,
    VERSION,
    check_command,
    check_consumer,
    check_program,
    configure_consumer,
    need,
    output_of,
)

NOBODY = 65534


def test_it_runs_through_a_link_as_an_ordinary_user(tree, folder):
    Path("link").symlink_to(tree / "bin/yoke")
    user = []
    if os.geteuid() == 0:
        os.chown(folder, NOBODY, NOBODY)
        user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    check_command(*user, "./link")


@pytest.mark.parametrize("file", ["bin/yoke", "lib/libyoke_lapack.so", "lib/yoke/blas.so"])
def test_it_takes_only_the_c_library_and_zlib_from_the_machine(tree, file, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    found = re.findall(r"(lib\w+)\S* => (.*)", output_of("ldd", tree / file))
    outside = {name for name, path in found if not path.startswith(str(tree))}
    assert "libc" in outside
    assert outside <= {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt", "libz"}


def test_it_names_no_folder_of_the_checkout(tree):
    # gfortran names the source file in its messages, which is no place that anything searches.
    files = [path for path in tree.rglob("*") if path.is_file() and path.suffix != ".a"]
    assert [path for path in files if bytes(ROOT) + b"/" in path.read_bytes()] == []


def test_the_machines_own_libraries_serve_once_the_copies_are_removed(tree):
    shutil.copytree(tree, "copy", symlinks=True, ignore=shutil.ignore_patterns("bundled"))
    check_command("copy/bin/yoke")


def test_find_package(tree):
    programs = ["solve", "drop_in", "native"]
    check_consumer(programs, CMAKE_PREFIX_PATH=tree, VERSION=VERSION, COMPONENTS="lapack64;fortran")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"VERSION": "99"}, f"version: {VERSION}"), ({"COMPONENTS": "oxen"}, "no component 'oxen'")],
)
def test_find_package_refuses_what_it_lacks(tree, options, message):
    refusal = configure_consumer(code=1, CMAKE_PREFIX_PATH=tree, **options)
    assert message in " ".join(refusal.split())


@pytest.mark.parametrize(
    ("name", "compiler", "source"),
    [
        ("yoke", "cc", ROOT / "examples/solve.c"),
        ("yoke_lapack", "cc", CONSUMER / "drop_in.c"),
        ("yoke_fortran", "gfortran", CONSUMER / "native.f90"),
    ],
    ids=["c", "lapack", "fortran"],
)
def test_pkg_config(tree, name, compiler, source):
    # pkgconf escapes each byte of a letter outside ASCII, so its output is then not text.
    prefix = Path("a link").resolve()
    prefix.symlink_to(tree)
    search = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    assert output_of("pkg-config", "--modversion", name, **search).strip() == VERSION
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", name, **search))
    output_of(compiler, source, *flags, "-lm")
    check_program("./a.out", LD_LIBRARY_PATH=prefix / "lib")


def test_the_drop_in_is_preloaded_by_name(tree):
    flags = output_of("pkg-config", "--libs", "openblas").split()
    output_of("cc", CONSUMER / "drop_in.c", *flags)
    check_program(
        "./a.out", LD_LIBRARY_PATH=tree / "lib", LD_PRELOAD="libyoke_lapack.so", YOKE_TRACE="trace"
    )
    assert '"dsgesv"' in Path("trace").read_text()


def module_command():
    for program in ("modulecmd", os.environ.get("LMOD_CMD"), "/usr/share/lmod/lmod/libexec/lmod"):
        if program and shutil.which(program):
            return program
    return pytest.skip("neither Environment Modules nor Lmod is installed")


USE_MODULE = """set -e
module() { eval "$("$module_command" bash "$@")"; }
settings() { echo "$PATH,$LD_LIBRARY_PATH,$CPATH,$MANPATH,$YOKE_ROOT"; }
before=$(settings)
module load yoke
cc "$YOKE_ROOT/share/doc/yoke/examples/solve.c" -lyoke -lm -o solve && ./solve
command -v yoke && pkg-config --modversion yoke && man -w yoke-solve
module unload yoke
test "$(settings)" = "$before"
"""


@pytest.mark.parametrize("linked", [False, True], ids=["in place", "linked from a site's tree"])
def test_the_module_file(tree, folder, linked):
    need("man")
    if module_command().endswith("lmod"):  # it needs a plain name
        tree = shutil.copytree(tree, folder / "plain", symlinks=True)
    modules = tree / "share/modulefiles"
    if linked:
        Path("site/yoke").mkdir(parents=True)
        Path("site/yoke", VERSION).symlink_to(modules / "yoke" / VERSION)
        modules = folder / "site"
    settings = {"module_command": module_command(), "MODULEPATH": modules, "HOME": folder}
    lines = output_of("bash", "-c", USE_MODULE, **settings).splitlines()
    assert lines[0].startswith("x = (1, 2, 3)")
    assert lines[1:] == [f"{tree}/bin/yoke", VERSION, f"{tree}/share/man/man1/yoke-solve.1"]
