"""Every public call says what it does, and names its arguments."""

import inspect
import pydoc
import re
from functools import cached_property

import denser.widgets
import pytest

import denser
from denser.data import Options
from denser.runs.config import Arguments
from denser.search.settings import COMMON, RESERVED

PUBLIC = {
    name: getattr(module, name) for module in (denser, denser.widgets) for name in module.__all__
}


def faults(name, function, docstring):
    if not docstring:
        return [f"{name} has no docstring"]
    arguments = [] if function is None else inspect.signature(function).parameters
    unnamed = [
        a for a in arguments if a not in ("self", "cls") and not re.search(rf"\b{a}\b", docstring)
    ]
    return [f"{name} does not name {argument}" for argument in unnamed]


def methods_of(owner):
    ours = [base for base in owner.__mro__ if base.__module__.startswith("denser.")]
    for name in {name for base in ours for name in vars(base) if not name.startswith("_")}:
        member = inspect.getattr_static(owner, name)
        if isinstance(member, property | cached_property):
            yield name, None, inspect.getdoc(member)
        elif inspect.isroutine(found := getattr(owner, name, None)) and found.__module__.startswith(
            "denser."
        ):
            yield name, found, inspect.getdoc(found)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_and_its_methods_are_documented(name):
    public = PUBLIC[name]
    found = faults(name, public if inspect.isfunction(public) else None, public.__doc__)
    for method, function, docstring in methods_of(public) if inspect.isclass(public) else ():
        found += faults(f"{name}.{method}", function, docstring)
    assert not found, "\n".join(found)


def test_help_shows_the_arguments_of_a_run():
    text = pydoc.plain(pydoc.render_doc(denser.Run))
    assert re.search(r"Run\(\s*path: [^)]*grammar[^)]*evaluator[^)]*\*\*settings", text)


def test_a_strategys_setting_cannot_take_the_name_of_another_argument():
    calls = denser.Run, denser.repeat, denser.Run.branch, denser.widgets.Lab.__init__
    arguments = {name for call in calls for name in inspect.signature(call).parameters}
    arguments |= {*Options.model_fields, *Arguments.model_fields}
    assert arguments - {"self", "settings", "arguments"} <= RESERVED | COMMON.keys()
