"""Text to rules. The parser reads on after a fault, so that one pass reports them all."""

import math
import re
import unicodedata
from dataclasses import dataclass, field, replace

from denser.grammar.brackets import bracket_fault
from denser.grammar.rules import (
    CLOSE,
    OPEN,
    Alternative,
    Block,
    Diagnostic,
    Mark,
    NonTerminal,
    Number,
    Rule,
    Span,
    Symbol,
    Terminal,
)
from denser.layers import JOINS
from denser.wording import suggest

LONGEST_TEXT = 100_000
BLOCK_TYPES = ("int", "float", "logfloat", "int_power2")
LARGEST_COUNT = 16

LINE_BREAK = re.compile(r"\r\n|\r|\n")
HEAD = re.compile(r"\s*(?P<symbol><\s*(?P<name>[^<>\s]+)\s*>)\s*(?P<sign>::=|:=|=|->|→|:|)")
# A bracket ends a word, unless it is closed within that word's value, as in mode:f(x).
WORD = r"[^\s<\[|():]+:(?:[^\s<\[|()]|\([^\s<\[|()]*\))+|<?[^\s<\[|()]+|<"
TOKEN = re.compile(
    rf"""(?P<bar>\|)
      | (?P<open>\()
      | (?:(?P<rule><\s*(?P<name>[^<>\s|]+)\s*>)|(?P<close>\)))
        (?:\s*(?P<shared>\*)?\s*\{{(?P<length>[^{{}}<]*)\}})?
      | (?P<block>\[[^\[\]<|:]*\])
      | (?P<list>\[[^\s\[\]<|,]*\])
      | (?P<open_block>\[(?:,\s*|[^\s\[\]<|,])*)
      | (?P<word>{WORD})""",
    re.VERBOSE,
)
LENGTH = re.compile(r"\s*(\d{1,6})\s*(?:,\s*(\d{1,6})\s*)?")


@dataclass
class Parsed:
    rules: dict[str, Rule] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # Lines where a symbol was unreadable. What seems to be missing there may be that symbol.
    damaged_lines: set[int] = field(default_factory=set)
    rule_on_line: dict[int, str] = field(default_factory=dict)

    def fault(self, span: Span, problem: str, fix: str) -> None:
        self.diagnostics.append(Diagnostic(span, problem, fix))
        self.damaged_lines.add(span.line)


Token = tuple[re.Match[str], Span]


def parse(text: str) -> Parsed:
    parsed = Parsed()
    if len(text) > LONGEST_TEXT:
        problem = f"The grammar has {len(text):,} characters."
        parsed.fault(Span(1, 1, 2), problem, f"The limit is {LONGEST_TEXT:,}.")
        return parsed

    for name, span, tokens in read_definitions(text, parsed):
        rule = Rule(name, read_alternatives(name, span, tokens, parsed), span)
        parsed.rule_on_line |= dict.fromkeys({span.line, *(s.line for _, s in tokens)}, name)
        if name in parsed.rules:
            first = parsed.rules[name].span.line
            problem = f"<{name}> is defined twice, on lines {first} and {span.line}."
            parsed.fault(span, problem, "Remove one, or join their alternatives with |.")
        else:
            parsed.rules[name] = rule
    if not (parsed.rules or parsed.diagnostics):
        fix = "Begin with its output layer: <softmax> ::= layer:fc act:softmax"
        parsed.fault(Span(1, 1, 2), "The grammar has no rules.", fix)
    return parsed


def read_definitions(text: str, parsed: Parsed) -> list[tuple[str, Span, list[Token]]]:
    """Each `<name> ::=` with the tokens of its line and of the lines that continue it."""
    definitions: list[tuple[str, Span, list[Token]]] = []
    for number, whole_line in enumerate(LINE_BREAK.split(text), start=1):
        line = whole_line.partition("#")[0].rstrip()
        if not line:
            continue
        head = HEAD.match(line)
        if head and head["sign"]:
            span = Span(number, head.start("symbol") + 1, head.end("symbol") + 1)
            if head["sign"] != "::=":
                problem = f"<{head['name']}> is followed by {head['sign']}."
                parsed.fault(span, problem, "Write ::= in its place.")
            definitions.append((head["name"], span, tokenise(line, number, head.end())))
        elif definitions and not is_rule(line) and continues(line, definitions[-1][2]):
            earlier, more = definitions[-1][2], tokenise(line, number, 0)
            both_have_a_bar = earlier and earlier[-1][0]["bar"] and more[0][0]["bar"]
            earlier.extend(more[1:] if both_have_a_bar else more)
        elif stray := stray_character(line):
            parsed.fault(Span(number, 1, len(line) + 1), f"This line has {stray}.", "Remove it.")
        else:
            parsed.fault(
                Span(number, len(line) - len(line.lstrip()) + 1, len(line) + 1),
                "This line is not a rule.",
                "Write <name> ::= ..., or begin with | to add to the rule above,"
                " or with # for a comment.",
            )
    return definitions


