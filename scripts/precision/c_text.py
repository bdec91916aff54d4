"""Finds functions, brackets and arguments in C++ text, without parsing it."""

import re
from dataclasses import dataclass

COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL
)
HEADER = re.compile(r"(\w+)\s*\(((?:[^(){};]|\([^(){};]*\))*)\)\s*(?:const\s*)?\{")


@dataclass(frozen=True)
class Function:
    name: str
    parameters: list[str]
    is_kernel: bool
    # The offsets of the body's braces.
    start: int
    end: int

    def parameter_names(self) -> list[str]:
        bare = (re.sub(r"\[.*\]|=.*", "", it) for it in self.parameters)
        return [(["", *re.findall(r"\w+", it)])[-1] for it in bare]


def blank(text: str) -> str:
    """Keeps the offsets and the lines of what follows."""
    return re.sub(r"[^\n]", " ", text)


def code_of(text: str) -> str:
    return COMMENT_OR_STRING.sub(lambda it: blank(it[0]), text)


def closing(code: str, opening: int) -> int:
    """The offset of the bracket that closes the one at `opening`, or the end of the code."""
    depth = 0
    for bracket in re.compile(r"[][(){}]").finditer(code, opening):
        depth += 1 if bracket[0] in "([{" else -1
        if depth == 0:
            return bracket.start()
    return len(code)


def split_arguments(text: str) -> list[str]:
    arguments, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return [it.strip() for it in arguments]


def arguments_at(code: str, opening: int) -> list[str]:
    return split_arguments(code[opening + 1 : closing(code, opening)])


def functions(code: str) -> list[Function]:
    found, at = [], 0
    while header := HEADER.search(code, at):
        is_kernel = (
            "__global__" in code[code.rfind(";", at, header.start()) + 1 or at : header.start()]
        )
        at = closing(code, header.end() - 1)
        parameters = split_arguments(header[2])
        found.append(Function(header[1], parameters, is_kernel, header.end() - 1, at))
    return found
