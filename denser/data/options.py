"""The options for reading data. Python calls, commands, configs and the Data tab all use them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from denser.data.cells import is_number
from denser.errors import DenserError
from denser.wording import suggest


def as_names(given: Any) -> tuple[str, ...]:
    """One name, or several."""
    several = hasattr(given, "__iter__") and not isinstance(given, str)
    return tuple(sorted({str(name).strip() for name in (given if several else [given])}))


Names = Annotated[tuple[str, ...], BeforeValidator(as_names)]
ROLES = {"number": "numbers", "category": "categories", "ignored": "ignore"}  # and their options


class Options(BaseModel):
    """How data is read. What is not given is guessed."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    target: str | None = Field(
        default=None, description="The column to predict. By default, the last column."
    )
    ignore: Names = Field(default=(), description="Columns, or subfolders, to leave out.")
    numbers: Names = Field(
        default=(), description="Columns to read as numbers. Words in them count as missing."
    )
    categories: Names = Field(
        default=(), description="Columns to read as categories, as they are written."
    )
    missing: Names = Field(
        default=(), description="Codes that stand for a missing value in a table, such as -200."
    )
    groups: str | None = Field(
        default=None, description="A column, such as a patient's id, whose rows stay in one split."
    )
    time: str | None = Field(
        default=None, description="A column of dates or numbers: the latest rows are the test data."
    )
    task: Literal["classification", "regression"] | None = Field(
        default=None, description="classification or regression. By default, it is guessed."
    )
    kind: Literal["table", "signal", "image"] | None = Field(
        default=None, description="What an example is: table, signal or image. By default, guessed."
    )
    channels: Literal["first", "last"] | None = Field(
        default=None,
        description="The axis of an array's channels: first or last. By default, guessed.",
    )
    size: int | None = Field(
        default=None, description="The longer side of a folder's images, in pixels."
    )
    header: bool | None = Field(
        default=None, description="Whether a table's first row names its columns."
    )
    sheet: str | None = Field(
        default=None, description="The sheet to read, if an .xlsx file has several."
    )
    repeats: Literal["together", "apart"] | None = Field(
        default=None, description="together or apart: whether identical examples stay in one split."
    )

    @property
    def codes(self) -> tuple[str, ...]:
        """The codes in `missing`. One text may hold several, with commas between them."""
        texts = [part for text in self.missing for part in text.split(", ")]
        parts = ([text] if is_number(text) else text.split(",") for text in texts)  # as in -99,9
        return tuple(code.strip() for codes in parts for code in codes)

    @classmethod
    def read(cls, **given: Any) -> "Options":
        """The options that are not None. An invalid one raises a `DenserError` that names it."""
        if unknown := [name for name in given if name not in cls.model_fields]:
            known = suggest(unknown[0], cls.model_fields)
            raise DenserError(f"Data has no option {unknown[0]}. {known}")
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            name, value = str(first["loc"][0]), first["input"]
            fix = suggest(str(value), words) if (words := cls.choices(name)) else f"{first['msg']}."
            raise DenserError(f"{name} cannot be {value}. {fix}") from None

    @classmethod
    def choices(cls, name: str) -> list[str]:
        """The words that an option accepts. The list is empty if it accepts any value."""
        forms = cls.model_json_schema()["properties"][name].get("anyOf", ())
        return [word for form in forms for word in form.get("enum", ())]

    @property
    def given(self) -> dict[str, Any]:
        """Those that are set, as `Data.load` takes them."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def adding(self, answer: dict[str, Any]) -> "Options":
        """These options and more. A column that gets a role loses the one that it had.

        Splits follow one column only. If another takes its place, it is left out: as an input, it
        would leak.
        """
        more = Options.read(**answer)
        renamed = {*more.ignore, *more.numbers, *more.categories, more.target}
        renamed |= {more.groups, more.time}
        roles = {
            option: [name for name in getattr(self, option) if name not in renamed]
            + list(getattr(more, option))
            for option in ROLES.values()
        }
        given, divider = self.given, self.groups or self.time
        if divider and (more.groups or more.time or divider in renamed):
            given |= {"groups": None, "time": None}
            if divider not in renamed:
                roles["ignore"].append(divider)
        return Options.read(**given | more.given | roles)


class Ambiguous(DenserError):
    """The data can be read in several ways. Each of the `answers` has the options for one way."""

    def __init__(
        self, message: str, doubt: str = "", answers: tuple[dict[str, Any], ...] = ()
    ) -> None:
        super().__init__(message)
        self.doubt, self.answers = doubt, answers  # the doubt is the message without the options


def ask(doubt: str, *answers: dict[str, Any]) -> Ambiguous:
    """An error that states the `doubt`, and names the option for each possible answer."""
    pairs = [pair for answer in answers for pair in answer.items()]
    in_python = " or ".join(f"{name}={value!r}" for name, value in pairs)
    flags = dict.fromkeys(f"--{'no-' * (value is False)}{name}" for name, value in pairs)
    message = f"{doubt} Give {in_python} (in a command, {' or '.join(flags)})."
    return Ambiguous(message, doubt, answers)
