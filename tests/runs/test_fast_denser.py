"""Fast-DENSER's and evodenss's files, written here in their forms."""

import json
from random import Random

import pytest
from samples import DATA, TEXT, edited

import denser
from denser import Config, DenserError, Grammar, GrammarError, Network
from denser.genotype import random_genotype
from denser.network import translate

STOCK = TEXT.partition("\n")[2]  # no <network> rule
CONFIG = """{
  // as its users write it
  "EVOLUTIONARY": {"random_seeds": [7, 8], "num_generations": 9, "lambda": 3, "max_epochs": 99,
    "MUTATIONS": {"add_layer": 0.4, "add_connection": 0, "train_longer": 0.1}},
  "NETWORK": {"network_structure": [["features", 2, 5], ["classification", 1, 2]],
    "output": "softmax", "macro_structure": ["learning"],
    "network_structure_init": {"features": [5], "classification": [2]},
    "levels_back": {"features": 4, "classification": 1}},
  "TRAINING": {"datagen": "ImageDataGenerator(zoom_range=0.1, preprocessing_function=augmentation)",
    "datagen_test": "None", "default_train_time": 20, "fitness_metric": "accuracy",},
}"""


def config(folder, text, name="config.json"):
    (folder / name).write_text("\ufeff" + text, "utf-8")
    return Config.load(folder / name)


def test_a_config_gives_an_es_run_with_its_rates_structure_and_augmentation(tmp_path, workers):
    (tmp_path / "cnn.grammar").write_text(STOCK)
    file = config(tmp_path, CONFIG)
    run = file.run(tmp_path / "run", tmp_path / "cnn.grammar", DATA, workers=workers, seed=5)
    run.step()
    settings, task = run.settings, workers.tasks[0]
    assert (settings.strategy, settings.population, settings.add_layer, settings.seed) == (
        "es",
        3,
        0.4,
        5,
    )
    assert [(m.least, m.most) for m in run.grammar.modules[:2]] == [(2, 5), (1, 2)]
    assert {tuple(map(len, one.genotype.modules)) for one in run.individuals} == {(5, 2, 1, 1)}
    assert (task.seconds, task.epochs, file.generations) == (20, None, 9)
    assert "shift:4 flip:True" in task.phenotype
    assert file.notes == ("Not honoured from the config: max_epochs, datagen's zoom_range.",)
    assert file.run(run.path, tmp_path / "cnn.grammar", DATA, seed=5) is run


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.1, pre", "__import__('os').getpid(), pre", "__import__.* never evaluated"),
        ('"None"', '"exit()"', r"datagen_test is exit\(\)"),
        ('"lambda": 3', '"lambda": "2+2"', "lambda"),
        ('"output": "softmax",', "", "names no output rule"),
        ('"add_layer": 0.4', '"add_layer": 4', "add_layer cannot be 4"),
        ("9,", "9", "config.json is not valid JSON"),
    ],
)
def test_a_fault_or_an_expression_in_a_config_is_named(tmp_path, old, new, message):
    with pytest.raises(DenserError, match=message):
        config(tmp_path, CONFIG.replace(old, new, 1))


def test_our_own_config_is_toml_with_pythons_names(tmp_path):
    assert config(tmp_path, "mutation_rate = 0.5", "a.toml").settings == {"mutation_rate": 0.5}
    with pytest.raises(DenserError, match="Did you mean population"):
        config(tmp_path, "populaton = 5", "a.toml")
    paper = Config.load("paper")
    run = paper.run(tmp_path / "run", data=DATA)
    assert (run.grammar.name, run.settings.population, run.settings.epochs) == ("denser", 100, 10)
    assert (paper.generations, run.settings.budget_flops) == (100, 0)


