import numpy as np
import pytest

from denser import DenserError
from denser.network import Phenotype
from denser.training import with_recipe
from denser.training.batches import Batches
from denser.training.recipes import learning_rate

EVOLVED = Phenotype.parse("layer:fc act:softmax learning:rmsprop lr:0.123 epochs:2")


def learning(keys):
    return Phenotype.parse(f"layer:fc learning:adam {keys}").learning.properties


def test_decay_is_inverse_time_decay_of_the_rate():
    assert learning_rate(learning("lr:0.1 decay:0.5 warm_up:0"), step=6, done=0.5) == pytest.approx(
        0.025
    )


def test_the_papers_schedule_has_its_rates_over_four_hundred_epochs():
    paper = with_recipe(EVOLVED, "paper", (28, 28, 1), True).learning.properties
    rates = [learning_rate(paper, 0, epoch / 400) for epoch in (4, 6, 249, 251, 374, 376)]
    assert rates == pytest.approx([0.01, 0.1, 0.1, 0.01, 0.01, 0.001])


def test_a_cosine_schedule_rises_to_its_peak_and_falls_to_zero():
    rates = [learning_rate(learning("lr:0.1 schedule:cosine"), 0, n / 100) for n in range(101)]
    assert [rates[0], max(rates), rates[-1]] == pytest.approx([0, 0.1, 0])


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


@pytest.mark.parametrize("on_device", [False, True])
def test_augmentation_shifts_and_mirrors_each_image_on_its_own(on_device):
    images = np.zeros((300, 5, 9, 1))
    images[:, 2, 1] = 1
    batches = Batches(images, learning("shift:1 flip:True"), on_device)
    assert np.array_equal(batches.take(np.arange(300), None), images)
    moved = batches.take(np.arange(300), np.random.default_rng(0))
    places = {(row, column) for _, row, column, _ in np.argwhere(moved)}
    assert places == {(row, column) for row in (1, 2, 3) for column in (0, 1, 2, 6, 7, 8)}
