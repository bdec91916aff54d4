"""Finds the bounds guards in a CUDA file whose removal is an overrun, by the text alone.

The kernel takes the thread's index in the grid, compares it with a bound, and then uses it on a
buffer under no other condition. The same file allocates that buffer with at least as many elements
as the bound, and launches more threads than it has.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from c_text import Function, arguments_at, blank, closing, code_of, functions, split_arguments
from host_values import Host, NotInSight

PRODUCT = r"\(?(?:blockIdx\.x\*blockDim\.x|blockDim\.x\*blockIdx\.x)\)?"
GLOBAL_INDEX = re.compile(rf"{PRODUCT}\+threadIdx\.x|threadIdx\.x\+{PRODUCT}")
BRANCH = re.compile(r"\b(?:if|else|for|while|do|switch)\b|\?|&&|\|\|")
# Primes, so that no block divides them.
INPUTS = [101, 1009]
LARGEST_BLOCK = 1024
LARGEST_INT = 2**31 - 1


@dataclass(frozen=True)
class Guard:
    # The offsets of the text to remove.
    start: int
    end: int
    # The lines of its kernel, and its own.
    kernel: range
    line: int
    overrun: str

    def removed_from(self, text: str) -> str:
        return text[: self.start] + blank(text[self.start : self.end]) + text[self.end :]


def guarded_region(code: str, kernel: Function) -> tuple[re.Match[str], str, str] | None:
    """The guard that is the first branch of a kernel, its index, and the code that it guards."""
    body = code[kernel.start : kernel.end]
    for definition in re.finditer(r"(\w+)\s*=([^;]*);", body):
        if GLOBAL_INDEX.fullmatch("".join(definition[2].split())):
            break
    else:
        return None
    index = definition[1]
    first = BRANCH.search(code, kernel.start, kernel.end)
    changes = re.findall(rf"\b{index}\s*(?:[-+*/%]?=(?!=)|\+\+|--)|(?:\+\+|--){index}\b", body)
    if not first or len(changes) > 1:
        return None
    leaves = rf"if\s*\(\s*{index}\s*>=\s*(\w+)\s*\)\s*(?:return\s*;|\{{\s*return\s*;\s*\}})"
    if guard := re.compile(leaves).match(code, first.start()):
        region, after = code[guard.end() : kernel.end], guard.end()
    elif guard := re.compile(rf"if\s*\(\s*{index}\s*<\s*(\w+)\s*\)\s*").match(code, first.start()):
        is_block = code[guard.end()] == "{"
        after = 1 + (closing(code, guard.end()) if is_block else code.index(";", guard.end()))
        region = code[guard.end() + is_block : after]
    else:
        return None
    return None if re.match(r"\s*else\b", code[after:]) else (guard, index, region)


def always_indexed(region: str, index: str) -> list[str]:
    """The arrays that every thread in the region indexes, before any can leave it."""
    region = re.split(r"\b(?:return|goto)\b|#\s*if", region)[0]
    while (opening := region.find("{")) >= 0:
        region = region[:opening] + ";" + region[closing(region, opening) + 1 :]
    region = re.sub(r"\bfor\s*\([^;]*;[^;]*;", "for (", region)
    plain = [it for it in region.split(";") if not BRANCH.search(it)]
    return re.findall(rf"(?<![\w.>&])(\w+)\s*\[\s*{index}\s*\]", ";".join(plain))


def overruns(host: Host, kernel: Function, bound: str, arrays: list[str]) -> Iterator[str]:
    """Describes each launch that would overrun one of the arrays with no guard."""
    launch = re.compile(rf"\b{kernel.name}\s*(?:<[^;<>]*>\s*)?<<<([^;]*?)>>>\s*\(")
    for it in launch.finditer(host.code):
        passed = dict(zip(kernel.parameter_names(), arguments_at(host.code, it.end() - 1)))
        for array in (array for array in arrays if array in passed):
            with suppress(NotInSight):
                grid, block = (int(host.value(x, it.start())) for x in split_arguments(it[1])[:2])
                length = host.elements(passed[array], it.start())
                is_guarded = host.value(passed.get(bound, bound), it.start()) <= length
                if is_guarded and block <= LARGEST_BLOCK and length < grid * block <= LARGEST_INT:
                    yield f"{grid} blocks of {block} threads, and `{array}` has {length} elements"


def guards(text: str) -> Iterator[Guard]:
    code = code_of(text)
    if "<<<" not in code:
        return
    found = functions(code)
    hosts = [Host(code, found, each_input) for each_input in INPUTS]
    names = [it.name for it in found]
    # Of two kernels with one name, the text does not say which is launched.
    for kernel in (it for it in found if it.is_kernel and names.count(it.name) == 1):
        if not (guarded := guarded_region(code, kernel)):
            continue
        guard, index, region = guarded
        arrays = always_indexed(region, index)
        shown = (it for host in hosts for it in overruns(host, kernel, guard[1], arrays))
        if overrun := next(shown, None):
            first, line, last = (
                code.count("\n", 0, at) + 1 for at in (kernel.start, guard.start(), kernel.end)
            )
            yield Guard(guard.start(), guard.end(), range(first, last + 1), line, overrun)