def test_the_names_of_evodenss_read_as_ours():
    grammar = Grammar.parse("""
        <features> ::= layer:conv [out_channels,int_power2,1,4,9] kernel_size:3 layer:batch_norm
        <classification> ::= layer:pool_max kernel_size:2
        <softmax> ::= layer:fc act:softmax out_features:10
        <learning> ::= learning:rmsprop alpha:0.7
    """)
    genotypes = [random_genotype(grammar, Random(seed)) for seed in range(40)]
    networks = [Network.decode(grammar, genotype, (32, 32, 3), 10) for genotype in genotypes]
    assert {n.layers[0].properties["num-filters"] for n in networks} == {16, 32, 64, 128, 256, 512}
    assert str(networks[0].phenotype).endswith(
        "pool-max kernel-size:2 layer:fc act:softmax num-units:10 learning:rmsprop rho:0.7"
    )
    wider = Grammar.parse(grammar.text.replace("4,9", "2,10"))
    assert translate(genotypes[0], grammar, wider) == genotypes[0]


def test_one_dimensional_layers_are_an_error_on_images(tmp_path):
    grammar = Grammar.parse(
        edited("| <pooling>", "| layer:conv1d num-filters:2 kernel-size:3 strides:2")
    )
    with pytest.raises(GrammarError, match=r"2:\d+: layer:conv1d is for signals"):
        denser.Run(tmp_path, grammar, DATA)


CONV = "layer:conv num-filters:{} filter-shape:{} stride:3 padding:{} act:relu bias:True input:{}"
END = "layer:fc act:softmax num-units:10 bias:True input:{} learning:adam lr:{} batch_size:64"
PLAIN = f"{CONV.format(4, 3, 'same', -1)} {END.format(0, 0.001837897142705706)}"
DROPS = f"{CONV.format(8, 5, 'valid', -1)} {CONV.format(9, 11, 'valid', 0)} layer:batch-norm input:1,-1 {END.format(2, 1e-05)}"


def test_a_run_is_imported_with_inferred_lineage_and_shows_what_was_dropped(tmp_path, workers):
    (source := tmp_path / "run_0").mkdir()
    generations = {
        0: [(PLAIN, 0.5), (DROPS, 0.7)],
        1: [(DROPS, 0.6), (PLAIN, -1)],
        10: [(DROPS, 0.8)],
    }
    for number, entries in generations.items():
        records = [
            {"phenotype": p, "fitness": f, "metrics": None, "train_time": 10} for p, f in entries
        ]
        (source / f"gen_{number}.csv").write_text(json.dumps(records))
    (source / "parent.pkl").write_bytes(b"cos\nabort\n(tR.")
    run = denser.import_run(tmp_path, tmp_path / "ours")
    assert [one.fitness for one in run.individuals] == [0.5, 0.7, 0.6, None, 0.8]
    assert [one.parents for one in run.individuals] == [(), (), (1,), (1,), (2,)]
    assert run.table().parents_inferred.tolist() == [False, False, True, True, True]
    assert run[0].phenotype == PLAIN.replace(" input:-1", "").replace(" input:0", "")
    assert "silently dropped layer 2 (conv): its 11×11 window" in run[1].reason
    assert [layer.inputs for layer in run[1].network.layers] == [(-1,), (0, -1), (1,)]
    assert denser.Run(run.path, workers=workers).retrain(epochs=1, data=DATA).status == "ok"

    (source / "gen_1.csv").write_text("[{")
    with pytest.raises(DenserError, match=r"gen_1\.csv is not a list"):
        denser.import_run(source, tmp_path / "other")
    assert not (tmp_path / "other").exists()


def test_an_imported_run_gets_its_real_genes_from_its_grammar(tmp_path):
    (source := tmp_path / "run_0").mkdir()
    text = "layer:conv num-filters:{} filter-shape:3 padding:valid act:linear input:-1 layer:fc act:softmax num-units:10 input:0 learning:adam lr:0.0123456789 batch_size:16"
    (source / "gen_0.csv").write_text(
        json.dumps([{"phenotype": text.format(n), "fitness": 0.5} for n in (4, 7)])
    )
    run = denser.import_run(source, tmp_path / "ours", grammar=Grammar.parse(TEXT))
    genes = [tuple(gene) for gene in run[1].genotype.units[0].genes]
    assert genes == [
        ("features", 0, ()),
        ("convolution", 0, ((7,), (3,))),
        ("padding", 1, ()),
        ("act", 1, ()),
    ]
    with pytest.raises(
        DenserError, match=r"individual 1 of gen_0\.csv.*num-filters:7 is above the maximum of 5"
    ):
        denser.import_run(source, tmp_path / "other", grammar=Grammar.parse(edited("2,8]", "2,5]")))
    assert not (tmp_path / "other").exists()


