"""Puts a barrier under a thread-dependent condition, or removes it, one barrier at a time.

A fault counts as found when the changed file gets a finding of the right kind that the original
does not have, or one on the changed line.
"""

import json
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Language:
    name: str
    sources: list[str]
    # A line that is one barrier. SYCL's captures the name of the work-item.
    barrier: re.Pattern[str]
    thread: str


LANGUAGES = [
    Language(
        "OpenCL",
        ["llama-cpp/**/ggml-opencl/**/*.cl", "pyfai/**/*.cl"],
        re.compile(r"\s*barrier\s*\([^;]*\)\s*;\s*(//.*)?"),
        "(get_local_id(0) + get_local_id(1))",
    ),
    Language(
        "CUDA",
        [
            "llama-cpp/**/ggml-cuda/*.cu",
            "llama-cpp/**/ggml-cuda/*.cuh",
            "candle/**/*.cu",
            "gsplat/**/*.cu",
        ],
        re.compile(r"\s*(__syncthreads|block\.sync)\s*\(\s*\)\s*;\s*(//.*)?"),
        "threadIdx.x",
    ),
    Language(
        "SYCL",
        ["llama-cpp/**/ggml-sycl/*.cpp", "llama-cpp/**/ggml-sycl/*.hpp"],
        re.compile(
            r"\s*(?=.*barrier)(?:sycl::group_barrier\()?"
            r"(?P<item>\w+)\.(?:barrier|get_group)\([^;]*\)\s*;\s*(//.*)?"
        ),
        "{item}.get_local_linear_id()",
    ),
]
INCLUDERS = 3
# The rule, the file and the line.
Finding = tuple[str, str, int]
CONDITIONS = ["{thread} < 7", "{thread} % 2 == 0", "{thread} != 0"]


@dataclass(frozen=True)
class Barrier:
    path: Path
    line: int
    text: str
    thread: str


@dataclass(frozen=True)
class Fault:
    name: str
    rules: re.Pattern[str]
    seed: Callable[[Barrier], str]


def under_a_condition(barrier: Barrier) -> str:
    condition = CONDITIONS[barrier.line % len(CONDITIONS)].format(thread=barrier.thread)
    return f"if ({condition}) {barrier.text}"


FAULTS = [
    Fault(
        "Under a thread-dependent condition", re.compile("barrier-divergence"), under_a_condition
    ),
    Fault("Removed", re.compile(".*-race"), lambda _: ";"),
]


def lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="latin-1").split("\n")


def barriers(corpus: Path, language: Language) -> list[Barrier]:
    found = []
    for path in sorted(path for pattern in language.sources for path in corpus.glob(pattern)):
        for number, line in enumerate(lines_of(path)):
            if match := language.barrier.fullmatch(line):
                thread = language.thread.format(**match.groupdict())
                found.append(Barrier(path.relative_to(corpus), number, line.strip(), thread))
    return found


@cache
def includers(folder: Path, header: str) -> list[Path]:
    """The first few sources that include a header. They instantiate its templates."""
    sources = (path for path in sorted(folder.rglob("*")) if path.suffix in (".cu", ".cpp", ".cl"))
    return [path for path in sources if f'{header}"' in path.read_text(encoding="latin-1")][
        :INCLUDERS
    ]


def findings(gpulint: Path, corpus: Path, path: Path) -> set[Finding]:
    files = [corpus / path, *includers(corpus / path.parent, path.name)]
    command = [str(gpulint), "check", "--no-compile", "--format", "json", *map(str, files)]
    run = subprocess.run(
        command, cwd=corpus / path.parts[0], capture_output=True, text=True, check=False
    )
    return {(it["rule"], it["file"], it["line"]) for it in json.loads(run.stdout)["diagnostics"]}


def is_found(
    gpulint: Path, corpus: Path, barrier: Barrier, fault: Fault, before: set[Finding]
) -> bool:
    path = corpus / barrier.path
    original, lines = path.read_bytes(), lines_of(path)
    lines[barrier.line] = fault.seed(barrier)
    path.write_text("\n".join(lines), encoding="latin-1")
    after = findings(gpulint, corpus, barrier.path)
    path.write_bytes(original)
    place = (str(barrier.path.relative_to(barrier.path.parts[0])), barrier.line + 1)
    candidates = [it for it in after if it not in before or it[1:] == place]
    return any(fault.rules.fullmatch(rule) for rule, _, _ in candidates)


def measure(gpulint: Path, corpus: Path, chosen: list[Barrier], shows_misses: bool) -> list[str]:
    before = {
        path: findings(gpulint, corpus, path) for path in {barrier.path for barrier in chosen}
    }
    cells = []
    for fault in FAULTS:
        misses = [it for it in chosen if not is_found(gpulint, corpus, it, fault, before[it.path])]
        for miss in misses if shows_misses else []:
            print(f"missed ({fault.name}): {miss.path}:{miss.line + 1}", flush=True)
        found = len(chosen) - len(misses)
        cells.append(f"{found} of {len(chosen)} ({found / len(chosen):.0%})")
    return cells


def table(gpulint: Path, original: Path, sample: int, shows_misses: bool) -> list[list[str]]:
    rows = [["Language", *(fault.name for fault in FAULTS)]]
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch)
        for project in {pattern.split("/")[0] for it in LANGUAGES for pattern in it.sources}:
            shutil.copytree(original / project, corpus / project)
        for language in LANGUAGES:
            every = barriers(corpus, language)
            chosen = random.Random(1).sample(every, min(sample, len(every)))
            rows.append([language.name, *measure(gpulint, corpus, chosen, shows_misses)])
    return rows
