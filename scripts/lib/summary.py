"""Count the test cases in CTest's JUnit reports, and list those that failed or were skipped.

CTest sees one test per program. The cases inside come from what its test runner printed.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

# From a case's RUN line to its result. cmocka repeats the results at the end, without RUN lines.
CMOCKA_CASE = re.compile(
    r"^\[ RUN +\] (?P<name>[^\n]+)\n(?P<text>.*?)\[ +(?P<result>OK|FAILED|SKIPPED) +\] (?P=name)$",
    re.MULTILINE | re.DOTALL,
)
# As pytest --verbose prints it.
PYTEST_CASE = re.compile(
    r"^\S*\.py::(?P<name>.+?) (?P<result>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)"
    r"(?: \((?P<text>.*)\))? +\[ *\d+%\]$",
    re.MULTILINE,
)
# As unittest prints it with a verbosity of 2.
UNITTEST_CASE = re.compile(
    r"^(?P<name>test\w+) \(\S+\)(?:\n.*)?? \.\.\. (?P<result>ok|skipped|FAIL|ERROR) ?(?P<text>.*)$",
    re.MULTILINE,
)
OUTCOMES = {"OK": "passed", "PASSED": "passed", "SKIPPED": "skipped", "XFAIL": "skipped"}


class Case(NamedTuple):
    outcome: str
    name: str
    remark: str = ""


def program_outcome(program: ElementTree.Element) -> str:
    if program.get("status") == "run":
        return "passed"
    skip = program.find("skipped")
    # CTest also calls a program skipped when it cannot find it.
    asked_to_skip = skip is not None and skip.get("message", "").startswith("SKIP_")
    return "skipped" if asked_to_skip or program.get("status") == "disabled" else "failed"


def program_cases(program: ElementTree.Element) -> Iterator[Case]:
    name = program.get("name", "")
    output = program.findtext("system-out", "")
    cases = [
        Case(
            OUTCOMES.get(match["result"].upper(), "failed"),
            f"{name} {match['name']}",
            (match["text"] or "").strip().partition("\n")[0],
        )
        for pattern in (CMOCKA_CASE, PYTEST_CASE, UNITTEST_CASE)
        for match in pattern.finditer(output)
    ]
    yield from cases
    # A crash, or a leak found at exit, fails the program although no case says so.
    outcome = program_outcome(program)
    if not cases or (outcome == "failed" and all(case.outcome != "failed" for case in cases)):
        yield Case(outcome, name)


def tally(cases: list[Case]) -> str:
    counts = Counter(case.outcome for case in cases)
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", nargs="*", type=Path, default=[], help="STAGE/report.xml")
    parser.add_argument("--failed", nargs="*", default=[], help="the stages that failed")
    parser.add_argument("--skipped", nargs="*", default=[], help="the stages that could not run")
    arguments = parser.parse_args()

    stages: dict[str, list[Case]] = {}
    for report in filter(Path.exists, arguments.reports):
        programs = ElementTree.parse(report).iter("testcase")
        stages[report.parent.name] = [case for p in programs for case in program_cases(p)]
    for stage in arguments.skipped:
        stages[stage] = [Case("skipped", "all of it; see its output above")]
    for stage in arguments.failed:
        if all(case.outcome != "failed" for case in stages.setdefault(stage, [])):
            stages[stage].append(Case("failed", "see its output above"))

    print()
    for stage, cases in stages.items():
        print(f"{stage} stage: {tally(cases)}")
        for case in cases:
            if case.outcome != "passed":
                print(f"  {case.outcome}: {case.name}" + (case.remark and f" ({case.remark})"))
    everything = [case for cases in stages.values() for case in cases]
    print(tally(everything))
    return int(any(case.outcome == "failed" for case in everything))


if __name__ == "__main__":
    sys.exit(main())