EVODENSS = """
checkpoints_path: out
evolutionary:
  generations: 9
  lambda: 3
  mutation: {add_layer: 0.4, reuse_layer: 0.1, %s: 0.35}
  %s
network:
  architecture:
    reuse_layer: 1.0
    output: softmax
    %s
  learning:
    learning_type: supervised
    default_train_time: 20
    augmentation:
      %s:
        random_crop: {size: 32, padding: 2}
        random_horizontal_flip: {probability: 0.5}
        color_jitter: {hue: 0.1}
      test: null
"""
SCHEMAS = {
    "lists": ("dsge_layer", "", "macro_structure: [learning]\n    network_structure: [[features, 2, 5]]\n    network_structure_init: {features: [3, 4]}", "train"),
    "modules": ("dsge_layer", "fitness_metric: accuracy", "macro_structure: [learning]\n    modules: [{name: features, network_structure: [2, 5], network_structure_init: [3, 4], levels_back: 1}]", "train"),
    "expansions": ("dsge_topological", "fitness: {metric_name: accuracy, parameters: null}", "extra_components: [learning]\n    modules: [{name: features, network_structure: {min_expansions: 2, max_expansions: 5}, network_structure_init: {min_expansions: 3, max_expansions: 4}}]", "downstream"),
}  # fmt: skip


@pytest.mark.parametrize("schema", SCHEMAS)
def test_each_of_evodensss_schemas_gives_the_same_run(tmp_path, workers, schema):
    file = config(tmp_path, EVODENSS % SCHEMAS[schema], "config.yaml")
    lars = "learning:lars [lr_weights,float,1,0.05,0.35] lr_biases:0.01"
    grammar = Grammar.parse(STOCK.replace("learning:adam [lr,logfloat,1,0.001,0.1]", lars))
    run = file.run(tmp_path / "run", grammar, DATA, workers=workers)
    run.step()
    settings = run.settings
    assert (
        settings.population,
        settings.dsge_layer,
        settings.seconds,
        settings.shift,
        settings.flip,
    ) == (3, 0.35, 20, 2, True)
    assert [str(module) for module in run.grammar.modules] == [
        "<features>{2,5}",
        "<softmax>{1,1}",
        "<learning>{1,1}",
    ]
    assert file.notes == (
        f"Not honoured from the config: checkpoints_path, {SCHEMAS[schema][3]}'s color_jitter.",
    )
    for one in run.individuals:  # with reuse_layer at 1, all are replicas of the first
        features = one.genotype.modules[0]
        assert len(features) in (3, 4) and len(set(features)) == 1


def test_what_we_do_not_do_is_named_once(tmp_path):
    text = (EVODENSS % SCHEMAS["lists"]).replace(": supervised", ": self-supervised")
    with pytest.raises(DenserError, match=r"^\S+: It is for self-supervised training\. [^\n]+$"):
        config(tmp_path, text, "config.yml")


def test_a_rule_that_only_the_config_names_is_blamed_on_the_config(tmp_path):
    file = config(tmp_path, CONFIG.replace('"output": "softmax"', '"output": "sofmax"'))
    with pytest.raises(DenserError, match=r"config\.json names the rule <sofmax>.*mean softmax"):
        file.structured(Grammar.parse(STOCK))


@pytest.mark.parametrize("text", ["a: !!python/object/apply:os.getpid []", "a: [1", "- 1", ""])
def test_a_yaml_file_that_is_no_config_is_refused_and_runs_nothing(tmp_path, text):
    with pytest.raises(DenserError, match=r"is not valid YAML|is not a config"):
        config(tmp_path, text, "config.yaml")


def test_yaml_reads_a_power_of_ten_as_a_number(tmp_path):
    (tmp_path / "c.yaml").write_text("max_flops: 1e6")
    assert Config.load(tmp_path / "c.yaml").settings == {"max_flops": 1_000_000}
