import pytest
from samples import INPUTS, TEXT, edited

from denser import Grammar, GrammarError
from denser.grammar import analyse

# The edit; the line, and the text at which the column points; the problem; the fix.
FAULTS = {
    "undefined rule": ("| <pooling>", "| <poling>", 2, "<poling>", "not defined", "<pooling>?"),
    "duplicate rule": ("<softmax> ::=", "<act> ::= act:elu\n<softmax> ::=", 9, "<act>", "lines 7 and 9", "|"),
    "empty rule": ("act:relu | act:linear", "", 7, "<act>", "is empty", "Give it an alternative"),
    "empty alternative": ("act:relu | act:linear", "act:relu |", 7, "|", "empty alternative", "Remove"),
    "endless rule": ("act:relu | act:linear", "<act>", 7, "<act>", "never ends", "Add an alternative"),
    "wrong sign": ("<act> ::=", "<act> =", 7, "<act>", "followed by =", "::="),
    "stray line": ("<softmax> ::=", "  hello\n<softmax> ::=", 9, "hello", "not a rule", "#"),
    "lost bracket": ("stride:2 <padding>", "stride:2 <padding", 4, "<padding", "bracket", "<padding>"),
    "open block": ("1,2,8]", "1,2,8", 3, "[num-f", "no closing ]", "Add it"),
    "short block": ("int,1,2,8]", "int,2,8]", 3, "[num-f", "not valid", "five parts"),
    "block type": ("int,1,2,8]", "itn,1,2,8]", 3, "[num-f", "not valid", "Did you mean int?"),
    "block count": ("int,1,2,8]", "int,0,2,8]", 3, "[num-f", "not valid", "count"),
    "swapped bounds": ("1,2,8]", "1,8,2]", 3, "[num-f", "not valid", "swap"),
    "fractional bound": ("1,2,8]", "1,2,8.5]", 3, "[num-f", "not valid", "whole number"),
    "infinite bound": ("0.1,0.5]", "0.1,inf]", 8, "[rate", "not valid", "a number"),
    "logfloat from zero": ("1,0.001,0.1]", "1,0,0.1]", 10, "[lr", "not valid", "above 0"),
    "bound out of range": ("1,2,8]", "1,0,8]", 3, "[num-f", "cannot be 0", "from 1"),
    "too many numbers": ("int,1,2,8]", "int,2,2,8]", 3, "[num-f", "cannot be 2,2", "whole number"),
    "unknown layer": ("layer:conv", "layer:conw", 3, "layer:", "Unknown layer", "mean conv?"),
    "unknown optimiser": ("learning:adam", "learning:adan", 10, "learning:", "optimiser", "adam?"),
    "unknown key": ("stride:2", "stried:2", 4, "stried", "no key stried", "mean stride?"),
    "unknown value": ("act:relu", "act:rleu", 7, "act:rleu", "cannot be rleu", "mean relu?"),
    "key twice": ("stride:2", "stride:2 stride:3", 4, "stride:3", "twice", "Remove one"),
    "missing key": (" [num-filters,int,1,2,8]", "", 3, "layer:", "needs the key num-filters", "Add"),
    "key before a layer": ("::= layer:conv", "::= bias:True layer:conv", 3, "bias", "not belong to any layer", "layer:"),
    "bad length": ("{1,4}", "{4,1}", 1, "<features>", "not a number of repeats", "{min,max}"),
    "list of words": ("act:relu | act:linear", "[act:relu/elu]", 7, "[act", "not a range", "<act> ::= act:relu | act:elu"),
    "open path": ("| <pooling>", "| sum (<pooling>", 2, "(", "no matching )", "Close it"),
    "stray bracket": ("| <pooling>", "| <pooling>)", 2, ")", "no matching (", "Remove"),
    "no join": ("| <pooling>", "| (<pooling>)", 2, "(", "no join", "sum"),
    "unknown join": ("| <pooling>", "| concatenate (<pooling>)", 2, "concatenate", "not a symbol", "Did you mean concat?"),
    "no path": ("| <pooling>", "| sum <pooling>", 2, "sum", "has no parallel path", "(<body>)"),
    "maybe no path": ("| <pooling>", "| sum (<pooling>){0,2}", 2, "sum", "can be without", "at least one"),
    "comma": ("| <pooling>", "| sum (<pooling>, <pooling>)", 2, ",", "not a symbol", "its own brackets"),
    "empty path": ("| <pooling>", "| sum (<pooling>{0,1})", 2, ")", "can be empty", "layer:identity"),
    "empty unit": ("| <pooling>", "| <pooling>{0,1}", 2, "<features>", "can be empty", "layer:identity"),
    "two in a block": ("| <pooling>", "| block (<pooling>){1,2}", 2, "block", "only one path", "sum"),
    "repeated sequence": ("| <pooling>", "| sum (<pooling> <pooling>){2}", 2, "){2}", "single rule", "of its own"),
    "key after a path": ("| <pooling>", "| block (<pooling>) bias:True", 2, "bias", "not belong to any layer", "layer:"),
    "star alone": ("| <pooling>", "| <pooling>*3", 2, "*3", "not a symbol", "<cell>*{1,3}"),
    "shared recursion": ("| <pooling>", "| <pooling> <features>*{2}", 2, "<features>*", "without end", "*"),
    "too many copies": ("| <pooling>", "| <pooling>*{101}", 2, "<pooling>", "101 copies", "limit"),
    "too many draws": ("| <pooling>", "| <pooling>{1,90}", 2, "<pooling>", "200 expansions", "less often"),
    "shared units": ("<features>{1,4}", "<features>*{1,4}", 1, "<features>", "cannot share", "a rule"),
    "half relative": ("1,2,8]", "1,2,8x]", 3, "[num-f", "not valid", "both bounds"),
    "relative stride": ("stride:2", "stride:2x", 4, "stride", "cannot be 2x", "whole number"),
    "output in a path": ("layer:fc act:softmax", "block (layer:fc num-units:3)", 9, "<softmax>", "last", "layer:fc"),
    "too many units": ("{1,4}", "{1,9999}", 1, "<network>", "units", "limit"),
    "no output layer": ("layer:fc act:softmax", "layer:batch-norm", 9, "<softmax>", "last", "layer:fc"),
    "code": ("layer:conv", 'layer:conv bias:__import__("os")', 3, "bias", '__import__("os")', "True"),
}  # fmt: skip


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_reported_at_its_place_with_a_fix(fault):
    old, new, line, at, problem, fix = FAULTS[fault]
    text = edited(old, new)
    errors = analyse(text).errors
    column = text.splitlines()[line - 1].index(at) + 1
    assert {(error.line, error.column) for error in errors} == {(line, column)}
    assert problem in errors[0].problem
    assert fix in errors[0].fix


