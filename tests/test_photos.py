"""The pretrained stem, and the grammar `photos` as the default for a folder of photographs."""

from html import unescape

import numpy as np
import pytest
from denser.widgets import Lab
from fakes import FakeWorkers, eventually
from in_process import Here, in_keras
from pretrained import FakeHub, write_photos

import denser
from denser import Data, DenserError, Network, Run
from denser.data.photos import size_for_stem
from denser.exports.report import methods
from denser.layers.pretrained import WEIGHTS
from denser.network import Limits
from denser.training import Donor, Measurement, Request, features
from denser.training.stem import apply_stem, build_stem

SHAPE = (36, 144, 3)
LINEAR = "layer:resnet18 layer:fc learning:adam lr:0.02"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    return FakeHub(tmp_path / "hub", monkeypatch)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_photos(tmp_path_factory.mktemp("data") / "colours")


@pytest.mark.parametrize(
    ("layers", "shape", "reason"),
    [
        ("layer:identity layer:resnet18", SHAPE, "must be the first layer"),
        ("layer:resnet18 layer:resnet18", SHAPE, "must be the first layer"),
        ("sum (layer:resnet18) (layer:fc num-units:512)", SHAPE, "outside any parallel path"),
        ("layer:resnet18 layer:fc num-units:4 input:0,-1", SHAPE, "only the pretrained stem may"),
        ("layer:resnet18", (9,), "needs an image, but its input is a vector"),
        ("layer:resnet18", (99, 3), "needs an image, but its input is a signal"),
        ("layer:resnet18", (32, 32, 4), "has 4 channels"),
    ],
)
def test_a_misplaced_stem_is_invalid(layers, shape, reason):
    assert reason in Network(f"{layers} layer:fc", shape, 2).fault.reason


def test_a_stem_counts_in_the_sizes_but_not_in_the_limits():
    network = Network(LINEAR, (224, 224, 3), 2)
    assert network.flops == pytest.approx(2 * 1.814e9, rel=0.001)  # as published for ResNet-18
    assert (network.parameters, network.trained_flops) == (1026, 2048)
    assert [layer.kind for layer in network.trained_layers] == ["fc"]
    assert not Limits(2000, 3000, 0.01).check(network)
    assert "Layer 2 (fc)" in Limits(max_flops=2000).check(network).reason


def test_the_stem_gives_pytorchs_features_for_a_grey_image(hub):
    image = np.random.RandomState(1).randint(0, 256, (1, 128, 128, 1))
    stem = build_stem(image.shape[1:])
    [found] = apply_stem(stem, image)
    # From a plain forward pass in PyTorch, with the same made-up weights and separate batch norm
    assert found[:6] == pytest.approx([20.129, 6.177, 0.979, 1.009, 15.058, 32.291], abs=0.002)
    assert found.sum() == pytest.approx(5129.21, rel=1e-4)
    assert not stem.trainable_weights
    assert stem.count_params() == Network(LINEAR, SHAPE, 2).frozen_parameters


def test_other_weights_than_the_pinned_ones_are_refused(hub):
    hub.file.parent.mkdir(parents=True)
    hub.file.write_bytes(b"other weights")
    with pytest.raises(DenserError, match="wrong checksum"):
        build_stem(SHAPE)


def test_a_photo_folder_gets_the_stem_at_a_larger_size_and_resumes(hub, folder, tmp_path, capsys):
    path, workers = tmp_path / "run", FakeWorkers()
    run = Run(path, data=Data.load(folder), workers=workers, population=3)
    assert (run.grammar.name, run.data.shape, hub.downloads) == ("photos", SHAPE, 1)
    said = capsys.readouterr().err
    assert "Downloading" in said and "grammar photos" in said and "36×144" in said

    run.step()
    assert {task.epochs for task in workers.tasks} == {run.settings.epochs}  # none was cut short
    assert run.best.flops > 100 * run.settings.budget_flops
    assert Data.reload(run.description.data).shape == SHAPE
    for data in (folder, Data.load(folder)):
        assert Run(path, data=data).data.shape == SHAPE

    assert "not counting the frozen stem" in run.description.budget
    with pytest.raises(DenserError, match="start a new run on the folder"):
        run.branch(grammar="image")

    hub.file.unlink()
    hub.online = False
    with pytest.raises(DenserError, match="could not be downloaded"):
        run.retrain()
    assert not run.retrainings
    with pytest.raises(DenserError, match="could not be downloaded"):
        Run(path, data=folder).step()
    assert (run.grammar.name, run.generations) == ("photos", 1)


def test_offline_a_run_gets_the_grammar_image_and_keeps_it(hub, folder, tmp_path, capsys):
    hub.online = False
    run = Run(tmp_path / "run", data=folder, workers=FakeWorkers(), population=2, epochs=1)
    assert "grammar image instead of photos" in capsys.readouterr().err
    run.step()
    hub.online = True
    Run(tmp_path / "run", data=folder).step()
    assert (run.grammar.name, run.data.shape, hub.downloads) == ("image", (16, 64, 3), 0)


