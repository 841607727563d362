"""The module's types and constants against the C headers, as the two compilers see them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FORTRAN = os.environ.get("YOKE_FORTRAN_COMPILER", "")
HEADERS = re.sub(
    r"/\*.*?\*/",
    "",
    "".join(path.read_text() for path in (ROOT / "include/yoke").glob("*.h")),
    flags=re.DOTALL,
)
TYPES = (ROOT / "fortran/yoke_types.fi").read_text()
STRUCTS = re.findall(r"type, bind\(c\) :: (\w+)", TYPES)
CONSTANTS = re.findall(r"\b(YOKE_\w+) = ", TYPES)

pytestmark = pytest.mark.skipif(not FORTRAN, reason="there is no Fortran compiler")


def members(kind, name):
    body = re.search(rf"typedef {kind} \{{([^{{}}]*)\}} {name};", HEADERS)[1]
    return re.findall(r"(\w+)(?:\[\w+\]| = \w+)?\s*(?:[;,]|\Z)", body)


FIELDS = [(struct, field) for struct in STRUCTS for field in members("struct", struct)]


def output_of(folder, compiler, name, lines, *options):
    (folder / name).write_text("\n".join(lines) + "\n")
    subprocess.run([compiler, *options, name, "-o", "program"], cwd=folder, check=True)
    return subprocess.check_output([folder / "program"], text=True).splitlines()


def seen_by_c(folder):
    figures = [(name, name, 0) for name in CONSTANTS]
    figures += [(name, f"sizeof({name})", 0) for name in STRUCTS]
    figures += [(f"{s}.{f}", f"offsetof({s}, {f})", f"sizeof(({s} *)0)->{f}") for s, f in FIELDS]
    lines = ["#include <stdio.h>", "#include <yoke/yoke.h>", "int main(void) {"]
    lines += [f'printf("{name} %d %d\\n", (int){a}, (int){b});' for name, a, b in figures]
    return output_of(folder, os.environ["CC"], "main.c", [*lines, "}"], f"-I{ROOT}/include")


def seen_by_fortran(folder):
    shutil.copy(ROOT / "fortran/yoke_types.fi", folder)
    figures = [(name, name, 0) for name in CONSTANTS]
    figures += [(name, f"c_sizeof(a_{name})", 0) for name in STRUCTS]
    figures += [
        (
            f"{s}.{f}",
            f"transfer(c_loc(a_{s}%{f}), 0_c_intptr_t) &\n- transfer(c_loc(a_{s}), 0_c_intptr_t)",
            f"c_sizeof(a_{s}%{f})",
        )
        for s, f in FIELDS
    ]
    lines = ["module types", "use iso_c_binding", "include 'yoke_types.fi'", "end", "use types"]
    lines += [f"type({name}), target :: a_{name}" for name in STRUCTS]
    lines += [f"print '(a, 2(1x, i0))', '{name}', &\n{a}, &\n{b}" for name, a, b in figures]
    return output_of(folder, FORTRAN, "main.f90", [*lines, "end"])


def test_every_size_offset_and_value_is_the_same(tmp_path):
    assert ("yoke_solve_report", "devices") in FIELDS
    assert seen_by_fortran(tmp_path) == seen_by_c(tmp_path)


def test_no_value_of_an_enum_is_missing():
    enums = re.findall(r"typedef enum \{[^{}]*\} (\w+);", HEADERS)
    mirrored = [values for name in enums if (values := members("enum", name))[0] in CONSTANTS]
    assert len(mirrored) >= 8
    assert [value for values in mirrored for value in values if value not in CONSTANTS] == []