def test_all_faults_are_reported_at_once_in_reading_order():
    text = TEXT
    for fault in ("logfloat from zero", "undefined rule", "unknown value", "open block"):
        text = text.replace(*FAULTS[fault][:2])
    with pytest.raises(GrammarError) as caught:
        Grammar.parse(text, "my.grammar")
    places = [line.split(":")[:2] for line in str(caught.value).splitlines()]
    assert places == [["my.grammar", line] for line in ("2", "3", "7", "10")]


def test_an_unused_rule_is_only_a_note():
    [note] = Grammar.parse(TEXT + "<spare> ::= act:relu").check((8, 8, 1), 3)
    assert (note.severity, note.line, note.problem) == ("note", 11, "<spare> is never used.")


def test_a_fault_in_an_unused_rule_is_only_a_note():
    spare = "<a> ::= [rate,inv_power2,1,5,12] <nowhere>\n<b> ::=\n<c> ::= <c>\n<a> ::= sum ("
    found = Grammar.parse(TEXT + spare).check((8, 8, 1), 3)
    assert {one.severity for one in found} == {"note"}
    assert any("inv_power2" in one.message for one in found)


def test_a_repeated_rule_cannot_give_a_key_twice():
    errors = analyse(edited("stride:2 <padding>", "stride:2 <padding>{1,2}")).errors
    assert errors and all("padding twice" in error.problem for error in errors)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<e> ::= <e> <op> <e> | <n>\n<op> ::= + | - | / | *\n<n> ::= 1 | 2 | 3 | 4 | 5", "another notation: 2 of 3 lines"),
        ("\n".join(f"rule{n} : 'a' rule{n + 1} ;" for n in range(162)), "another notation: 162 of 162 lines"),
        ("<features> ::= layer:batch_norm\n<pretext> ::= pretext:bt\n<identity> ::= projector_layer:identity", "self-supervised"),
    ],
    ids=["arithmetic", "antlr", "barlow twins"],
)  # fmt: skip
def test_a_file_for_another_tool_gets_one_message(text, cause):
    [error] = analyse(text).diagnostics
    assert cause in error.message


def test_an_output_size_that_the_data_overrides_is_a_note():
    grammar = Grammar.parse(edited("act:softmax", "act:softmax num-units:10"))
    assert grammar.check((28, 28, 1), 10) == []
    [note] = grammar.check((28, 28, 1), 3)
    assert "takes its size, 3, from the data" in note.message


def test_the_talks_grammar_has_exactly_one_error_and_mended_it_is_the_shipped_one():
    text = (INPUTS / "talk.grammar").read_text("utf-8")
    [error] = analyse(text).diagnostics
    assert error.line == 9
    assert "[num-units" in error.problem and "has no closing ]" in error.problem

    mended = text.replace("2048 <bias>", "2048] <bias>")
    assert Grammar.parse(mended) == Grammar.load("denser")
    assert Grammar.parse(mended.replace("<", "< ").replace(">", " >")) == Grammar.load("denser")


def test_forty_rules_that_each_double_are_refused():
    rules = [f"<a{n}> ::= <a{n + 1}> <a{n + 1}>" for n in range(40)]
    text = edited("| <pooling>", "").replace("<features> ::= <convolution>", "<features> ::= <a0>")
    with pytest.raises(GrammarError, match=r"more than \d+ expansions"):
        Grammar.parse("\n".join([text, *rules, "<a40> ::= layer:batch-norm"]))


def test_a_chain_of_thousands_of_rules_is_refused():
    rules = [f"<a{n}> ::= <a{n + 1}>" for n in range(3000)]
    with pytest.raises(GrammarError, match="The limit is"):
        Grammar.parse("\n".join(rules))


def test_a_grammar_needs_an_output_layer():
    with pytest.raises(GrammarError, match="no output layer"):
        Grammar.parse("<features> ::= layer:batch-norm")
