"""Fingerprints of a user's code, by which a stored run notices that the code has been edited.

A fingerprint is a hash of a function's syntax tree, its default arguments, and everything of the
user's that it refers to: constants, helper functions, classes and objects. A library's functions
count by their names only. Variables that the code itself changes, such as a counter or a log, are
left out.
"""

import enum
import functools
import hashlib
import inspect
import numbers
import sys
from collections.abc import Mapping
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from denser.reading_code import read_code
from denser.user_code import is_library

LENGTH = 16  # hexadecimal digits
SAMPLE = 10_000  # items of a large table that count, so that a fingerprint is always quick
DEEPEST = 50  # references in a row, so that a long chain of objects cannot exhaust the stack
MUTABLE = (list, dict, set, np.ndarray)


def fingerprint(function: object) -> str:
    """A short text that changes when `function` is edited, and is the same in every process.

    `function` may be any callable, or a tuple of callables and constants. Comments, docstrings,
    annotations, line numbers and the function's own name do not count. Nor does the version of
    Python, unless the source is missing, as it is after `exec`: then the bytecode is hashed, and
    the fingerprint begins with the version, as in "py3.11-".
    """
    # The first pass finds the variables that the code changes, and the second leaves them out.
    first = Describer(set(), set())
    first.describe(function)
    second = Describer(first.assigned, first.mutated | mutated_by_helpers(first.functions))
    digest = hashed(second.describe(function))
    if all(read_code(code).has_source for code in second.functions):
        return digest
    return f"py{sys.version_info.major}.{sys.version_info.minor}-{digest}"


def hashed(content: str | bytes) -> str:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:LENGTH]


