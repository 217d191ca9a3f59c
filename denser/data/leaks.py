"""Columns that would make a test score too good: the target itself, a subject's id, or the time.

Such a column is recognised by its values. The values cannot tell what the column means, so denser
asks the user.
"""

from typing import Any

import numpy as np
import pandas as pd

from denser.data import identifiers
from denser.data.belonging import read_belonging
from denser.data.options import Ambiguous, ask
from denser.data.raw import Raw
from denser.data.resemblance import comparable
from denser.data.splits import TEST, VALIDATION
from denser.data.suspects import Suspect
from denser.data.table import usable_inputs


def settle_leaks(raw: Raw, y: np.ndarray) -> None:
    """Leave out the identifiers of a table, and ask about any column that may leak."""
    shared_ids = identifiers.leave_out_identifiers(raw, y)
    suspects = suspects_in(raw, y)
    is_shuffled = raw.belonging is None and not {VALIDATION, TEST} <= set(raw.given_splits)

    # The plainest leak comes first: the target itself, in other units or as a code.
    has_one_input = len(raw.x.columns) == 1  # as in a first lesson on regression
    for suspect in suspects:
        if suspect.is_target_in_other_units() and not (has_one_input or suspect.is_calendar):
            raise units_question(suspect, raw.target)
        if not suspect.has_many_values and suspect.decides_target() and not suspect.is_calendar:
            raise answer_question(suspect, raw.target, can_group=is_shuffled)

    # Then rows that belong together, by their time or by their subject.
    subjects = [suspect for suspect in suspects if suspect.names_subjects()]
    if is_shuffled:
        ids = [*shared_ids, *(subject.name for subject in subjects)]
        others = [one for one in suspects if one not in subjects or one.is_calendar]
        if timed := [one for one in others if one.tells_time()]:
            raise time_question(timed, ids)
        if shared_ids:
            group_by(raw, shared_ids)
            settle_leaks(raw, y)  # Within its groups, a column may look different.
            return
    if subjects and (is_shuffled or (raw.belonging and raw.belonging.in_time)):
        raise subject_question(subjects, can_group=is_shuffled)

    for suspect in suspects:
        if suspect.decides_target():
            raise answer_question(suspect, raw.target, can_group=is_shuffled)
    identifiers.ask_about_row_numbers(raw, y)


def suspects_in(raw: Raw, y: np.ndarray) -> list[Suspect]:
    """The inputs whose role the user has not chosen."""
    # A copy of a row agrees with that row in every column, which is no evidence against any.
    rows = np.flatnonzero(~usable_inputs(raw).assign(**{"": y}).duplicated().to_numpy())
    groups = raw.belonging.numbers if raw.belonging and not raw.belonging.in_time else None
    targets, suspects = comparable(y), []
    for name in raw.unchosen_inputs:
        cells, evidence = raw.x[name].to_numpy(), rows
        if groups is not None:  # The splits already keep the rows of one group together.
            seen = pd.DataFrame({"group": groups[rows], "cell": cells[rows]}).duplicated()
            evidence = rows[~seen.to_numpy()]
        suspects.append(Suspect(name, cells, targets, evidence))
    return [suspect for suspect in suspects if len(suspect.column.values)]


def group_by(raw: Raw, shared_ids: dict[str, pd.Series]) -> None:
    """A column that is called an id, and that has several rows for each id, gives the groups."""
    name, *others = shared_ids
    if others:
        raise ask(
            f"Several rows have the same “{'” or the same “'.join(shared_ids)}”. Which of these"
            " columns defines the groups of rows that must stay in one split?",
            *({"groups": name} for name in shared_ids),
            {"ignore": list(shared_ids)},
        )
    raw.belonging = read_belonging(shared_ids[name], in_time=False)
    raw.roles[name] = raw.roles[name]._replace(role="groups", detail="")
    raw.notes.append(f"“{name}” is an identifier with several rows each, so it defines the groups.")


def time_question(timed: list[Suspect], subjects: list[str]) -> Ambiguous:
    """`timed` are the columns that look like the time, and `subjects` those that look like ids."""
    first = next((one for one in timed if one.is_calendar), timed[0])
    name = first.name
    if first.is_calendar:
        finding = f"The column “{name}” tells the time of each row."
    else:
        finding = f"The column “{name}” may be a time: nearby values have similar targets."
        if first.repeats:
            finding += " It may also number subjects, such as patients, who have several rows."
            subjects = [name, *subjects]
    shuffling: list[dict[str, Any]] = [{"ignore": name}]
    if first.column.is_number:
        numbers = [one.name for one in timed if one.column.is_number]
        shuffling.append({"numbers": numbers if numbers[1:] else name})
    elif first.repeats:
        shuffling.append(first.keep)
    return ask(
        f"{finding} If the model must predict later rows from earlier ones, shuffled splits would"
        " make its score too good. Should the rows be split by time?",
        {"time": name},
        *({"groups": subject} for subject in list(dict.fromkeys(subjects))[:2]),
        *shuffling,
    )


def subject_question(subjects: list[Suspect], can_group: bool) -> Ambiguous:
    """The column with the most values comes first: the others are often facts about a subject."""
    subjects = sorted(subjects, key=lambda one: -len(one.column.values))
    first = subjects[0]
    if can_group:
        question = (
            "It could do that even without this column. Should the rows of each subject stay"
            " together in one split?"
        )
    else:
        question = "In splits by time, the test data has the same subjects. Is it really an input?"
    return ask(
        f"The column “{first.name}” has {len(first.column.values):,} values with several rows each,"
        " and rows with the same value have similar targets. If the values are subjects, such as"
        f" patients, a network could score well just by recognising them. {question}",
        *({"groups": one.name} for one in subjects[:3] if can_group),
        {"ignore": first.name},
        first.keep,
    )


def units_question(suspect: Suspect, target: str) -> Ambiguous:
    """For a column that rises and falls with a regression's target."""
    return ask(
        f"The column “{suspect.name}” rises and falls with “{target}”. If it is that target"
        " in other units, a network would only have to convert it. Is it really an input?",
        {"ignore": suspect.name},
        suspect.keep,
    )


def answer_question(suspect: Suspect, target: str, can_group: bool) -> Ambiguous:
    """For a column that tells the target by itself."""
    name, answers = suspect.name, [{"ignore": suspect.name}, suspect.keep]
    doubt = (
        f"The column “{name}” alone is enough to predict “{target}”. If it is a copy of the target"
        " or a code for it, a network would only have to pass it on."
    )
    if can_group and suspect.repeats and len(suspect.column.values) > 4:
        doubt += " It may also name subjects, such as patients, whose rows belong in one split."
        answers.insert(1, {"groups": name})
    return ask(f"{doubt} Is it really an input?", *answers)
