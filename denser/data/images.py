"""A folder of images, with a subfolder for each class."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from denser.data.arrays import MOST_BYTES, Raw, check_size
from denser.data.splits import TEST, TRAIN, VALIDATION
from denser.errors import DenserError
from denser.wording import counted, dimensions

SPLITS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}
EXTENSIONS = {
    ".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm",
}  # fmt: skip
# For some other formats, Pillow would run a program.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
LONGEST_SIDE = 64  # unless a size is asked for


def visible(path: Path) -> bool:
    return not path.name.startswith((".", "__MACOSX", "@eaDir"))


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and visible(path))


def files_in(folder: Path) -> list[Path]:
    own = sorted((p for p in folder.iterdir() if p.is_file() and visible(p)), key=lambda p: p.stem)
    return own + [
        p for inner in subfolders(folder) if not inner.is_symlink() for p in files_in(inner)
    ]


def read_folder(folder: Path, size: int | None) -> Raw:
    while len(inner := subfolders(folder)) == 1:  # as unzipping leaves it, or train/ alone
        folder = inner[0]
    divided = any(SPLITS.get(path.name.lower()) == TRAIN for path in inner)
    roots = [(p, SPLITS[p.name.lower()]) for p in inner if p.name.lower() in SPLITS]
    found, others = [], 0
    for root, split in roots if divided else [(folder, TRAIN)]:
        files = [(path, group.name) for group in subfolders(root) for path in files_in(group)]
        images = [(*file, split) for file in files if file[0].suffix.lower() in EXTENSIONS]
        if not images:
            raise DenserError(f"{root} needs a subfolder for each class, with its images.")
        found += images
        others += len(files) - len(images)
    paths, labels, splits = zip(*found, strict=True)

    sizes = Counter(map(size_of, paths))
    width, height = common_size(sizes, size)
    check_size((height, width, 3))
    if len(paths) * height * width * 3 > MOST_BYTES:
        raise DenserError(f"{len(paths):,} images of that size pass 8 GB. Give a smaller size.")
    x = np.empty((len(paths), height, width, 3), np.uint8)
    for row, path in enumerate(paths):
        x[row] = pixels(path, (width, height))

    # A JPEG or a WebP of a grey picture comes back with faint colours.
    grey = all(np.ptp(image, axis=-1).max() <= 2 for image in x)
    raw = Raw(x[..., 1:2] if grey else x, labels, np.array(splits), lambda n: str(paths[n]))
    if resized := len(paths) - sizes[width, height]:
        raw.notes.append(f"{counted(resized, 'image')} resized to {dimensions((height, width))}.")
    if others:
        raw.notes.append(f"{counted(others, 'file')} left out: not a known type of image.")
    return raw


def common_size(sizes: Counter[tuple[int, int]], longest: int | None) -> tuple[int, int]:
    """The commonest size, scaled so that its longer side is `longest`, or not too long."""
    if longest is not None and longest < 1:
        raise DenserError(f"size must be 1 or more, not {longest}.")
    [(size, _)] = sizes.most_common(1)
    scale = (longest or min(max(size), LONGEST_SIDE)) / max(size)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            image = Image.open(path, formats=FORMATS)
        with image:
            yield image
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        raise DenserError(f"{path} is past the limit of 89 million pixels.") from None
    except (OSError, SyntaxError, ValueError):
        raise DenserError(f"{path} is not a readable image. Replace it, or delete it.") from None


def size_of(path: Path) -> tuple[int, int]:
    with opened(path) as image:
        on_its_side = image.getexif().get(0x0112, 1) in (5, 6, 7, 8)  # EXIF's orientation
        return (image.height, image.width) if on_its_side else image.size


def pixels(path: Path, size: tuple[int, int]) -> np.ndarray:
    """Upright, in 8-bit RGB, and on white where it is transparent."""
    with opened(path) as file:
        image = ImageOps.exif_transpose(file)
        if image.mode.startswith(("I", "F")):  # 16 bits or floats, which `convert` would clip
            values = np.asarray(image, float)
            scale = 255 if values.max() <= 1 else 1 if values.max() <= 255 else 1 / 257
            image = Image.fromarray((values * scale).round().clip(0, 255).astype(np.uint8))
        white = Image.new("RGBA", image.size, "white")
        return np.asarray(
            Image.alpha_composite(white, image.convert("RGBA")).convert("RGB").resize(size)
        )