class Describer:
    """Turns a value, and all of the user's code that it leads to, into text without addresses."""

    def __init__(self, assigned: set[str], mutated: set[str]) -> None:
        self.assigned, self.mutated = assigned, mutated  # as in `reading_code.Code`
        self.functions: list[CodeType] = []  # the user's functions that have been described
        # The value is kept beside its text, so that Python cannot give its id to another value.
        self._seen: dict[int, tuple[object, str]] = {}
        self._depth = 0

    def describe(self, value: Any) -> str:
        """The text for any value."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, PurePath):
            value = value.as_posix()
        if isinstance(value, enum.Enum):
            return f"{value.name}={self.describe(value.value)}"
        if value is None or isinstance(value, str | bytes | range | slice | numbers.Number):
            return repr(value)
        if self._depth == DEEPEST:
            return type(value).__name__
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "recursion"
            self._depth += 1
            self._seen[id(value)] = value, hashed(self._compound(value))
            self._depth -= 1
        return self._seen[id(value)][1]

    def _compound(self, value: Any) -> str:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            cells = value.flat[:: value.size // SAMPLE + 1]
            return f"{value.dtype} {value.shape} {hashed(cells.tobytes())}"
        if isinstance(value, list | tuple):
            sample = value[:: len(value) // SAMPLE + 1]
            return f"{len(value)} {[self.describe(item) for item in sample]}"
        if isinstance(value, set | frozenset):
            return str(sorted(self.describe(item) for item in list(value)))
        if isinstance(value, dict):
            return self.describe(list(value.items()))
        if isinstance(value, functools.partial):
            return self._partial(value)
        if isinstance(value, MethodType):
            return self.describe((value.__func__, value.__self__))
        if isinstance(value, property):
            return self.describe(value.fget)
        if isinstance(value, functools.cached_property):
            self.assigned.add(f".{value.attrname}")
            return self.describe(value.func)
        if isinstance(value, staticmethod | classmethod):
            return self.describe(value.__func__)
        if isinstance(value, FunctionType) and not is_library(value.__code__.co_filename):
            return self._function(value)
        if isinstance(value, type) and is_users(value.__module__):
            return self._class(value)
        if isinstance(value, SimpleNamespace) or is_users(type(value).__module__):
            return self.describe(type(value)) + self._variables(attributes_of(value), prefix=".")
        if wrapped := inspect.getattr_static(value, "__wrapped__", None):
            return self.describe(wrapped)  # under a library's decorator, such as functools.cache
        if isinstance(value, ModuleType | type | np.ufunc) or inspect.isroutine(value):
            return getattr(value, "__name__", "")
        return type(value).__name__

    def _function(self, function: FunctionType) -> str:
        code = read_code(function.__code__)
        self.functions.append(function.__code__)
        self.assigned |= code.assigned
        self.mutated |= code.mutated
        used = {name: function.__globals__[name] for name in code.globals & {*function.__globals__}}
        used |= closure_of(function)
        positional = function.__code__.co_varnames[: function.__code__.co_argcount]
        used |= zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False)
        used |= function.__kwdefaults__ or {}
        # Of a user's own module, only what the function takes from it counts.
        modules = {name: value for name, value in used.items() if is_users_module(value)}
        text = code.text + self._variables({n: v for n, v in used.items() if n not in modules})
        for name in sorted(modules):
            text += self._module(modules[name], code.names, ())
        return text

    def _module(self, module: ModuleType, names: set[str], outer: tuple) -> str:
        used = {name: vars(module)[name] for name in sorted(names) if name in vars(module)}
        inner = [value for value in used.values() if is_users_module(value) and value not in outer]
        texts = [self._module(value, names, (*outer, value)) for value in inner]
        return self._variables(used, prefix=".") + "".join(texts)

    def _partial(self, partial: functools.partial) -> str:
        function = self.describe(partial.func)
        code = getattr(partial.func, "__code__", None)
        names = code.co_varnames[: code.co_argcount] if code else ()
        given = dict(zip(names, partial.args, strict=False)) | partial.keywords
        return function + self._variables(given) + self.describe(partial.args[len(names) :])

    def _class(self, kind: type) -> str:
        written = {name: value for name, value in vars(kind).items() if is_written(name, value)}
        return self.describe(kind.__bases__) + self._variables(written, prefix=".")

    def _variables(self, values: Mapping[str, Any], prefix: str = "") -> str:
        """The text for named values, without those that the code changes as it runs."""
        lines = []
        for name, value in sorted(values.items()):
            is_assigned = prefix + name in self.assigned
            is_mutated = prefix + name in self.mutated and isinstance(value, MUTABLE)
            if not (is_assigned or is_mutated):
                lines.append(f"{name}={self.describe(value)}")
        return str(lines)


def mutated_by_helpers(functions: list[CodeType]) -> set[str]:
    """The names of the containers that are passed to a function which changes them in place."""
    changed: set[tuple[str, int | str]] = set()
    for code in functions:
        parameters = [name for name in inspect.getargs(code).args if name != "self"]
        for position, name in enumerate(parameters):
            if name in read_code(code).mutated:
                changed |= {(code.co_name, position), (code.co_name, name)}
    calls = [call for code in functions for call in read_code(code).calls]
    return {argument for called, place, argument in calls if (called, place) in changed}


def is_users(module_name: str) -> bool:
    """Whether the module of that name is a notebook, a script or another file of the user's."""
    if str(module_name).partition(".")[0] in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return module_name == "__main__" or not (file and is_library(file))


def is_users_module(value: object) -> bool:
    return isinstance(value, ModuleType) and is_users(value.__name__)


def is_written(name: str, member: object) -> bool:
    """Whether the user wrote this member of a class. Python and `dataclass` add special ones."""
    if not (name.startswith("_") and name.endswith("_")):
        return True
    if not isinstance(member, FunctionType):
        return False
    code = inspect.unwrap(member).__code__
    return not is_library(code.co_filename) and "__create_fn__" not in code.co_qualname


def attributes_of(instance: object) -> dict[str, Any]:
    """An object's own attributes, whether it keeps them in a dictionary or in slots."""
    state = object.__getstate__(instance)
    parts = state if isinstance(state, tuple) else (state,)
    found = {name: value for part in parts for name, value in (part or {}).items()}
    return {name: value for name, value in found.items() if not name.startswith("__")}


def closure_of(function: FunctionType) -> dict[str, Any]:
    """The variables that a function takes from the functions around it."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # the variable has no value yet
            continue
    return found
