"""Saying in plain words why a value of a setting is refused.

Pydantic checks the values, but its messages are written for programmers, and each names only the
one limit that was broken. These messages describe all allowed values, from the JSON schema.
"""

from collections.abc import Mapping
from typing import Any

from denser.wording import counted

Schema = Mapping[str, Any]

# Pydantic's errors about the type or the range of a value have names with these endings.
TYPE_OR_RANGE = ("_type", "_parsing", "_than", "_equal", "_float", "_number", "literal_error")

NOUNS = {"integer": "a whole number", "number": "a number", "boolean": "True or False"}
BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}


def refusal(name: str, value: Any, error: Mapping[str, Any], schema: Schema) -> str:
    """Explain why the setting `name` does not allow a `value`, given pydantic's `error`."""
    if error["type"].endswith((*TYPE_OR_RANGE, "too_long")):
        reason = f"It must be {allowed_values(schema)}"
    else:  # a check that only a user's own type has, such as a pattern
        reason = error["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{name} cannot be {value!r:.60}. {reason}."


def allowed_values(schema: Schema) -> str:
    """Describe the values that match a `schema`, such as "a whole number from 1 to 100"."""
    if "anyOf" in schema:
        kinds = [kind for kind in schema["anyOf"] if kind.get("type") != "null"]
        return ", or ".join(map(allowed_values, kinds))
    if "enum" in schema:
        return " or ".join(map(repr, schema["enum"]))
    match schema.get("type"):
        case "array":
            most = schema.get("maxItems")
            return f"a list of at most {counted(most, 'item')}" if most else "a list"
        case "object" if isinstance(values := schema.get("additionalProperties"), Mapping):
            return f"a dict that gives each name {allowed_values(values)}"
        case "string":
            return "a word"
        case "integer" | "number" | "boolean" as kind:
            return NOUNS[kind] + allowed_range(schema)
    return "of another type"


def allowed_range(schema: Schema) -> str:
    """Describe the bounds of a number, such as " from 0 to 1". Without bounds, return ""."""
    bounds = {key: f"{schema[key]:,}".removesuffix(".0") for key in BOUNDS if key in schema}
    if bounds.keys() == {"minimum", "maximum"}:
        return f" from {bounds['minimum']} to {bounds['maximum']}"
    conditions = " and ".join(f"{BOUNDS[key]} {bound}" for key, bound in bounds.items())
    return f" that is {conditions}" if conditions else ""
