"""Folders of images, and .npz files."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from samples import DATA, stripes

from denser import Data, DenserError
from denser.data.images import pixels

X, Y = stripes(30)
NAMES = np.array(["cat", "dog", "owl"])


def write_images(folder, save=lambda image, path, n: image.save(path), rows=range(30)):
    for n in rows:
        (folder / NAMES[Y[n]]).mkdir(parents=True, exist_ok=True)
        save(Image.fromarray(X[n]), folder / NAMES[Y[n]] / f"{n:02}.png", n)
    return folder


def in_many_forms(image, path, n):
    upright = Image.Exif()
    upright[0x0112] = 6
    [
        lambda: image.convert("RGB").save(path.with_suffix(".BMP")),
        lambda: image.convert("RGBA").save(path),
        lambda: image.convert("P").save(path.with_suffix(".gif")),
        lambda: Image.fromarray(X[n].astype(np.uint16) * 257).save(path),
        lambda: image.convert("LA").save(path.with_suffix(".tiff")),
        lambda: image.rotate(90).save(path, exif=upright),
        lambda: image.save(path.with_suffix(".jpg"), "PNG"),
    ][n % 7]()


def test_mixed_modes_and_stray_files_give_the_clean_folders_data(tmp_path):
    messy = write_images(tmp_path / "messy" / "pets", in_many_forms)
    for stray in (
        ".DS_Store",
        "cat/._00.png",
        "cat/Thumbs.db",
        "dog/.ipynb_checkpoints/01.png",
        "README.txt",
        "../__MACOSX/x.png",
    ):
        (messy / stray).parent.mkdir(exist_ok=True)
        (messy / stray).write_text("junk")
    clean, data = Data.load(write_images(tmp_path / "clean")), Data.load(messy.parent)
    assert (clean.shape, clean.classes) == ((8, 8, 1), ("cat", "dog", "owl"))
    assert data.info.fingerprint == clean.info.fingerprint
    assert not data.mirrors


def test_images_of_mixed_sizes_get_the_commonest_or_the_given_one(tmp_path):
    write_images(
        tmp_path, lambda image, path, n: image.resize((300, 200) if n % 4 else (9, 9)).save(path)
    )
    assert Data.load(tmp_path).shape == (43, 64, 1)
    assert Data.load(tmp_path, size=12).shape == (8, 12, 1)


def test_a_large_jpeg_is_decoded_at_a_fraction_of_its_size(tmp_path, monkeypatch):
    photo = Image.fromarray(X[0]).convert("RGB").resize((2000, 1500), Image.Resampling.BICUBIC)
    photo.save(tmp_path / "photo.jpg", quality=95)
    whole, decoded = np.asarray(photo.resize((64, 48)), float), []
    turn = ImageOps.exif_transpose
    monkeypatch.setattr(ImageOps, "exif_transpose", lambda i: decoded.append(i.size) or turn(i))
    assert np.abs(pixels(tmp_path / "photo.jpg", (64, 48)) - whole).max() <= 4
    assert decoded == [(500, 375)]


def test_a_test_folder_is_the_test_set(tmp_path):
    write_images(tmp_path / "Train", rows=range(24))
    write_images(tmp_path / "test", rows=range(24, 30))
    assert sorted(map(bytes, Data.load(tmp_path).test.x)) == sorted(map(bytes, X[24:]))


def test_a_broken_image_or_a_flat_folder_is_named(tmp_path):
    with pytest.raises(DenserError, match="needs a subfolder for each class"):
        Data.load(write_images(tmp_path) / "cat")
    (tmp_path / "dog" / "01.png").write_bytes(b"")
    with pytest.raises(DenserError, match=r"01\.png is not a readable image"):
        Data.load(tmp_path)


def load_npz(folder, **arrays):
    np.savez(folder / "set.npz", **arrays)
    return Data.load(folder / "set.npz")


def test_an_npz_gives_what_its_arrays_give_and_keeps_its_test_set(tmp_path):
    x, y = stripes()
    assert load_npz(tmp_path, X=x, y=NAMES[::-1][y]).train.x.tobytes() == DATA.train.x.tobytes()
    data = load_npz(tmp_path, x_train=x[:240], y_train=y[:240], x_test=x[240:], y_test=y[240:])
    assert np.array_equal(data.test.x[..., 0], x[240:]) and len(data.validation) == 48


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": X, "labels": Y}, "It has images, labels"),
        ({"x_train": X, "y_train": Y, "x_test": X}, "Expected the arrays"),
        ({"x": X, "y": Y[1:]}, "x has 30 examples, and y has 29"),
        ({"x": X, "y": NAMES[Y].astype(object)}, "could run code"),
        ({"x": np.zeros((3, 2000, 2000), np.uint8), "y": Y[:3]}, "past the limit"),
    ],
)
def test_a_faulty_npz_is_refused_with_the_cause(tmp_path, arrays, message):
    with pytest.raises(DenserError, match=message):
        load_npz(tmp_path, **arrays)


@pytest.mark.parametrize(
    ("shape", "kind", "read"),
    [
        ((100, 3), None, (100, 3)),
        ((3, 100), None, (100, 3)),
        ((100,), None, (100,)),
        ((100,), "signal", (100, 1)),
        ((100,), "image", (10, 10, 1)),
        ((8, 40), "image", (8, 40, 1)),
    ],
)
def test_signals_images_and_tables_are_told_apart(shape, kind, read):
    assert Data.from_arrays(np.ones((30, *shape)), Y, kind=kind).shape == read
