"""The fullname transformation as a hand-written Python loop over tab-separated lines: the filters' baseline."""

import sys


def main() -> None:
    write = sys.stdout.write
    for line in sys.stdin:
        firstname, lastname = line.rstrip("\n").split("\t")
        write(f"{firstname.upper()} {lastname}\n")


if __name__ == "__main__":
    main()