def is_rule(line: str) -> bool:
    return "::=" in line


def continues(line: str, earlier: list[Token]) -> bool:
    """Whether a line belongs to the rule above: it begins with |, or follows a | or the ::=."""
    return line.lstrip().startswith("|") or not earlier or bool(earlier[-1][0]["bar"])


def stray_character(text: str) -> str:
    """In words, the first character that cannot be seen, as pasted text brings them; or nothing."""
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cf") and not character.isspace():
            name = unicodedata.name(character, "a control code").lower()
            return f"the invisible character U+{ord(character):04X} ({name})"
    return ""


def tokenise(line: str, number: int, start: int) -> list[Token]:
    return [
        (match, Span(number, match.start() + 1, match.end() + 1))
        for match in TOKEN.finditer(line, start)
    ]


def read_alternatives(
    name: str, head: Span, tokens: list[Token], parsed: Parsed
) -> tuple[Alternative, ...]:
    if not tokens:
        parsed.fault(head, f"<{name}> is empty.", "Give it an alternative, or remove it.")
        return ((),)
    if tokens[0][0]["bar"] and tokens[0][1].line > head.line:
        tokens = tokens[1:]  # every alternative stands on a line of its own

    groups: list[tuple[Span, list[Token]]] = [(head, [])]
    for match, span in tokens:
        if match["bar"]:
            groups.append((span, []))
        else:
            groups[-1][1].append((match, span))

    alternatives = []
    for start, group in groups:
        if not group:
            parsed.fault(start, f"<{name}> has an empty alternative.", "Remove the extra |.")
        alternatives.append(read_alternative(group, parsed))
    return tuple(alternatives)


def read_alternative(tokens: list[Token], parsed: Parsed) -> Alternative:
    symbols: list[Symbol] = []
    for match, span in tokens:
        if match["close"] and match["length"] is not None:
            repeat_last_path(symbols, match, span, parsed)
        elif symbol := read_symbol(match, span, parsed):
            symbols.append(symbol)
    fault = bracket_fault(symbols)
    if fault and fault.line not in parsed.damaged_lines:
        parsed.fault(fault.span, fault.problem, fault.fix)
    return tuple(symbols)


def repeat_last_path(
    symbols: list[Symbol], close: re.Match[str], span: Span, parsed: Parsed
) -> None:
    """Make one symbol of `(`, `<name>` and `){2,4}`."""
    match symbols[-2:]:
        case [Mark(text=text) as start, NonTerminal(length=None) as call] if text == OPEN:
            whole = span._replace(column=start.span.column)
            symbols[-2:] = [replace(repeated(call, close, whole, parsed), paths=True)]
        case _:
            fix = (
                "Give the path a rule of its own, such as <a>."
                " Then (<a>){2,4} makes 2 to 4 parallel paths."
            )
            parsed.fault(span, "What is repeated must be a single rule.", fix)
            symbols.append(Mark(CLOSE, span))


def repeated(call: NonTerminal, match: re.Match[str], span: Span, parsed: Parsed) -> NonTerminal:
    """The `call` with the `{least,most}` that ends the `match`, if there is one."""
    length = read_length(match["length"], span, parsed)
    return replace(call, span=span, length=length, shared=bool(length and match["shared"]))


