"""The parser, which turns the text of a grammar into rules.

It works in three steps:

1. `read_definitions` removes comments, finds each `<name> ::=`, and splits the rest into tokens.
2. `read_alternatives` divides the tokens of a rule at each `|`.
3. `read_symbol` turns each token into a symbol.

The parser records an error and continues reading, so that the user sees all errors at once.
"""

import math
import re
import unicodedata
from dataclasses import dataclass, field, replace

from denser.grammar.brackets import bracket_error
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

LONGEST_TEXT = 100_000  # characters
BLOCK_TYPES = ("int", "float", "logfloat", "int_power2")
LARGEST_COUNT = 400  # of the numbers that one range gives, such as the weights of a neuron

LINE_BREAK = re.compile(r"\r\n|\r|\n")
# The start of a rule: `<name> ::=`. Wrong signs are matched too, so that they can be reported.
HEAD = re.compile(r"\s*(?P<symbol><\s*(?P<name>[^<>\s]+)\s*>)\s*(?P<sign>::=|:=|=|->|→|:|)")
# A word such as act:relu. A round bracket ends the word, unless the bracket is also closed within
# the word's value, as in mode:f(x).
WORD = r"[^\s<\[|():]+:(?:[^\s<\[|()]|\([^\s<\[|()]*\))+|<?[^\s<\[|()]+|<"
# One token of a rule. The groups `list` and `open_block` match two common mistakes: a choice of
# words in square brackets, and a range without its closing bracket.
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
# The inside of {1,4} or {3}.
LENGTH = re.compile(r"\s*(\d{1,6})\s*(?:,\s*(\d{1,6})\s*)?")


@dataclass
class Parsed:
    """The result of parsing: the rules that could be read, and the errors.

    Attributes:
        rules: The rules by name.
        diagnostics: The errors.
        damaged_lines: The lines that have an error. Later checks do not report that something is
            missing from such a line, because it may be the symbol that could not be read.
        rule_on_line: For each line number, the name of the rule that the line belongs to.
    """

    rules: dict[str, Rule] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    damaged_lines: set[int] = field(default_factory=set)
    rule_on_line: dict[int, str] = field(default_factory=dict)

    def add_error(self, span: Span, problem: str, fix: str) -> None:
        """Record an error, and mark its line as damaged."""
        self.diagnostics.append(Diagnostic(span, problem, fix))
        self.damaged_lines.add(span.line)


Token = tuple[re.Match[str], Span]


def parse(text: str) -> Parsed:
    """Read the rules in `text`. Errors are returned in the result, and are never raised."""
    parsed = Parsed()
    if len(text) > LONGEST_TEXT:
        problem = f"The grammar has {len(text):,} characters."
        parsed.add_error(Span(1, 1, 2), problem, f"The limit is {LONGEST_TEXT:,}.")
        return parsed

    for name, span, tokens in read_definitions(text, parsed):
        rule = Rule(name, read_alternatives(name, span, tokens, parsed), span)
        parsed.rule_on_line |= dict.fromkeys({span.line, *(s.line for _, s in tokens)}, name)
        if name in parsed.rules:
            first = parsed.rules[name].span.line
            problem = f"<{name}> is defined twice, on lines {first} and {span.line}."
            parsed.add_error(span, problem, "Remove one, or join their alternatives with |.")
        else:
            parsed.rules[name] = rule
    if not (parsed.rules or parsed.diagnostics):
        fix = "Begin with a rule for the output layer: <softmax> ::= layer:fc act:softmax"
        parsed.add_error(Span(1, 1, 2), "The grammar has no rules.", fix)
    return parsed


def read_definitions(text: str, parsed: Parsed) -> list[tuple[str, Span, list[Token]]]:
    """Return the name, position and tokens of each rule. A rule can take several lines."""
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
                parsed.add_error(span, problem, "Write ::= instead.")
            definitions.append((head["name"], span, tokenise(line, number, head.end())))
        elif definitions and not is_rule(line) and continues(line, definitions[-1][2]):
            earlier, more = definitions[-1][2], tokenise(line, number, 0)
            both_have_a_bar = earlier and earlier[-1][0]["bar"] and more[0][0]["bar"]
            earlier.extend(more[1:] if both_have_a_bar else more)
        elif stray := stray_character(line):
            parsed.add_error(
                Span(number, 1, len(line) + 1), f"This line has {stray}.", "Remove it."
            )
        else:
            parsed.add_error(
                Span(number, len(line) - len(line.lstrip()) + 1, len(line) + 1),
                "This line is not a rule.",
                "Write <name> ::= ... for a new rule. Begin the line with | to add an alternative"
                " to the rule above, or with # to write a comment.",
            )
    return definitions


