import json
from random import Random

from samples import GRAMMAR, RICH_GRAMMAR, edited

from denser import Grammar, Network
from denser.genotype import Gene, Genotype, Unit, decode, expand, random_genotype, stream

EXAMPLE = Unit(
    1,
    (
        Gene("features", 1),
        Gene("pooling", 0, ((4,), (2,))),
        Gene("pool-type", 1),
        Gene("padding", 0),
    ),
)


def values_of(key, grammar, draws=300):
    genotypes = [random_genotype(grammar, Random(seed)) for seed in range(draws)]
    return [word.value for one in genotypes for word in decode(grammar, one) if word.key == key]


def test_the_talks_worked_example_decodes_step_by_step_to_a_max_pooling():
    steps = expand(Grammar.load("denser"), EXAMPLE)
    assert [" ".join(map(str, step.form)) for step in steps] == [
        "<pooling>",
        "<pool-type> kernel-size:4 stride:2 <padding>",
        "layer:pool-max kernel-size:4 stride:2 <padding>",
        "layer:pool-max kernel-size:4 stride:2 padding:same",
    ]


def test_each_word_knows_its_gene_its_rule_and_its_place_in_the_grammar():
    grammar = Grammar.load("denser")
    words = decode(grammar, Genotype(((EXAMPLE,),)))
    sources = [(word.gene, word.rule) for word in words]
    assert sources == [(2, "pool-type"), (1, "pooling"), (1, "pooling"), (3, "padding")]
    line, column, end = words[1].span
    assert grammar.text.splitlines()[line - 1][column - 1 : end - 1] == "[kernel-size,int,1,1,5]"


def test_both_bounds_of_an_integer_block_are_drawn():
    assert set(values_of("num-filters", GRAMMAR)) == set("2345678")


def test_a_logfloat_gives_each_power_of_ten_the_same_chance():
    rates = [float(value) for value in values_of("lr", GRAMMAR)]
    assert min(rates) >= 0.001 and max(rates) <= 0.1
    assert 0.4 < sum(rate < 0.01 for rate in rates) / len(rates) < 0.6


def test_a_count_of_two_gives_kernels_such_as_three_by_five():
    grammar = Grammar.parse(edited("[filter-shape,int,1,1,3]", "[filter-shape,int,2,3,5]"))
    assert "3,5" in values_of("filter-shape", grammar)
    [layer] = Network("layer:conv num-filters:2 filter-shape:3,5", (8, 8, 1)).layers
    assert (layer.shape, layer.cost.parameters) == ((6, 4, 2), 3 * 5 * 2 + 2)


def test_a_repeated_alternative_is_drawn_more_often():
    grammar = Grammar.parse(edited("act:relu |", "act:relu | act:relu | act:relu |"))
    drawn = values_of("act", grammar)
    assert 2.3 < drawn.count("relu") / drawn.count("linear") < 4


def test_a_rule_that_nearly_always_recurses_still_ends():
    explosive = "<features> ::= " + "<features> <features> <features> | " * 9
    grammar = Grammar.parse(edited("<features> ::= ", explosive))
    assert decode(grammar, random_genotype(grammar, Random(0)))[-1].key == "batch_size"


def test_a_genotype_survives_json():
    genotype = random_genotype(RICH_GRAMMAR, Random(0), "full")
    assert Genotype.from_json(json.loads(json.dumps(genotype.to_json()))) == genotype


def test_random_numbers_depend_on_the_seed_and_the_purpose_alone():
    assert stream(1, 2, "breed").random() == stream(1, 2, "breed").random()
    keys = [(1, 2, "breed"), (1, 2, "train"), (2, 2, "breed"), (1, 23), (12, 3)]
    assert len({stream(*key).random() for key in keys}) == len(keys)