def read_symbol(match: re.Match[str], span: Span, parsed: Parsed) -> Symbol | None:
    text = match[0]
    if match["rule"]:
        return repeated(NonTerminal(match["name"], span), match, span, parsed)
    if text in (OPEN, CLOSE, *JOINS):
        return Mark(text, span)
    if stray := stray_character(text):
        parsed.fault(span, f"This symbol has {stray}.", "Type it again.")
        return None
    if match["list"]:
        key, _, values = text[1:-1].partition(":")
        options = " | ".join(f"{key}:{value}" for value in values.split("/"))
        fix = f"A choice of words is a rule: <{key}> ::= {options}"
        parsed.fault(span, f"{text} is not a block, which is for numbers.", fix)
        return None
    if match["open_block"]:
        parsed.fault(span, f"The block {text} lacks its ].", "Close it after the upper bound.")
        return None
    if match["block"]:
        try:
            return read_block(text, span)
        except ValueError as error:
            parsed.fault(span, f"The block {text} is not valid.", str(error))
            return None

    key, _, value = text.partition(":")
    if text.startswith("<") or text.endswith(">"):
        parsed.fault(span, f"{text} lacks a bracket.", f"Write <{text.strip('<>') or 'name'}>.")
    elif not (key and value):
        parsed.fault(span, f"{text} is not a symbol.", likely_fix(match))
    else:
        return Terminal(key, value, span)
    return None


def likely_fix(word: re.Match[str]) -> str:
    """What somebody who wrote this `word` may have meant."""
    follows_a_rule = word.string[: word.start()].endswith(">")
    if word[0][0] in "*{" or (follows_a_rule and word[0] in ("+", "?")):
        return "Repeat a rule as in <cell>{1,3}, or as in <cell>*{1,3} for copies that share genes."
    if word[0] in (",", ";", "+"):
        return "Give each parallel path its own brackets, as in sum (<a>) (<b>)."
    if word.string[word.end() :].lstrip().startswith(OPEN):
        return f"Parallel paths must follow a join. {suggest(word[0], JOINS)}"
    return "Write key:value with no spaces, a <rule>, or a block [key,int,1,low,high]."


def read_length(text: str | None, span: Span, parsed: Parsed) -> tuple[int, int] | None:
    if text is None:
        return None
    match = LENGTH.fullmatch(text)
    if match and int(match[1]) <= int(match[2] or match[1]):
        return int(match[1]), int(match[2] or match[1])
    parsed.fault(span, f"{{{text}}} is not a length.", "Write {least,most}, as in {1,8}.")
    return None


def read_block(text: str, span: Span) -> Block:
    parts = [part.strip() for part in text[1:-1].split(",")]
    if len(parts) != 5 or not parts[0]:
        raise ValueError(
            "It needs five parts, as in [stride,int,1,1,3]: key, type, count, low and high."
            " Decimals are written with a point."
        )
    key, kind, count, *bounds = parts
    if kind not in BLOCK_TYPES:
        raise ValueError(f"{kind} is not a type. {suggest(kind, BLOCK_TYPES)}")
    if not (count.isdecimal() and len(count) < 3 and 1 <= int(count) <= LARGEST_COUNT):
        raise ValueError(f"Its third part, the count, must be from 1 to {LARGEST_COUNT}.")
    suffix = "x" if any(bound.endswith("x") for bound in bounds) else ""
    if suffix and kind == "int_power2":
        raise ValueError("A relative width has the type int, float or logfloat.")
    if suffix and not all(bound.endswith("x") for bound in bounds):
        raise ValueError("A relative width has x after both bounds: [num-filters,int,1,2x,6x].")
    low, high = (read_bound(bound.removesuffix(suffix), kind) for bound in bounds)
    if low > high:
        raise ValueError(f"Its low bound {bounds[0]} is above its high bound: swap them.")
    if kind == "logfloat" and low <= 0:
        raise ValueError("A logfloat needs bounds above 0: raise the low one, or use float.")
    if kind == "int_power2" and not 0 <= low <= high <= 29:
        raise ValueError("Its bounds are exponents from 0 to 29: 4 and 9 mean 16 to 512.")
    return Block(key, kind, int(count), low, high, span, suffix)


def read_bound(text: str, kind: str) -> Number:
    whole = kind.startswith("int")
    try:
        bound = int(text) if whole else float(text)
        if math.isfinite(bound):
            return bound
    except (ValueError, OverflowError):
        pass
    expected = "a whole number; for fractions use the type float" if whole else "a number"
    raise ValueError(f"The bound {text or '(empty)'} must be {expected}.")
