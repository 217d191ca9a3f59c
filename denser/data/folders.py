"""The layout of a folder of images: which subfolders are classes, and which are splits."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from denser.data.options import Options, ask
from denser.data.raw import Origins, Raw
from denser.data.splits import NAMES, TEST, TRAIN, VALIDATION
from denser.errors import DenserError
from denser.wording import counted

EXTENSIONS = {
    ".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm",
}  # fmt: skip
SPLITS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}
ENDING = r"[\W_]?(set|data|dataset|images|split|\d+)?"
SPLIT = re.compile(rf"(?i)(?:.*[\W_])?({'|'.join(SPLITS)}){ENDING}")
NO_CLASS = re.compile(rf"(?i)(test|testing|val|validation|dev|unlabell?ed|pred|predict){ENDING}")
OUTER, INNER = {"target": "outer"}, {"target": "inner"}  # which folders name the classes


def visible(path: Path) -> bool:
    return not path.name.startswith((".", "__MACOSX", "@eaDir"))


def is_image(path: Path) -> bool:
    return path.suffix.lower() in EXTENSIONS


def split_of(folder: Path) -> int | None:
    match = SPLIT.fullmatch(folder.name)
    return SPLITS[match[1].lower()] if match else None


class Layout:
    """The contents of a folder, without what is hidden or ignored."""

    def __init__(self, options: Options) -> None:
        self.ignored = {
            text: {text, *(name.strip("/ ") for name in text.split(","))} for text in options.ignore
        }
        self.unseen = set(options.ignore)

    def entries(self, folder: Path) -> list[Path]:
        entries = sorted(filter(visible, folder.iterdir()))
        for text, names in self.ignored.items():
            if any(path.name in names for path in entries):
                self.unseen.discard(text)
                entries = [path for path in entries if path.name not in names]
        return entries

    def files(self, folder: Path) -> Iterator[Path]:
        entries = self.entries(folder)
        yield from sorted((path for path in entries if path.is_file()), key=lambda path: path.stem)
        for path in entries:
            if path.is_dir() and not path.is_symlink():
                yield from self.files(path)

    def groups(self, folder: Path) -> list[Path]:
        """The subfolders that hold images."""
        return [path for path in self.entries(folder) if path.is_dir() and self.has_images(path)]

    def has_images(self, folder: Path) -> bool:
        links = [path for path in self.entries(folder) if path.is_dir() and path.is_symlink()]
        return any(is_image(path) for each in (folder, *links) for path in self.files(each))

    def classes(self, folder: Path) -> list[Path]:
        """The subfolders, in a folder where every image must be in one."""
        groups = self.groups(folder)
        if not groups:
            raise DenserError(f"{folder} needs a subfolder for each class, with its images.")
        if loose := [p.name for p in self.entries(folder) if p.is_file() and is_image(p)]:
            doubt = (
                f"{folder} has {counted(len(loose), 'image')} of no class, such as {loose[0]}."
                " Move each into its class's folder."
            )
            raise DenserError(doubt) if loose[3:] else ask(f"{doubt} Or leave it out?", left(loose))
        return groups


def left(names: list[str]) -> dict[str, str | list[str]]:
    return {"ignore": names if names[1:] else names[0]}


def find_images(folder: Path, options: Options) -> Raw:
    """The images' paths as x, with their classes and their splits."""
    if options.target not in (None, "outer", "inner"):
        raise DenserError(
            f"target cannot be {options.target}: this is not a table. For a folder it can be"
            " outer or inner, to say which of two levels of subfolders names the classes."
        )
    layout, top = Layout(options), folder
    while len(groups := layout.classes(folder)) == 1:  # as unzipping leaves it, or train/ alone
        folder = groups[0]
    parts = {} if options.target == "outer" else find_parts(layout, groups, options.target)

    raw = Raw([], [], exact=True)
    splits, others = [], 0
    spellings: dict[str, str] = {}  # as the first part has them
    for part, split in sorted(parts.items()) or [(folder, TRAIN)]:
        classes = layout.classes(part)
        if [group.name for group in classes] == [part.name]:  # as unzipping leaves it
            classes = layout.classes(classes[0])
        twins = len({group.name.lower() for group in classes}) < len(classes)
        for group in classes:
            files = list(layout.files(group))
            images = list(filter(is_image, files))
            label = group.name if twins else spellings.setdefault(group.name.lower(), group.name)
            raw.x += images
            raw.y += [label] * len(images)
            splits += [split] * len(images)
            others += len(files) - len(images)

    if layout.unseen:
        raise DenserError(f"There is no subfolder or file {min(layout.unseen)} to ignore.")
    paths = raw.x
    raw.splits, raw.name_target = np.array(splits), lambda n: str(paths[n])
    raw.origins = Origins("{}", [path.relative_to(top).as_posix() for path in paths])
    for part, split in parts.items():
        raw.notes.append(f"The folder {part.name} holds {NAMES[split]} examples.")
    if others:
        raw.notes.append(f"{counted(others, 'file')} left out: not a supported type of image.")
    return raw


def find_parts(layout: Layout, groups: list[Path], target: str | None) -> dict[Path, int]:
    """The folders that hold the classes' folders, with their splits; none if `groups` are those."""
    inside = {group: {path.name.lower() for path in layout.groups(group)} for group in groups}
    if target == "inner":
        return {group: split_of(group) or TRAIN for group in groups}
    training = [group for group in groups if split_of(group) == TRAIN and inside[group]]
    if training and (len(inside[training[0]]) > 1 or all(split_of(g) is not None for g in groups)):
        if flat := [group.name for group in groups if not inside[group]]:
            raise ask(
                f"{training[0].name} has a subfolder for each class, and {flat[0]} has none."
                f" Are its images to be left out, or is {training[0].name} a class too?",
                left(flat),
                OUTER,
            )
        if unknown := [group.name for group in groups if split_of(group) is None]:
            raise ask(
                f"{unknown[0]} stands beside {training[0].name}, and is not called train, val or"
                " test. Is it to be left out, is it more to train on, or are both classes?",
                left(unknown),
                INNER,
                OUTER,
            )
        return {group: split_of(group) or TRAIN for group in groups}

    if len(shared := set.intersection(*inside.values())) > 1:
        raise ask(
            f"{groups[0].name} and {groups[1].name} both hold {' and '.join(sorted(shared)[:2])}."
            " Do the outer folders name the classes, or the inner ones?",
            OUTER,
            INNER,
        )
    if doubtful := [group.name for group in groups if NO_CLASS.fullmatch(group.name)]:
        doubt = f"Does {doubtful[0]} hold images without labels, or is it a class?"
        raise ask(doubt, left(doubtful), OUTER)
    return {}