def is_rule(line: str) -> bool:
    """Whether a `line` is meant to start a rule."""
    return "::=" in line


def continues(line: str, earlier: list[Token]) -> bool:
    """Whether a `line` continues the rule above, whose tokens so far are `earlier`.

    It does if it begins with `|`, or if the rule so far ends with `|` or with `::=`.
    """
    return line.lstrip().startswith("|") or not earlier or bool(earlier[-1][0]["bar"])


def stray_character(text: str) -> str:
    """Describe the first invisible character in `text`, or return "" if there is none.

    Such characters often come with text that was copied from a web page or a PDF file.
    """
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cf") and not character.isspace():
            name = unicodedata.name(character, "a control code").lower()
            return f"the invisible character U+{ord(character):04X} ({name})"
    return ""


def tokenise(line: str, number: int, start: int) -> list[Token]:
    """Split a `line` into tokens, from the index `start`. `number` is its line number."""
    return [
        (match, Span(number, match.start() + 1, match.end() + 1))
        for match in TOKEN.finditer(line, start)
    ]


def read_alternatives(
    name: str, head: Span, tokens: list[Token], parsed: Parsed
) -> tuple[Alternative, ...]:
    """Divide the `tokens` of the rule `name` at each `|`, and read each alternative."""
    if not tokens:
        parsed.add_error(head, f"<{name}> is empty.", "Give it an alternative, or remove it.")
        return ((),)
    if tokens[0][0]["bar"] and tokens[0][1].line > head.line:
        tokens = tokens[1:]  # a | is allowed before the first alternative, if it starts a line

    groups: list[tuple[Span, list[Token]]] = [(head, [])]
    for match, span in tokens:
        if match["bar"]:
            groups.append((span, []))
        else:
            groups[-1][1].append((match, span))

    alternatives = []
    for start, group in groups:
        if not group:
            parsed.add_error(start, f"<{name}> has an empty alternative.", "Remove the extra |.")
        alternatives.append(read_alternative(group, parsed))
    return tuple(alternatives)


def read_alternative(tokens: list[Token], parsed: Parsed) -> Alternative:
    """Turn the `tokens` of one alternative into symbols, and check its brackets."""
    symbols: list[Symbol] = []
    for match, span in tokens:
        if match["close"] and match["length"] is not None:
            repeat_last_path(symbols, match, span, parsed)
        elif symbol := read_symbol(match, span, parsed):
            symbols.append(symbol)
    error = bracket_error(symbols)
    if error and error.line not in parsed.damaged_lines:
        parsed.add_error(error.span, error.problem, error.fix)
    return tuple(symbols)


def repeat_last_path(
    symbols: list[Symbol], close: re.Match[str], span: Span, parsed: Parsed
) -> None:
    """Combine the three tokens of `(<name>){2,4}` into one repeated non-terminal.

    `(` and `<name>` are already the last two `symbols`, and `close` is the token `){2,4}`.
    """
    match symbols[-2:]:
        case [Mark(text=text) as start, NonTerminal(length=None) as call] if text == OPEN:
            whole = span._replace(column=start.span.column)
            symbols[-2:] = [replace(repeated(call, close, whole, parsed), paths=True)]
        case _:
            fix = (
                "Give the path a rule of its own, such as <a>."
                " Then (<a>){2,4} makes 2 to 4 parallel paths."
            )
            parsed.add_error(
                span, "Only a path that consists of a single rule can be repeated.", fix
            )
            symbols.append(Mark(CLOSE, span))


def repeated(call: NonTerminal, match: re.Match[str], span: Span, parsed: Parsed) -> NonTerminal:
    """Return the `call` with the number of repeats, such as `{1,4}`, that ends the `match`."""
    length = read_length(match["length"], span, parsed)
    return replace(call, span=span, length=length, shared=bool(length and match["shared"]))


