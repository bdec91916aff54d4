"""`gpulint check`: on the real code, and on inputs of growing size."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import Bench, Row, generated_kernels

PROJECTS = ["llama-cpp", "candle", "pyfai", "gsplat", "hashcat"]
EIGHT_TARGETS = {
    "candle": ["sm_80", "sm_52", "sm_61", "sm_70", "sm_75", "sm_86", "sm_89", "sm_90"],
    "pyfai": [
        "gfx1100",
        "gfx803",
        "intel-skl",
        "intel-tgllp",
        "intel-dg2",
        "intel-pvc",
        "sm_52",
        "sm_80",
    ],
}
# With no files named, the whole project.
COMPILED_TWICE = {"pyfai": [], "candle": [f"src/{name}.cu" for name in ("affine", "fill", "sort")]}
REPEATS = 3


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    cpu_milliseconds: float
    megabytes: float


def measure_check(bench: Bench) -> Iterator[Row]:
    # The plugins are compiled on their first use, which is no part of any row.
    check(bench, generate(bench, files=1, kernels=1, steps=1), "--no-compile", "--target=sm_80")
    for project in PROJECTS:
        folder = bench.corpus / project
        ours = check(bench, folder, "--no-compile")
        parse_only = [str(bench.built / "examples/parse_only"), *map(str, gpu_files(folder))]
        parsing = run(bench, parse_only, folder).cpu_milliseconds
        label = f"{project}: CPU time with no compilers, against only parsing each file"
        yield Row(label, "ms", ours.cpu_milliseconds, parsing, 5)
        yield Row("... elapsed, against CPU time", "ms", ours.milliseconds, ours.cpu_milliseconds)
    for project, targets in EIGHT_TARGETS.items():
        options = [f"--target={target}" for target in targets]
        eight, one = (
            best_check(bench, bench.corpus / project, *named) for named in (options, options[:1])
        )
        label = f"{project}: eight targets, against one"
        yield Row(label, "ms", eight.milliseconds, one.milliseconds, 2)
    for project, files in COMPILED_TWICE.items():
        first, second = (check(bench, bench.corpus / project, *files) for _ in range(2))
        label = f"{project}: a second check with compilers, against the first"
        yield Row(label, "ms", second.milliseconds, first.milliseconds, 1 / 20)


def measure_scaling(bench: Bench) -> Iterator[Row]:
    # Files, kernels in each, and steps in each kernel.
    sizes = {
        "the files": ((1000, 4, 6), (100, 4, 6)),
        "the kernels": ((1, 4000, 6), (1, 400, 6)),
        "one kernel's length": ((1, 1, 10_000), (1, 1, 1000)),
    }
    for grown, pair in sizes.items():
        large, small = (best_check(bench, generate(bench, *size)) for size in pair)
        yield Row(f"Ten times {grown}", "ms", large.milliseconds, small.milliseconds, 12)
        yield Row("... peak memory", "MB", large.megabytes, small.megabytes, 12)


def generate(bench: Bench, files: int, kernels: int, steps: int) -> Path:
    folder = bench.scratch / f"{files}-{kernels}-{steps}"
    folder.mkdir()
    for file in range(files):
        (folder / f"{file}.cu").write_text(generated_kernels(kernels, steps, prefix=f"f{file}"))
    return folder


def gpu_files(folder: Path) -> list[Path]:
    def is_gpu_code(path: Path) -> bool:
        is_sycl = path.suffix in (".cpp", ".hpp") and "sycl" in str(path.relative_to(folder))
        return is_sycl or path.suffix in (".cl", ".cu", ".cuh")

    return sorted(filter(is_gpu_code, folder.rglob("*")))


def best_check(bench: Bench, folder: Path, *options: str) -> Cost:
    costs = [check(bench, folder, "--no-compile", *options) for _ in range(REPEATS)]
    return min(costs, key=lambda cost: cost.milliseconds)


def check(bench: Bench, folder: Path, *options: str) -> Cost:
    report = bench.scratch / "report.json"
    command = [bench.gpulint, "check", "--format=json", f"--output-file={report}", *options]
    cost = run(bench, command, folder, statuses=(0, 1))
    if json.loads(report.read_text())["summary"]["kernels_analysed"] == 0:
        raise RuntimeError(f"no kernel in {folder} was analysed, so its time means nothing")
    return cost


def run(bench: Bench, command: list[str], folder: Path, statuses: tuple[int, ...] = (0,)) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=bench.environment(), stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    elapsed = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise RuntimeError(f"{command[0]} ended with status {process.returncode} in {folder}")
    return Cost(elapsed * 1000, (usage.ru_utime + usage.ru_stime) * 1000, usage.ru_maxrss / 1024)
