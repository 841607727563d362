"""Read the rows that bench/harness.h describes, and print them as a table, worst ratio first."""

import sys

HEADINGS = ["Case", "Peer", "Yoke", "Peer's", "Unit", "Ratio", "Must", "Aim"]
NUMBERS = {"Yoke", "Peer's", "Ratio", "Must", "Aim"}
ABSENT = "-"

Row = dict[str, str]


def badness(row: Row) -> tuple[bool, float]:
    """Rows without a ratio go last."""
    return (True, 0) if row["Ratio"] == ABSENT else (False, float(row["Ratio"]))


def verdict(row: Row) -> str:
    if row["Ratio"] == ABSENT:
        return "not compared"
    if row["Must"] != ABSENT and float(row["Ratio"]) < float(row["Must"]):
        return "BELOW MUST"
    if row["Aim"] != ABSENT and float(row["Ratio"]) < float(row["Aim"]):
        return "below aim"
    return ""


def print_table(rows: list[Row]) -> None:
    lines = [({heading: heading for heading in HEADINGS}, "")]
    lines += [(row, verdict(row)) for row in sorted(rows, key=badness)]
    widths = {heading: max(len(row[heading]) for row, _ in lines) for heading in HEADINGS}
    for row, remark in lines:
        cells = [f"{row[h]:{'>' if h in NUMBERS else '<'}{widths[h]}}" for h in HEADINGS]
        print("  ".join([*cells, remark]).rstrip())
    print("\nA ratio is how many times better Yoke is than its peer.")


def main() -> int:
    rows = []
    status = 0
    try:
        for line in sys.stdin:
            fields = line.rstrip("\n").split("\t")
            if len(fields) == len(HEADINGS):
                rows.append(dict(zip(HEADINGS, fields, strict=True)))
                print("  " + "  ".join(fields[:6]), file=sys.stderr)
            else:
                print(f"not a row: {line.rstrip()}", file=sys.stderr)
                status = 1
    except KeyboardInterrupt:  # what was measured so far is still worth showing
        status = 130
    if rows:
        print_table(rows)
    return status


if __name__ == "__main__":
    sys.exit(main())
