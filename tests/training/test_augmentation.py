"""Augmentations: what each does to a batch, and how grammars, runs and recipes use them."""

import numpy as np
import pytest
from in_process import Here
from samples import DATA

from denser import Data, DenserError, Grammar, GrammarError, Network, Run, register_augmentation
from denser.data.smoothness import are_pictures
from denser.genotype.skips import possible_skips
from denser.layers import AUGMENTATIONS
from denser.network import Phenotype
from denser.network.encoding import translate
from denser.training import Request
from denser.training.batches import augmented

RULES = """
<network> ::= <hidden>{0,2} <output> <augmentation>{1,3} <learning>
<hidden> ::= layer:fc [num-units,int,1,4,8] act:relu
<output> ::= layer:fc
<learning> ::= learning:adam lr:0.01
<augmentation> ::= """
RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def forget_own_augmentations():
    before = dict(AUGMENTATIONS)
    yield
    AUGMENTATIONS.clear()
    AUGMENTATIONS.update(before)


def changed(text, x, y=None):
    parts = Phenotype.parse(f"layer:fc {text}").augmentations_for(x.shape[1:])
    y = np.zeros((len(x), 1)) if y is None else y
    return augmented(x.astype(np.float32), y, parts, np.random.default_rng(0))


@pytest.mark.parametrize(
    "text",
    ["augment:shift by:1 augment:flip", "augment:shift by:0.2 learning:adam shift:3 flip:True"],
)
def test_each_image_is_shifted_and_mirrored_on_its_own(text):
    images = np.zeros((300, 5, 9, 1))
    images[:, 2, 1] = 1
    places = {(row, column) for _, row, column, _ in np.argwhere(changed(text, images)[0])}
    assert places == {(row, column) for row in (1, 2, 3) for column in (0, 1, 2, 6, 7, 8)}


def test_cutout_hides_one_stretch_of_each_signal_behind_the_mean():
    signals = RNG.normal(100, 1, (50, 40, 2)).astype(np.float32)
    cut = changed("augment:cutout fraction:0.25", signals)[0]
    hidden = (cut != signals).all(axis=2)
    assert (hidden.sum(axis=1) == 10).all()
    assert len(set(hidden.argmax(axis=1))) > 10
    assert cut[hidden] == pytest.approx(100, abs=0.1)


def test_mixup_blends_examples_and_targets_alike():
    x, y = changed("augment:mixup alpha:1", np.eye(20), np.eye(20))
    assert x == pytest.approx(y)
    assert (x.diagonal() >= 0.5).all()
    assert x.diagonal().mean() < 0.9
    assert x.sum(axis=1) == pytest.approx(1)


def test_noise_follows_the_spread_of_each_column():
    rows = RNG.normal(0, [1, 1000, 0], (5000, 3))
    noise = changed("augment:noise level:0.1", rows)[0] - rows
    assert noise.std(axis=0) == pytest.approx([0.1, 100, 0], rel=0.1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<output> <augmentation>{1,3}", "<augmentation> <output>", "list it after the output"),
        ("<augmentation>{1,3} <learning>", "<learning> <augmentation>", "^grammar:2:.*wrong place"),
        ("<output> ::= layer:fc", "<output> ::= layer:fc augment:flip", "a unit of its own"),
        ("augment:flip", "augment:shift", "needs the key by"),
        ("augment:flip", "augment:flop", "Unknown augmentation flop"),
    ],
)
def test_a_misplaced_or_incomplete_augmentation_is_explained(old, new, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.parse((RULES + "augment:flip").replace(old, new))


def test_an_augmentation_must_suit_the_data_and_follow_the_layers():
    [error] = Grammar.parse(RULES + "augment:flip").check((40, 1), 2)
    assert "augment:flip is for images, but the data has signals" in error.message
    assert "cannot work on tables" in Network("layer:fc augment:cutout", (4,), 2).fault.reason
    with pytest.raises(DenserError, match="must come after the last layer"):
        Phenotype.parse("augment:flip layer:fc")


def test_augmentations_are_genes_like_any_other_but_take_no_skip_connections():
    grammar = Grammar.parse(RULES + "augment:flip | augment:noise [level,float,1,0,1]")
    genotype = grammar.encode("layer:fc augment:noise level:0.5 augment:flip augment:flip")
    assert possible_skips(grammar, genotype, 3) == []
    other = Grammar.parse(RULES + "augment:noise [level,float,1,0,2] | augment:flip")
    network = Network.decode(other, translate(genotype, grammar, other), (8, 8, 1), 2)
    assert network.phenotype.training.startswith("augment:noise level:0.5 augment:flip augment:")
    assert network._repr_svg_().count("Augmentation during training") == 3


def test_a_retraining_keeps_the_augmentation_and_shifts_only_pictures(tmp_path, workers):
    letters = np.eye(26)[RNG.integers(26, size=(1200, 24))]
    pictures = RNG.normal(size=(1200, 24, 26)).cumsum(axis=1).cumsum(axis=2)
    for name, x, shifts in (("letters", letters, False), ("pictures", pictures, True)):
        data = Data.from_arrays(x, RNG.integers(2, size=len(x)), kind="image")
        assert are_pictures(data.train.x) == shifts
        run = Run(tmp_path / name, Grammar.parse(RULES + "augment:mixup"), data, workers=workers)
        run.evolve(1, progress=False)
        trained = run.retrain(recipe="modern", progress=False).network.phenotype
        assert trained.augmentations == run.best.network.phenotype.augmentations != ()
        assert bool(trained.learning["shift"]) == shifts


def test_training_uses_an_own_augmentation_until_it_is_to_stop():
    batches = []
    register_augmentation("count", lambda x, y, rng, keys: batches.append(len(x)) or (x, y))
    size, data = len(DATA.train) // 10, DATA.for_training()
    text = f"layer:fc augment:count learning:adam batch_size:{size} augment_until:0.5"
    request = Request(text, seed=0, epochs=2)
    assert request(data, lambda progress: None).status == "ok"
    assert batches == [size] * 10

    register_augmentation("count", lambda x, y, rng, keys: x)
    with pytest.raises(DenserError, match=r"(?s)augmentation count failed.*must return x, y"):
        Request(text, seed=0, epochs=1)(data, lambda progress: None)


def test_a_run_opens_without_its_own_augmentation_and_refuses_an_edited_one(tmp_path, reopen):
    register_augmentation("scale", lambda x, y, rng, keys: (x * keys["by"], y), keys={"by": float})
    grammar = Grammar.parse(RULES + "augment:scale by:0.9")
    options = {"population": 1, "epochs": 1, "folds": 1, "workers": Here()}
    made = Run(tmp_path, grammar, DATA, **options)
    made.evolve(1, progress=False)

    del AUGMENTATIONS["scale"]
    copy = reopen(made)
    assert "augment:scale by:0.9" in copy.best.network.phenotype.training
    assert [kind.name for kind in Request("layer:fc", 0).augmentations] == ["scale"]  # for workers
    with pytest.raises(DenserError, match="register_augmentation"):
        Run(copy.path, data=DATA, workers=Here()).step()
    register_augmentation("scale", lambda x, y, rng, keys: (-x, y), keys={"by": float})
    with pytest.raises(DenserError, match="augmentation scale has been edited"):
        Run(tmp_path, data=DATA, workers=Here()).step()
