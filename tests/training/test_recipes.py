import pytest

from denser import Data, DenserError
from denser.network import Phenotype
from denser.training import Request, with_recipe
from denser.training.recipes import learning_rate

EVOLVED = Phenotype.parse("layer:fc act:softmax learning:rmsprop lr:0.123 epochs:2")


def learning(keys):
    return Phenotype.parse(f"layer:fc learning:adam {keys}").learning.properties


def test_decay_is_inverse_time_decay_of_the_rate():
    assert learning_rate(learning("lr:0.1 decay:0.5 warm_up:0"), step=6, done=0.5) == pytest.approx(
        0.025
    )


def test_the_papers_schedule_has_its_rates_over_four_hundred_epochs():
    paper = with_recipe(EVOLVED, "paper", (28, 28, 1), True, 400).learning.properties
    assert paper["shift"] == 4
    rates = [learning_rate(paper, 0, epoch / 400) for epoch in (4, 6, 249, 251, 374, 376)]
    assert rates == pytest.approx([0.01, 0.1, 0.1, 0.01, 0.01, 0.001])


def test_in_a_short_training_the_papers_rate_rises_gently_from_its_first_stage():
    paper = with_recipe(EVOLVED, "paper", (28, 28, 1), True, 10).learning.properties
    rates = [learning_rate(paper, step, step / 460) for step in (0, 8, 50, 250, 300)]
    assert rates == pytest.approx([0.01, 0.01, 0.05, 0.1, 0.01], rel=0.02)


@pytest.mark.parametrize(
    ("side", "epochs", "shift"), [(32, 10, 0), (32, 50, 2), (32, 100, 4), (14, 400, 1), (8, 400, 0)]
)
def test_the_papers_shift_suits_the_length_and_the_image(side, epochs, shift):
    paper = with_recipe(EVOLVED, "paper", (side, side, 1), True, epochs).learning.properties
    assert paper["shift"] == shift


def test_two_epochs_of_the_papers_recipe_train_a_good_network():
    data = Data.load("fashion-mini")
    network = Phenotype.parse(
        "layer:conv num-filters:24 filter-shape:3 act:relu batch-normalisation:True layer:fc"
    )
    task = Request(
        str(with_recipe(network, "paper", data.shape, data.mirrors, 2)), seed=0, epochs=2
    )
    assert task(data.for_training(), lambda progress: None).fitness > 0.72


def test_a_cosine_schedule_rises_to_its_peak_and_falls_to_zero():
    rates = [learning_rate(learning("lr:0.1 schedule:cosine"), 0, n / 100) for n in range(101)]
    assert [rates[0], max(rates), rates[-1]] == pytest.approx([0, 0.1, 0])


def test_a_linear_schedule_rises_to_its_peak_and_falls_in_a_straight_line():
    linear = learning("lr:0.1 schedule:linear")
    rates = [learning_rate(linear, 0, done) for done in (0, 0.05, 0.525, 1)]
    assert rates == pytest.approx([0, 0.1, 0.05, 0])


def test_modern_suits_itself_to_the_network_and_to_the_size_of_the_data():
    convolution = Phenotype.parse("layer:conv num-filters:8 filter-shape:3 layer:fc")
    small, large = (
        with_recipe(convolution, "modern", (side, side, 3), False, 10, examples).learning
        for side, examples in ((28, 500), (64, 50_000))
    )
    assert (small.kind, with_recipe(EVOLVED, "modern", (9,), False).learning.kind) == (
        "muon",
        "adamw",
    )
    assert [one.properties["batch_size"] for one in (small, large)] == [32, 128]
    assert [one.properties["shift"] for one in (small, large)] == [1, 4]
    assert small.properties["weight_decay"] > large.properties["weight_decay"]


def test_a_recipe_replaces_the_learning_unit_and_as_evolved_keeps_it():
    def unit(recipe):
        return str(with_recipe(EVOLVED, recipe, (28, 28, 1), True).learning)

    assert "lr:0.123" not in unit("modern")
    assert unit("as-evolved") == "learning:rmsprop lr:0.123"
    assert unit("learning:adam lr:0.5") == "learning:adam lr:0.5"
    with pytest.raises(DenserError, match="Did you mean paper"):
        unit("papers")


def test_images_are_flipped_only_where_a_mirror_keeps_the_label():
    assert with_recipe(EVOLVED, "paper", (28, 28, 1), True).learning.properties["flip"]
    assert not with_recipe(EVOLVED, "paper", (28, 28, 1), False).learning.properties["flip"]


def test_a_long_modern_training_augments_more_and_a_table_is_never_augmented():
    def keys(shape, epochs):
        return with_recipe(EVOLVED, "modern", shape, True, epochs).learning.properties

    assert [keys((28, 28, 1), epochs)["flip"] for epochs in (10, 100)] == [False, True]
    assert not keys((30,), 100)["shift"]


def test_modern_keeps_a_shift_and_a_flip_that_evolved_as_keys():
    evolved = Phenotype.parse("layer:fc learning:adam shift:5 flip:True")
    kept = with_recipe(evolved, "modern", (14, 14, 1), mirrors=False).learning
    assert (kept.kind, kept["shift"], kept["flip"]) == ("adamw", 5, True)