def read_symbol(match: re.Match[str], span: Span, parsed: Parsed) -> Symbol | None:
    """Turn one token into a symbol. If that is impossible, record an error and return None."""
    text = match[0]
    if match["rule"]:
        return repeated(NonTerminal(match["name"], span), match, span, parsed)
    if text in (OPEN, CLOSE, *JOINS):
        return Mark(text, span)
    if stray := stray_character(text):
        parsed.add_error(span, f"This symbol has {stray}.", "Type it again.")
        return None
    if match["list"]:
        key, _, values = text[1:-1].partition(":")
        options = " | ".join(f"{key}:{value}" for value in values.split("/"))
        fix = f"To choose between words, write a rule: <{key}> ::= {options}"
        parsed.add_error(span, f"{text} is not a range, because a range holds only numbers.", fix)
        return None
    if match["open_block"]:
        parsed.add_error(
            span, f"The range {text} has no closing ].", "Add it after the upper bound."
        )
        return None
    if match["block"]:
        try:
            return read_block(text, span)
        except ValueError as error:
            parsed.add_error(span, f"The range {text} is not valid.", str(error))
            return None

    key, _, value = text.partition(":")
    if text.startswith("<") or text.endswith(">"):
        parsed.add_error(
            span, f"{text} is missing an angle bracket.", f"Write <{text.strip('<>') or 'name'}>."
        )
    elif not (key and value):
        parsed.add_error(
            span, f"{text} is not a symbol of the grammar notation.", likely_fix(match)
        )
    else:
        return Terminal(key, value, span)
    return None


def likely_fix(word: re.Match[str]) -> str:
    """Guess what the user meant by a `word` that is not a symbol, and say how to write it."""
    follows_a_rule = word.string[: word.start()].endswith(">")
    if word[0][0] in "*{" or (follows_a_rule and word[0] in ("+", "?")):
        return "Repeat a rule as in <cell>{1,3}, or as in <cell>*{1,3} for copies that share genes."
    if word[0] in (",", ";", "+"):
        return "Give each parallel path its own brackets, as in sum (<a>) (<b>)."
    if word.string[word.end() :].lstrip().startswith(OPEN):
        return f"Parallel paths must follow a join. {suggest(word[0], JOINS)}"
    return "Write key:value with no spaces, a <rule>, or a range such as [stride,int,1,1,3]."


def read_length(text: str | None, span: Span, parsed: Parsed) -> tuple[int, int] | None:
    """Read the inside of `{1,4}` as (1, 4), and the inside of `{3}` as (3, 3)."""
    if text is None:
        return None
    match = LENGTH.fullmatch(text)
    if match and int(match[1]) <= int(match[2] or match[1]):
        return int(match[1]), int(match[2] or match[1])
    parsed.add_error(
        span, f"{{{text}}} is not a number of repeats.", "Write {min,max}, as in {1,8}."
    )
    return None


def read_block(text: str, span: Span) -> Block:
    """Read a range `[key,type,count,low,high]`, or raise a ValueError that says what to fix."""
    parts = [part.strip() for part in text[1:-1].split(",")]
    if len(parts) != 5 or not parts[0]:
        raise ValueError(
            "It needs five parts, as in [stride,int,1,1,3]: key, type, count, low and high."
            " Decimals are written with a point."
        )
    key, kind, count, *bounds = parts
    if kind not in BLOCK_TYPES:
        raise ValueError(f"{kind} is not a type. {suggest(kind, BLOCK_TYPES)}")
    if not (count.isdecimal() and len(count) < 4 and 1 <= int(count) <= LARGEST_COUNT):
        raise ValueError(f"Its third part, the count, must be from 1 to {LARGEST_COUNT}.")
    suffix = "x" if any(bound.endswith("x") for bound in bounds) else ""
    if suffix and kind == "int_power2":
        raise ValueError("A relative width has the type int, float or logfloat.")
    if suffix and not all(bound.endswith("x") for bound in bounds):
        raise ValueError("A relative width has x after both bounds: [num-filters,int,1,2x,6x].")
    low, high = (read_bound(bound.removesuffix(suffix), kind) for bound in bounds)
    if low > high:
        raise ValueError(f"Its lower bound {bounds[0]} is above its upper bound, so swap them.")
    if kind == "logfloat" and low <= 0:
        raise ValueError("A logfloat needs bounds above 0. Raise the lower bound, or use float.")
    if kind == "int_power2" and not 0 <= low <= high <= 29:
        raise ValueError("Its bounds must be exponents from 0 to 29. For 16 to 512, write 4,9.")
    return Block(key, kind, int(count), low, high, span, suffix)


def read_bound(text: str, kind: str) -> Number:
    """Read one bound of a range whose type is `kind`, or raise a ValueError."""
    whole = kind.startswith("int")
    try:
        bound = int(text) if whole else float(text)
        if math.isfinite(bound):
            return bound
    except (ValueError, OverflowError):
        pass
    expected = "a whole number; for fractions use the type float" if whole else "a number"
    raise ValueError(f"The bound {text or '(empty)'} must be {expected}.")