@pytest.mark.parametrize(
    ("size", "given", "grammar", "width"),
    [
        (None, {"grammar": "small-cnn"}, "small-cnn", 64),
        (None, {"grammar": "photos"}, "photos", 144),
        (None, {"flip": True}, "image", 64),
        (40, {}, "photos", 40),
    ],
)
def test_what_is_given_wins(hub, folder, tmp_path, size, given, grammar, width):
    run = Run(tmp_path / "run", data=Data.load(folder, size=size), epochs=1, **given)
    assert (run.grammar.name, run.data.shape[1]) == (grammar, width)


def test_a_run_that_has_not_begun_gives_up_the_size_with_the_stem(hub, folder, tmp_path):
    assert Run(tmp_path / "run", data=folder, epochs=1).data.shape == SHAPE
    assert Run(tmp_path / "run", "image", folder, epochs=1).data.shape == (16, 64, 3)


def test_large_photos_get_the_pixels_of_a_224_square_and_icons_no_stem(hub, tmp_path):
    assert size_for_stem(Data.load(write_photos(tmp_path / "large", (640, 160), each=5))) == 448
    icons = write_photos(tmp_path / "icons", (32, 32), each=5)
    assert Run(tmp_path / "run", data=icons, epochs=1).grammar.name == "grid"


def test_augmentation_and_other_pixel_values_are_refused(hub, folder, tmp_path):
    assert "Remove the augmentation" in Network(f"{LINEAR} flip:True", SHAPE, 2).fault.reason
    with pytest.raises(DenserError, match="no effect"):
        Run(tmp_path / "run", "photos", folder, shift=2)
    scaled = Data.from_arrays(np.random.default_rng(0).random((20, 8, 8, 3)), [0, 1] * 10)
    with pytest.raises(DenserError, match="from 0 to 255"):
        Request(LINEAR, 0, 1)(scaled.for_training(), lambda progress: None)


def test_features_are_computed_once_for_folds_refits_and_heirs(hub, folder, monkeypatch):
    seen, data = [], Data.load(folder, size=144).for_training()

    def counting(stem, images, pulse):
        seen.append(len(images))
        return apply_stem(stem, images, pulse)

    def train(**more):
        return Request(LINEAR, 0, 20, **more)(data, reports.append)

    monkeypatch.setattr(features, "apply_stem", counting)
    monkeypatch.setattr(features, "_cache", {})
    reports = []
    assert train(folds=2).fitness == 1
    assert reports[0].in_stem and not reports[-1].in_stem  # the watchdog hears of each batch
    parent = train(refit=True, keep=True)

    def accuracy(model, validation):  # only the whole model can take the images
        return np.mean(apply_stem(model, validation.x).argmax(axis=1) == validation.y)

    donor, whole = Donor(LINEAR, parent.model, {1: 1}), Measurement("whole", accuracy, True, "")
    child = train(donors=(donor,), measurements=(whole,))
    assert child.inherited == {1: 0} and child.scores["whole"] == 1
    assert seen == [len(data.train), len(data.validation)]


def test_a_stored_model_is_small_and_is_used_with_its_stem(hub, folder, tmp_path):
    data = Data.load(folder)
    run = Run(tmp_path / "run", data=data, workers=Here(), epochs=1)
    trained = run.retrain(LINEAR, epochs=20, recipe="modern", refit=False, progress=False)
    assert len(trained.weights) < 100_000
    report = trained.test()
    assert report.accuracy == 1 and "same stem" in report.baselines[1].name
    assert set(trained.predict(folder / "red")) == {"red"}
    with pytest.raises(DenserError, match="one image file at a time"):
        trained.predict(["a.jpg", "b.jpg"])
    assert len(trained.predict(data.test.x)) == len(data.test)  # which has smaller images
    assert trained.look_inside()[0].filters.shape == (64, 7, 7, 3)

    for name in ("model.keras", "model.py"):
        denser.export(trained, tmp_path / name)
    x = run.data.test.x
    expected = trained.predict(x, probabilities=True).to_numpy()
    assert in_keras(tmp_path / "model.keras", x)[1] == pytest.approx(expected, abs=1e-3)
    program = {}
    exec((tmp_path / "model.py").read_text("utf-8"), program)
    assert apply_stem(program["build_stem"](), x) == pytest.approx(
        features.features_of(x, print), abs=1e-3
    )
    assert WEIGHTS.repository in methods(run)


@pytest.mark.parametrize("online", [True, False])
def test_the_lab_announces_the_download_and_the_fallback(
    hub, folder, tmp_path, monkeypatch, online
):
    def page():
        reply = lab.answer({})
        return unescape(reply["blobs"][reply["page"]])

    monkeypatch.chdir(tmp_path)
    hub.online, lab = online, Lab(data=str(folder), workers=FakeWorkers(), population=2, epochs=1)
    assert "first Step downloads its weights (47 MB)" in page() and not hub.downloads
    assert lab.workspace.space.input_shape == SHAPE
    lab.answer({"action": "controls.step", "args": []})
    eventually(lambda: lab.workspace.run and lab.workspace.run.generations)
    assert lab.workspace.run.grammar.name == ("photos" if online else "image")
    assert ("could not be downloaded" in page()) != online
    assert "cannot be shown" not in page() and not lab.workspace.edits
