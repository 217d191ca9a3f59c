import pytest
from samples import GRAMMAR, INPUTS, TEXT, edited

from denser import DenserError, Grammar
from denser.grammar import Module, shipped_grammars
from denser.network import Phenotype


@pytest.mark.parametrize("name", shipped_grammars())
def test_a_shipped_grammar_loads_without_a_remark(name):
    signals = dict.fromkeys(("signal", "small-signal", "mnist1d", "transformer"), (40, 1))
    shape = (signals | {"table": (9,)}).get(name, (28, 28, 1))
    assert Grammar.load(name).check(shape, 10) == []


def test_the_network_rule_gives_the_outer_level():
    assert GRAMMAR.modules == (
        Module("features", 1, 4),
        Module("classification", 0, 2),
        Module("softmax", 1, 1),
        Module("learning", 1, 1),
    )


def test_a_fast_denser_grammar_loads_unchanged_with_the_papers_outer_level():
    grammar = Grammar.load(INPUTS / "benchmark.grammar")
    assert grammar.modules[:2] == (Module("features", 1, 30), Module("classification", 1, 10))
    assert len(grammar.rules["features"].alternatives) == 4  # the repeat is a weight, and stays


def test_comments_blank_lines_and_continuation_lines_change_nothing():
    spread = edited("act:relu | act:linear", "act:relu  # a rectifier\n\n    | act:linear")
    assert Grammar.parse("# Mine\n" + spread) == GRAMMAR


@pytest.mark.parametrize(
    "layout",
    ["act:relu |\n  act:linear", "act:relu | # a\n | act:linear", "\n act:relu |\n act:linear"],
)
def test_a_rule_goes_on_after_a_trailing_bar(layout):
    assert Grammar.parse(edited("act:relu | act:linear", layout)) == GRAMMAR


def test_true_and_false_read_in_any_letter_case():
    assert (
        str(Phenotype.parse("layer:fc bias:false learning:adam flip:TRUE"))
        == "layer:fc bias:False learning:adam flip:True"
    )


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace(" ", "\t").encode(),
        TEXT.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        TEXT.replace("\n", " \r").encode(),
    ],
    ids=["crlf", "byte order mark", "tabs", "no-break spaces", "old Mac"],
)
def test_a_file_reads_the_same_however_an_editor_saved_it(tmp_path, content):
    (tmp_path / "my.grammar").write_bytes(content)
    assert Grammar.load(tmp_path / "my.grammar") == GRAMMAR


def test_a_file_in_another_encoding_is_refused_with_the_cause(tmp_path):
    (tmp_path / "my.grammar").write_text(TEXT, "utf-16")
    with pytest.raises(DenserError, match="Save it again as UTF-8"):
        Grammar.load(tmp_path / "my.grammar")


@pytest.mark.parametrize("stray", ["\N{ZERO WIDTH SPACE}", "\N{SOFT HYPHEN}", "\0", "\x1b"])
def test_an_invisible_character_is_named_and_is_harmless_in_a_comment(stray):
    code = rf"invisible character U\+{ord(stray):04X}"
    for text in (edited("act:linear", f"act:linear{stray}"), stray + TEXT):
        with pytest.raises(DenserError, match=code):
            Grammar.parse(text)
    with pytest.raises(DenserError, match=f"1:10: .*{code}"):
        Phenotype.parse(f"layer:fc act:relu{stray}")
    assert Grammar.parse(f"# {stray}\n{TEXT}") == GRAMMAR


@pytest.mark.parametrize("text", ["", "# To do\n"])
def test_an_empty_grammar_is_called_that(text):
    with pytest.raises(DenserError, match="has no rules"):
        Grammar.parse(text)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(DenserError, match=r"Did you mean small-cnn\?"):
        Grammar.load("small_cnn")


def test_the_differences_between_two_grammars_are_named():
    other = Grammar.parse(edited("act:linear", "act:elu") + "<spare> ::= act:relu")
    assert GRAMMAR.differences(other) == [
        "<act> was 'act:relu | act:linear' and is now 'act:relu | act:elu'",
        "<spare> is new",
    ]
