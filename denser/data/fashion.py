"""Fashion-MNIST (Han Xiao, Kashif Rasul and Roland Vollgraf, Zalando Research; MIT licence)."""

import gzip
import hashlib
import zlib
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from denser.data.downloads import fetch, keras_folder
from denser.data.splits import Split
from denser.errors import DenserError

CLASSES = (
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
    "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
)  # fmt: skip

URL = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")


class Checksums(NamedTuple):
    download: str  # SHA-256 of the file as published
    content: str  # and of what it unpacks to: Debian compresses the same bytes differently


FILES = {
    "train-images-idx3-ubyte.gz": Checksums(
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    ),
    "train-labels-idx1-ubyte.gz": Checksums(
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    ),
    "t10k-images-idx3-ubyte.gz": Checksums(
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    ),
    "t10k-labels-idx1-ubyte.gz": Checksums(
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ),
}


def cache() -> Path:
    return keras_folder() / "fashion-mnist"


def local_folder() -> Path | None:
    folders = (DEBIAN_FOLDER, cache())
    return next((f for f in folders if all((f / name).is_file() for name in FILES)), None)


def download() -> Path:
    advice = f"Put {', '.join(FILES)} into {cache()}, or install Debian's dataset-fashion-mnist."
    for name, checksums in FILES.items():
        fetch(URL + name, checksums.download, cache(), advice)
    return cache()


def read_idx(path: Path) -> np.ndarray:
    """An IDX file: four bytes that end in the rank, the size of each axis, and the values."""
    try:
        content = gzip.decompress(path.read_bytes())
    except (OSError, EOFError, zlib.error):
        content = b""
    if hashlib.sha256(content).hexdigest() != FILES[path.name].content:
        raise DenserError(f"{path} is damaged. Delete it, and it will be downloaded again.")
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def official_sets() -> tuple[Split, Split]:
    """The 60,000 training images and the 10,000 test images."""
    folder = local_folder() or download()
    x, y, test_x, test_y = (read_idx(folder / name) for name in FILES)
    train = Split(x[..., None], y.astype(np.int32))
    return train, Split(test_x[..., None], test_y.astype(np.int32))


def fashion_mini(seed: int) -> tuple[Split, Split, Split]:
    """The shipped cut. Seed 0 gives its own division; another divides its training part anew."""
    with (resources.files("denser.data") / "fashion-mini.npz").open("rb") as file:
        arrays = dict(np.load(file))
    train, validation, test = (
        Split(arrays[f"x_{name}"], arrays[f"y_{name}"].astype(np.int32))
        for name in ("train", "validation", "test")
    )
    if seed:
        both = Split(np.concatenate([train.x, validation.x]), np.append(train.y, validation.y))
        train, validation = both.divide(len(validation), seed)
    return train, validation, test
