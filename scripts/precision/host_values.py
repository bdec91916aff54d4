"""Works out the sizes in a CUDA file's host code for one choice of its inputs.

It follows only names that are set once, and parameters to their functions' first calls. It
refuses anything else, so that what it does say can be trusted.
"""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from c_text import Function, arguments_at, closing, split_arguments

TYPE = r"(?:(?:const|unsigned|signed|long|short|int|float|double|size_t|u?int\d*(?:_t)?)\s*)+"
INPUT = re.compile(
    rf"(?:\({TYPE}\)\s*)?(?:std::)?(?:ato|sto|strto)(?:i|u?ll?)\s*\(\s*(?:argv|optarg)\b[^()]*\)"
)
OPERATORS: dict[type[ast.operator], Callable[[Any, Any], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a // b if isinstance(a + b, int) else a / b,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
CALLS: dict[str, Callable[..., float]] = {
    "ceil": lambda it: float(math.ceil(it)),
    "ceilf": lambda it: float(math.ceil(it)),
    "float": float,
    "double": float,
    "int": int,
    "dim3": lambda x, y=1, z=1: x if y * z == 1 else refuse(),
}
DEEPEST = 12


class NotInSight(Exception):
    pass


def refuse() -> float:
    raise NotInSight


class Host:
    def __init__(self, code: str, functions: list[Function], each_input: int) -> None:
        self.code, self.functions, self.each_input = code, functions, each_input
        self.outside = code
        for it in functions:
            blanked = " " * (it.end - it.start)
            self.outside = self.outside[: it.start] + blanked + self.outside[it.end :]

    def function_at(self, at: int) -> Function:
        for function in self.functions:
            if function.start < at < function.end:
                return function
        raise NotInSight

    def elements(self, pointer: str, at: int) -> int:
        """The length of a pointer's one allocation, whose size has one `sizeof` as a factor."""
        if not pointer.isidentifier():
            raise NotInSight
        function = self.function_at(at)
        body = self.code[function.start : function.end]
        if re.search(
            rf"\b{pointer}\s*[-+]?=(?!=|\s*(?:NULL|nullptr|0)\b)|swap.*\b{pointer}\b", body
        ):
            raise NotInSight
        if pointer in function.parameter_names():
            return self.elements(*self.argument(function, pointer))
        allocation = re.compile(rf"cudaMalloc(?:Managed)?\s*(\()[^,;]*&\s*\(?\s*{pointer}\b[\s)]*,")
        found = list(allocation.finditer(self.code, function.start, function.end))
        if len(found) != 1 or found[0].start() > at:
            raise NotInSight
        size, at = arguments_at(self.code, found[0].start(1))[1], found[0].start()
        elements = self.value(size, at)
        if self.value(size, at, sizeof=2) != 2 * elements:
            raise NotInSight
        return int(elements)

    def argument(self, function: Function, parameter: str) -> tuple[str, int]:
        """What the function's first call passes, and where."""
        call = re.compile(rf"\b{function.name}\s*(?:<[^;()]*>\s*)?\(")
        hosts = (it for it in self.functions if it is not function)
        calls = [found for it in hosts for found in call.finditer(self.code, it.start, it.end)]
        if not calls:
            raise NotInSight
        passed = dict(zip(function.parameter_names(), arguments_at(self.code, calls[0].end() - 1)))
        if parameter not in passed:
            raise NotInSight
        return passed[parameter], calls[0].start()

    def definition(self, name: str, at: int) -> tuple[str, int]:
        """The expression that gives a name its value, and where to read it."""
        # A program that tests a remainder may refuse the sizes that overrun.
        if re.search(rf"\b(?:if|assert|while)\s*\([^;{{]*\b{name}\b[\s)]*[%&](?!&)", self.code):
            raise NotInSight
        function = self.function_at(at)
        body = self.code[function.start : function.end]
        changed = rf"\b{name}\s*(?:[-+*/|&]=|<<=|>>=|\+\+|--|\.\w\s*=[^=])"
        changed += rf"|(?:[(,]\s*&|\+\+|--|>>)\s*{name}\b"
        if re.search(changed, body):
            raise NotInSight
        values = values_of(name, body)
        if name in function.parameter_names():
            if values:
                raise NotInSight
            return self.argument(function, name)
        if not values:
            values = re.findall(rf"^\s*#\s*define\s+{name}[ \t]+(.+)", self.code, re.MULTILINE)
            if not values and not re.search(changed, self.code):
                values = values_of(name, self.code) if values_of(name, self.outside) else []
        # A default that the command line may replace is an input too.
        chosen = {it.strip() for it in values if len(values) == 1 or not it.strip().isdigit()}
        if len(chosen) == 1 and (len(set(values)) == 1 or all(map(INPUT.fullmatch, chosen))):
            return chosen.pop(), at
        raise NotInSight

    def value(self, text: str, at: int, sizeof: int = 1, depth: int = 0) -> float:
        if depth > DEEPEST:
            raise NotInSight
        text = INPUT.sub(str(self.each_input), " ".join(text.split()))
        text = re.sub(r"sizeof\s*\([^()]*\)", str(sizeof), text)
        text = re.sub(
            r"\((?:float|double)\)\s*",
            "1.0 * ",
            re.sub(r"/\s*\((?:float|double)\)\s*(\w+)", r"/ float(\1)", text),
        )
        text = re.sub(rf"\({TYPE}\)|static_cast<{TYPE}>|std::", "", text)
        text = re.sub(r"\b(\d+\.?\d*)[uUlLf]+\b", r"\1", text)

        def evaluate(node: ast.expr) -> float:
            match node:
                case ast.Constant(int() | float() as number):
                    return number
                case ast.Name(name) | ast.Attribute(ast.Name(name), "x"):
                    return self.value(*self.definition(name, at), sizeof, depth + 1)
                case ast.BinOp(left, operation, right) if type(operation) in OPERATORS:
                    return OPERATORS[type(operation)](evaluate(left), evaluate(right))
                case ast.Call(ast.Name(name), arguments) if name in CALLS:
                    return CALLS[name](*map(evaluate, arguments))
            raise NotInSight

        try:
            return evaluate(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, TypeError, ZeroDivisionError) as error:
            raise NotInSight from error


def values_of(name: str, code: str) -> list[str]:
    """Every expression that the code assigns to a name, or constructs it from as a `dim3`."""
    assigned = re.findall(rf"(?<![\w.>]){name}\s*=(?!=)([^;]*);", code)
    built = re.finditer(rf"\bdim3\s+(?:[^;]*,\s*)?{name}\s*[({{]", code)
    sizes = [f"dim3({code[it.end() : closing(code, it.end() - 1)]})" for it in built]
    return [split_arguments(it)[0] for it in assigned] + sizes
