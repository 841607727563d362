"""Builds from source as distributions, clusters and other projects make them."""

import json
import shutil
from pathlib import Path

import pytest
from packages import (
    CACHED_BUILD,
    ROOT,
    check_command,
    check_consumer,
    configure_consumer,
    definitions,
    need,
    output_of,
)

# The compiler's cache serves the folders directly under build/.
BUILD = ROOT / "build/packages-layout"


@pytest.fixture(scope="module")
def site_blas(commons):
    """A BLAS in a folder that the loader does not search."""
    folder = commons / "site"
    folder.mkdir()
    source = Path(output_of("pkg-config", "--variable=libdir", "openblas").strip())
    library = folder / "libopenblas.so.0"
    library.symlink_to(source / library.name)
    yield library
    shutil.rmtree(BUILD, ignore_errors=True)


@pytest.mark.parametrize("layout", ["lib64", "multiarch"])
def test_a_staged_install_with_a_sites_blas(layout, site_blas):
    need("ninja")
    triplet = output_of("cc", "-print-multiarch").strip() or "x86_64-linux-gnu"
    libraries = "lib64" if layout == "lib64" else f"lib/{triplet}"
    options = {
        **CACHED_BUILD,
        "CMAKE_INSTALL_PREFIX": "/opt/absent",
        "CMAKE_INSTALL_LIBDIR": libraries,
        "YOKE_BLAS_LIBRARIES": site_blas,
        "YOKE_FORTRAN": "OFF",
        "YOKE_PYTHON": "OFF",
    }
    output_of("cmake", "-G", "Ninja", "-S", ROOT, "-B", BUILD, *definitions(options))
    output_of("cmake", "--build", BUILD)
    output_of("cmake", "--install", BUILD, DESTDIR=Path("stage").resolve())
    prefix = Path("stage/opt/absent").rename("moved").resolve()
    assert [path for path in Path("stage").rglob("*") if not path.is_dir()] == []

    assert str(site_blas) in output_of("ldd", prefix / libraries / "yoke/blas.so")
    check_command(prefix / "bin/yoke")
    check_consumer(Yoke_DIR=prefix / libraries / "cmake/Yoke")
    search = {"PKG_CONFIG_PATH": prefix / libraries / "pkgconfig"}
    headers = output_of("pkg-config", "--variable=includedir", "yoke", **search).strip()
    assert Path(headers).resolve() == prefix / "include"


def test_as_a_part_of_another_project():
    configure_consumer(SOURCE=ROOT, CMAKE_EXPORT_COMPILE_COMMANDS="ON")
    entries = json.loads(Path("consumer/compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    # Neither imposes its options on the other.
    assert " -O2 " in commands[ROOT / "src/dense/solve.c"]
    theirs = commands[ROOT / "examples/solve.c"]
    assert f"{ROOT}/include" in theirs
    assert not any(option in theirs for option in (" -O", " -W", " -D", f"{ROOT}/src"))
    assert list(Path().rglob("CPackConfig.cmake")) == []


def test_libraries_that_pkg_config_cannot_describe(folder):
    line = ["cmake", "-S", ROOT, "-B", "build", "-DYOKE_FORTRAN=OFF", "-DYOKE_PYTHON=OFF"]
    blind = {"PKG_CONFIG_LIBDIR": folder, "PKG_CONFIG_PATH": ""}
    Path("old/include").mkdir(parents=True)
    Path("old/include/hwloc.h").write_text("#define HWLOC_API_VERSION 0x00020000\n")
    refusal = output_of(*line, code=1, CMAKE_PREFIX_PATH=folder / "old", **blind)
    assert "without hwloc 2.1 or later." in refusal
    output_of(*line, **blind)
