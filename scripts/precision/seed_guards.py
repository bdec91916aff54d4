"""Removes a kernel's bounds guard, where that is an overrun, one guard of a file at a time.

A fault counts as found when the kernel, or a helper that it calls, gets a new `out-of-bounds` error
or warning.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from guards import Guard, guards

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)


def read(path: Path) -> str:
    return path.read_text(encoding="latin-1")


def copy_with_includes(project: Path, sources: list[Path], to: Path) -> None:
    """Leaves out the rest of the project, which may be large."""
    by_name = defaultdict(list)
    for path in project.rglob("*.[hc]*"):
        by_name[path.name].append(path)
    pending = [project / source for source in sources]
    while pending:
        path = pending.pop()
        copy = to / path.relative_to(project)
        if copy.exists() or not path.is_file():
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
        for name in INCLUDE.findall(read(path)):
            beside, elsewhere = Path(os.path.normpath(path.parent / name)), by_name[Path(name).name]
            if beside in elsewhere:
                pending.append(beside)
            elif len(elsewhere) == 1:
                pending += elsewhere


def overruns(gpulint: Path, folder: Path, files: list[Path]) -> set[tuple[Path, int]]:
    command = [str(gpulint), "check", "--no-compile", "--format", "json", *map(str, files)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"gpulint ended with {done.returncode}: {done.stderr}")
    return {
        (Path(place["file"]), place["line"])
        for it in json.loads(done.stdout)["diagnostics"]
        if it["rule"] == "out-of-bounds" and it["severity"] in ("error", "warning")
        for place in [it, *it["related"]]
    }


def misses(
    gpulint: Path, project: Path, chosen: dict[Path, list[Guard]]
) -> list[tuple[Path, Guard]]:
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        copy_with_includes(project, list(chosen), folder)
        before = overruns(gpulint, folder, list(chosen))
        for turn in range(max(map(len, chosen.values()))):
            removed = {path: each[turn] for path, each in chosen.items() if turn < len(each)}
            for path, guard in removed.items():
                text = guard.removed_from(read(project / path))
                (folder / path).write_text(text, encoding="latin-1")
            new = overruns(gpulint, folder, list(removed)) - before
            missed += [
                (path, guard)
                for path, guard in removed.items()
                if not any((path, line) in new for line in guard.kernel)
            ]
    return missed


def table(gpulint: Path, projects: list[Path], shows_misses: bool) -> list[list[str]]:
    counts = []
    for project in projects:
        sources = (path for path in sorted(project.rglob("*.cu")) if path.is_file())
        every = {path.relative_to(project): list(guards(read(path))) for path in sources}
        if not (chosen := {path: each for path, each in every.items() if each}):
            continue
        missed = misses(gpulint, project, chosen)
        for path, guard in missed if shows_misses else []:
            print(f"missed (guard): {project.name}/{path}:{guard.line}: {guard.overrun}")
        total = sum(map(len, chosen.values()))
        counts.append((project.name, total - len(missed), total))
    counts.append(("All", sum(it[1] for it in counts), sum(it[2] for it in counts)))
    rows = [[name, f"{found} of {of} ({found / max(of, 1):.0%})"] for name, found, of in counts]
    return [["Project", "Bounds guard removed"], *rows]
