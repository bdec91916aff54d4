"""Seeds faults into real kernels, and prints how many gpulint finds."""

import argparse
from pathlib import Path

import seed_barriers
import seed_guards


def print_table(rows: list[list[str]]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print(f"| {' | '.join(row)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpulint", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--only", choices=["barriers", "guards"], help="seed one kind of fault")
    parser.add_argument(
        "--sample", type=int, default=1000, help="barriers in each language, at the most"
    )
    parser.add_argument("--misses", action="store_true", help="list the faults that were not found")
    parser.add_argument("projects", type=Path, nargs="*", help="more folders to take guards from")
    arguments = parser.parse_args()
    gpulint, corpus = arguments.gpulint.resolve(), arguments.corpus
    for project in arguments.projects:
        if not project.is_dir():
            parser.error(f"{project} is not a folder")
    if arguments.only != "guards":
        print_table(seed_barriers.table(gpulint, corpus, arguments.sample, arguments.misses))
    if arguments.only != "barriers":
        projects = [it.resolve() for it in [*sorted(corpus.iterdir()), *arguments.projects]]
        print_table(seed_guards.table(gpulint, projects, arguments.misses))


if __name__ == "__main__":
    main()
