"""Reading one function for its fingerprint: what it says, which names it uses, what it changes."""

import ast
import bisect
import dis
import functools
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# Methods that change their container, and functions that change their first argument.
MUTATING_METHODS = {
    *("append", "extend", "insert", "add", "update", "setdefault", "subtract", "fill"),
    *("pop", "popitem", "remove", "discard", "clear", "sort", "reverse"),
}
MUTATING_FUNCTIONS = {"shuffle", "heappush", "heappop", "insort"}
CONSTRUCTORS = {"__init__", "__post_init__"}

# Parts of a syntax tree, and instructions, that have no effect on what a function does.
IGNORED_FIELDS = {"annotation", "returns", "type_comment", "kind", "ctx"}
IGNORED_INSTRUCTIONS = {"NOP", "EXTENDED_ARG", "PUSH_NULL"}


class Code(NamedTuple):
    """What a function's code says. In `assigned` and `mutated`, an attribute begins with a dot."""

    text: str  # its syntax tree, or its bytecode if there is no source
    has_source: bool
    globals: set[str]  # the global variables that it reads
    names: set[str]  # these, and the attributes that it reads
    assigned: set[str]  # the outer variables and the attributes to which it gives new values
    mutated: set[str]  # the lists, dictionaries and sets that it changes in place
    calls: tuple[tuple[str, int | str, str], ...]  # a function, a position or keyword, the argument


def read_code(code: CodeType) -> Code:
    """Read a function's code, with that of the functions inside it."""
    return read_once(code, code.co_filename)  # equal code objects can come from different files


@functools.cache  # also keeps the result true when the function's file is edited later
def read_once(code: CodeType, file: str) -> Code:
    read, assigned = set(), set()
    for inner in nested(code):
        for step in dis.get_instructions(inner):
            is_outer = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                read.add(step.argval)
            elif step.opname == "STORE_GLOBAL" or is_outer:
                assigned.add(step.argval)
            elif step.opname == "STORE_ATTR" and inner.co_name not in CONSTRUCTORS:
                assigned.add(f".{step.argval}")
    names = {name for inner in nested(code) for name in inner.co_names}
    if definition := find_definition(code):
        parameters = ast.arguments(**{**vars(definition.args), "defaults": [], "kw_defaults": []})
        text = tree_text([parameters, definition.body])  # defaults count by their values
        mutated = set() if code.co_name in CONSTRUCTORS else mutated_names(definition)
    else:
        text = bytecode_text(code)
        # Without the source, any container that the function names may be one that it changes.
        mutated = {*names, *code.co_freevars, *code.co_varnames, *(f".{name}" for name in names)}
    calls = tuple(passed_names(definition)) if definition else ()
    return Code(text, bool(definition), read, names, assigned, mutated, calls)


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def find_definition(code: CodeType) -> Definition | None:
    """The function's syntax tree, if its file or cell still holds the code that is running."""
    linecache.checkcache(code.co_filename)
    try:
        tree, compiled = parse("".join(linecache.getlines(code.co_filename)))
    except (SyntaxError, ValueError):
        return None
    place, running = (code.co_name, code.co_firstlineno), bytecode_text(code)
    there = [one for one in nested(compiled) if (one.co_name, one.co_firstlineno) == place]
    if not any(bytecode_text(one) == running for one in there):
        return None
    found = [node for node in ast.walk(tree) if isinstance(node, Definition)]
    found = [node for node in found if place_of(node) == place]
    if len(found) > 1:  # several lambdas on a line: take the innermost that holds the instructions
        found = [node for node in found if holds(node, code)]
    return found[-1] if found else None


@functools.lru_cache(maxsize=8)
def parse(source: str) -> tuple[ast.Module, CodeType]:
    with warnings.catch_warnings(action="ignore"):  # Python has shown them once already
        tree = ast.parse(source)
        return tree, compile(tree, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)


def place_of(node: Definition) -> tuple[str, int]:
    """The name and the first line that Python gives to the code of this definition."""
    if isinstance(node, ast.Lambda):
        return "<lambda>", node.lineno
    return node.name, min(part.lineno for part in (node, *node.decorator_list))


def holds(node: Definition, code: CodeType) -> bool:
    """Whether all the instructions of `code` come from the body of this lambda."""
    body = node.body if isinstance(node, ast.Lambda) else node
    begin, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return all(
        begin <= (line, column) and (last_line, last_column) <= end
        for line, last_line, column, last_column in code.co_positions()
        if last_column  # instructions that Python adds have no columns
    )


def tree_text(node: object) -> str:
    """Like `ast.dump`, but without docstrings, and without the empty fields of newer Pythons."""
    if isinstance(node, list):
        return f"[{', '.join(tree_text(item) for item in node if not is_text_only(item))}]"
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [
        f"{name}={tree_text(value)}"
        for name, value in sorted(ast.iter_fields(node))
        if name not in IGNORED_FIELDS and value not in (None, [])
    ]
    return f"{type(node).__name__}({', '.join(fields)})"


def is_text_only(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def bytecode_text(code: CodeType) -> str:
    """The instructions, without what depends on line numbers or on the rest of the file."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in IGNORED_INSTRUCTIONS]
    offsets = [step.offset for step in steps]
    lines = [repr(code.co_varnames)]
    for step in steps:
        value = step.argval
        if step.opcode in dis.hasjrel:
            value = bisect.bisect_left(offsets, value)
        elif isinstance(value, CodeType):
            value = bytecode_text(value)
        elif isinstance(value, frozenset):
            value = sorted(map(repr, value))
        # Python compiles `a.b()` in two ways, according to whether the same file imports `a`.
        lines.append(f"{step.opname.replace('LOAD_METHOD', 'LOAD_ATTR')} {value!r}")
    return "\n".join(lines)


def mutated_names(definition: Definition) -> set[str]:
    """The names of the containers that a function changes in place, as in `log.append(x)`."""
    changed: list[ast.expr] = []
    aliases = []
    for node in ast.walk(definition):
        if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            changed.append(node)
        elif isinstance(node, ast.Assign):
            plain = [target for target in node.targets if isinstance(target, ast.Name)]
            aliases += [(target.id, name_of(node.value)) for target in plain]
        elif isinstance(node, ast.Call):
            called = name_of(node.func).removeprefix(".")
            if isinstance(node.func, ast.Attribute) and called in MUTATING_METHODS:
                changed.append(node.func.value)
            elif called in MUTATING_FUNCTIONS:
                changed += node.args[:1]
    names = {name_of(target) for target in changed}
    return names | {original for alias, original in aliases if alias in names}


def passed_names(definition: Definition) -> Iterator[tuple[str, int | str, str]]:
    """For `note(log)`, this gives ("note", 0, "log"), since `note` may change the list."""
    for node in ast.walk(definition):
        if isinstance(node, ast.Call):
            called = name_of(node.func).removeprefix(".")
            for position, argument in enumerate(node.args):
                yield called, position, name_of(argument)
            for keyword in node.keywords:
                yield called, keyword.arg or "", name_of(keyword.value)


def name_of(node: ast.expr) -> str:
    """The variable or attribute that holds a value: "log" for `log[0]`, ".log" for `self.log`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    if isinstance(node, ast.Attribute):
        return f".{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
