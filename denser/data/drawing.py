"""Which example goes into which split: at random, by groups, or by time."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from denser.data.options import ask
from denser.data.raw import Belonging, Raw
from denser.data.splits import (
    MOST_HELD_OUT,
    NAMES,
    TEST,
    TRAIN,
    VALIDATION,
    assign_rows,
    is_late,
    members,
    share_classes,
    strata_of,
)
from denser.data.targets import FEWEST_PER_CLASS
from denser.errors import DenserError
from denser.wording import counted


@dataclass
class Drawing:
    """Chooses the examples for the splits that the source does not define itself."""

    raw: Raw
    y: np.ndarray
    classes: tuple[str, ...]
    validation: float
    test: float
    seed: int

    def __post_init__(self) -> None:
        self.given = self.raw.given_splits
        self.moved: list[int] = []  # the classes that a proportional sample left out of a split

    def draw(self, rows: np.ndarray) -> list[np.ndarray]:
        """Divide these rows into three splits. Each sampled split gets every class."""
        y, given = self.y[rows], self.given[rows]
        parts = assign_rows(y, given, self.validation, self.test, self.seed)
        drawn = [split for split in range(3) if split == TRAIN or split not in given]
        self.moved = share_classes(y, parts, needy=drawn, giving=drawn)
        return [rows[part] for part in parts]

    def draw_together(self, groups: np.ndarray) -> list[np.ndarray]:
        """Keep identical examples in one split. Of two given splits, the later one keeps them."""
        latest = np.zeros_like(self.given)
        np.maximum.at(latest, groups, self.given)
        kept = np.flatnonzero(self.given == latest[groups])
        firsts = kept[np.sort(np.unique(groups[kept], return_index=True)[1])]
        self.require_enough(firsts)
        # One example with a great many copies would decide the score of its split.
        copies = np.bincount(groups[kept])[groups[firsts]]
        heavy = (copies > max(10 * np.median(copies), len(kept) / 50)) & (
            self.given[firsts] == TRAIN
        )
        parts = self.draw(firsts[~heavy])
        parts[TRAIN] = np.append(parts[TRAIN], firsts[heavy])

        if dropped := len(groups) - len(kept):
            self.raw.notes.append(
                f"{counted(dropped, 'example')} left out, because the given validation or test"
                " data has a copy."
            )
        if repeated := len(kept) - len(firsts):
            self.raw.notes.append(
                f"Identical examples stay in one split: {counted(repeated, 'duplicate')} found."
            )
        return [kept[members(groups[kept], groups[part])] for part in parts]

    def draw_by(self, belonging: Belonging, left_out: np.ndarray) -> list[np.ndarray]:
        """By the groups or the times that the data has, without the rows marked `left_out`."""
        name, numbers, in_time = belonging
        rows = [np.flatnonzero((self.given == split) & ~left_out) for split in range(3)]
        pool, drawn = rows[TRAIN], [split for split in (TEST, VALIDATION) if not len(rows[split])]
        groups = np.unique(numbers[pool], return_inverse=True)[1]
        if (count := int(groups.max()) + 1) <= len(drawn):
            raise DenserError(
                f"“{name}” has only {counted(count, 'value')}, and each split needs one of its own."
            )
        for split, part in (self.by_time if in_time else self.by_groups)(pool, groups).items():
            rows[split] = pool[part]

        if in_time:
            for earlier, later in pairwise(range(3)):
                if numbers[rows[earlier]].max() > numbers[rows[later]].min():
                    raise DenserError(
                        f"By “{name}”, some {NAMES[later]} examples come before {NAMES[earlier]}"
                        " examples. Give later ones, or do not split by time."
                    )
            self.raw.notes.append(
                f"The data is split by “{name}”: the earliest rows are the training data, and the"
                " latest are the test data."
            )
        else:
            train, validation, test = (len(set(numbers[part])) for part in rows)
            self.raw.notes.append(
                f"Each value of “{name}” is in only one split: {train} values are in the training"
                f" data, {validation} in the validation data, and {test} in the test data."
                if train + validation + test == len(set(numbers[~left_out]))
                else f"Your own splits share some values of “{name}”. They stay as you gave them."
            )
        return rows

    def by_time(self, pool: np.ndarray, times: np.ndarray) -> dict[int, np.ndarray]:
        """For each split, the positions of its rows in the `pool`, from the earliest times on."""
        parts = {TRAIN: np.argsort(times, kind="stable")}
        for split, share in ((TEST, self.test), (VALIDATION, self.validation)):
            if split not in self.given:
                rest = parts[TRAIN]
                late = is_late(times[rest], min(round(share * len(pool)), MOST_HELD_OUT))
                if split == TEST and VALIDATION not in self.given:
                    late &= times[rest] > 1  # training and validation need a time each
                parts[TRAIN], parts[split] = rest[~late], rest[late]
        return parts

    def by_groups(self, pool: np.ndarray, groups: np.ndarray) -> dict[int, np.ndarray]:
        """Like `by_time`, for groups. A group counts as one example of its rarest class."""
        count, own = groups.max() + 1, np.setdiff1d(self.given, [TRAIN])
        strata = strata_of(self.y[pool], groups) if self.classes else np.zeros(count, int)
        # A class of so few groups cannot be in every split, and training needs them.
        scarce = np.bincount(strata)[strata] < FEWEST_PER_CLASS
        if scarce.all():
            strata, scarce = np.zeros(count, int), ~scarce
        free = np.flatnonzero(~scarce)
        # For each split that the user has given, a made-up group keeps it from being sampled.
        labels = np.append(strata[free], np.full(len(own), strata[free[0]]))
        given = np.append(np.full(len(free), TRAIN), own)
        parts = assign_rows(labels, given, self.validation, self.test, self.seed)
        drawn = [split for split in range(3) if split not in own]
        share_classes(labels, parts, needy=drawn, giving=drawn)
        chosen = {split: free[parts[split]] for split in drawn}
        chosen[TRAIN] = np.append(chosen[TRAIN], np.flatnonzero(scarce))
        return {split: members(groups, wanted) for split, wanted in chosen.items()}

    def require_enough(self, firsts: np.ndarray) -> None:
        if TRAIN not in self.given[firsts]:
            raise DenserError("Every training example is also a validation or test example.")
        if self.classes:
            counts = np.bincount(self.y[firsts], minlength=len(self.classes))
            if counts.min() < FEWEST_PER_CLASS:
                raise ask(
                    f"The class “{self.classes[counts.argmin()]}” has only"
                    f" {counted(counts.min(), 'example')} with inputs of its own, and the three"
                    " splits need three. Add some. Or may identical examples be in several splits?",
                    {"repeats": "apart"},
                )

    def check_classes(self, rows: list[np.ndarray]) -> None:
        for name, part in zip(NAMES, rows if self.classes else (), strict=False):
            for lacking in np.setdiff1d(self.y, self.y[part])[:1]:
                if name == "training":
                    where = self.raw.name_target(int((self.y == lacking).argmax()))
                    by = self.raw.belonging and f", in splits by “{self.raw.belonging.name}”"
                    raise DenserError(
                        f"The class “{self.classes[lacking]}” has no example to train on{by or ''}:"
                        f" see {where}. Add some, or remove the class."
                    )
                self.raw.notes.append(f"The class “{self.classes[lacking]}” has no {name} example.")
        if self.moved:
            self.raw.notes.append(
                f"A rare class, such as “{self.classes[self.moved[0]]}”, gets an example in every"
                " split."
            )
