import numpy as np
import pandas as pd
import pytest

from denser import Data, DenserError

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "length": RNG.normal(5, 2, 60).round(2),
        "price": RNG.uniform(500, 9000, 60).round(1),
        "town": RNG.choice(["Évora", "Porto, Norte", "Faro"], 60),
        "kind": ["cat", "dog", "owl"] * 20,
    }
)
CLEAN = FRAME.to_csv(index=False)
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",")


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Data.load(tmp_path / "table.csv", **options)

    return load


def with_cell(row, column, value):
    frame = FRAME.astype(object)
    frame.loc[row, column] = value
    return frame.to_csv(index=False)


FORMS = {
    "semicolons and decimal commas": GERMAN,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "Excel's Unicode text": FRAME.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "spaces between cells": FRAME.to_csv(index=False, sep=" "),
    "aligned columns": FRAME.assign(town=FRAME.town.map('"{}"'.format)).to_string(index=False),
    "a row of units": CLEAN.replace("kind\n", "kind\ncm,EUR,,-\n"),
    "a title": "Animals, seen in 2024\n\n" + CLEAN,
    "a title as Excel pads it": "sep=;\nAnimals;;;\n;;;\n" + GERMAN,
    "empty rows": CLEAN.replace("owl\n", "owl\n\n,,,\n"),
    "a note below": CLEAN + "\nSource: our own count\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "an index": FRAME.to_csv(),
    "numbered rows": FRAME.to_csv(index_label="Id"),
    "no header": FRAME.to_csv(index=False, header=False),
    "a header of numbers": FRAME.to_csv(index=False, header=[0, 1, 2, "y"]),
    "spaces": CLEAN.replace(",cat", " , cat "),
    "capitals in a label": CLEAN.replace("owl", "OWL", 3),
    "thousands": FRAME.assign(price=FRAME.price.map("{:,.1f}".format)).to_csv(index=False),
    "a currency": FRAME.assign(price=FRAME.price.map("€ {}".format)).to_csv(index=False),
    "labels from one": CLEAN.replace("cat", "1").replace("dog", "2").replace("owl", "3"),
    "a total": CLEAN + "Total,99999,,\n",
    "a total further right": CLEAN + ",99999,Total,\n",
    "a total and a mean": CLEAN + "Total,99999,,\nMean:,12,,\n",
    "capitals in a category": CLEAN.replace("Faro", "FARO", 5),
    "names": FRAME.assign(who=[f"pet {n}x" for n in range(60)]).iloc[:, [4, 0, 1, 2, 3]].to_csv(index=False),
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it_gives_the_clean_tables_data(load, form):
    assert load(FORMS[form]).info.fingerprint == Data.from_arrays(FRAME).info.fingerprint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_cell(4, "length", "5.l"), "“length” in row 6 is 5.l"),
        (with_cell(4, "length", "5,1"), "“length” in row 6 is 5,1"),
        (with_cell(4, "kind", ""), "“kind” in row 6 is missing"),
        (with_cell(4, "kind", "cta"), "class “cta” has only 1 .* row 6"),
        (CLEAN.replace("cat\n", "cat,more\n", 1), "Row 2 has 5 cells"),
        (CLEAN.replace(",dog\n", "\n", 1), "Row 3 has 3 cells"),
        (CLEAN.replace("price", "length"), "Two columns are called “length”"),
        ("a;b\n" + "1,250;x\n2,500;y\n" * 9, "“a” in row 2 is 1,250, where the mark could separate decimals"),
        (CLEAN.encode("utf-16-le"), "It is not a text file"),
        (with_cell(4, "kind", "NA"), "“kind” in row 6 is missing: it is NA"),
        (with_cell(4, "kind", "?"), r"“kind” in row 6 is missing: it is \?"),
        (CLEAN + f",{FRAME.price.sum()},Faro,cat\n", "Row 62 is the sum of the rows above"),
        (CLEAN.replace(",kind", "", 1), "Row 1 has no name for the last column"),
        ("", "no rows of several cells"),
        ("a,b\n", "no rows of data"),
    ],
    ids=lambda value: None if len(value) < 70 else "",
)  # fmt: skip
def test_a_fault_is_named_with_its_row(load, text, message):
    with pytest.raises(DenserError, match=f"table.csv: .*{message}"):
        load(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_accents_survive_the_encodings_of_excel(load, encoding):
    assert "Évora" in load(CLEAN.encode(encoding)).columns[2].categories


@pytest.mark.parametrize("form", ["({:.1f})", "{:.1f}-"])
def test_negative_numbers_are_read_as_accountants_write_them(load, form):
    text = FRAME.assign(price=FRAME.price.map(form.format)).to_csv(index=False)
    meant = Data.from_arrays(FRAME.assign(price=-FRAME.price))
    assert load(text).info.fingerprint == meant.info.fingerprint


def test_bars_inside_cells_are_not_taken_for_the_separator(load):
    table = FRAME.assign(town=RNG.choice(["|a|b|", "|c|d|"], 60))
    assert load(table.to_csv(index=False)).columns[2].categories == ("|a|b|", "|c|d|")


@pytest.mark.parametrize("labels", [np.arange(60) % 3 + 1.0, FRAME.kind])
@pytest.mark.parametrize("gap", ["  ", "\t", ","])
def test_labels_in_the_first_column_of_a_headerless_file_are_a_question(tmp_path, labels, gap):
    rows = zip(labels, *RNG.normal(size=(8, 60)), strict=True)
    lines = (gap.join(c if isinstance(c, str) else f"{c:.7e}" for c in row) for row in rows)
    (tmp_path / "archive.txt").write_text("".join(f"  {line} \n" for line in lines))
    with pytest.raises(DenserError, match="target='column 1' or target='column 9'"):
        Data.load(tmp_path / "archive.txt")
    data = Data.load(tmp_path / "archive.txt", target="column 1", kind="signal")
    assert (data.shape, data.outputs, sum(data.info.sizes)) == ((8, 1), 3, 60)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (["S", "C", ""] * 20, "“last” in row 4 is missing"),
        ([f"remark {n}x" for n in range(60)], "60 different texts in 60 examples, so they are not"),
    ],
)
def test_a_refusal_says_first_that_the_target_was_guessed(load, last, message):
    text = FRAME.assign(last=last).to_csv(index=False)
    with pytest.raises(DenserError, match=f"csv: No target was named, .* “last”, .*{message}"):
        load(text)
    with pytest.raises(DenserError, match=f"csv: (“last” has )?{message}"):
        load(text, target="last")


def test_merged_categories_are_counted():
    towns = [f"town of {chr(0x100 + 2 * n)}" for n in range(120)]
    data = Data.from_arrays(pd.DataFrame({"town": towns * 9, "a": RNG.random(1080)}), RNG.random(1080))  # fmt: skip
    assert data.roles[0].detail == "120 values, 70 merged"
    assert any("the other 70 share one" in note for note in data.notes)


def test_the_target_can_be_any_column_and_decides_the_task(load):
    data = load(CLEAN, target="Price")
    assert (data.classes, data.outputs, data.shape) == ((), 1, (1 + 4 + 4,))
    assert sorted([*data.train.y, *data.validation.y, *data.test.y]) == pytest.approx(
        sorted(FRAME.price)
    )
    with pytest.raises(DenserError, match="Did you mean price"):
        load(CLEAN, target="prize")


def test_many_whole_numbers_are_measurements_and_few_are_classes_unless_told():
    x = RNG.normal(size=(300, 2))
    assert Data.from_arrays(x, 18 + np.arange(300) % 60).outputs == 1
    assert Data.from_arrays(x, np.arange(300) % 60, task="classification").outputs == 60
    assert Data.from_arrays(x, np.eye(60)[np.arange(300) % 60]).outputs == 60
    assert Data.from_arrays(x, 3 + np.arange(300) % 5, task="regression").outputs == 1


def test_the_encoding_is_fitted_on_the_training_rows_alone():
    frame = FRAME.assign(place=np.arange(60) + 0.5).iloc[:, [4, 0, 2, 3]]
    training = Data.from_arrays(frame).train.x[:, 0].astype(int)
    others = frame.index.difference(training)
    frame.loc[others, ["length", "town"]] = np.nan, "Lisboa"
    data = Data.from_arrays(frame)
    assert data.test.x[:, 1] == pytest.approx(FRAME.length[training].median())
    assert "Lisboa" not in data.columns[2].categories and (data.test.x[:, 2] == 1).all()
    assert "“length” has 24 missing cells, filled with the column's median." in data.notes


def test_data_that_has_moved_or_changed_says_so(load, tmp_path):
    info = load(CLEAN, target="town").info
    assert Data.reload(info).info == info
    load(with_cell(0, "length", 99))
    with pytest.raises(DenserError, match="has changed"):
        Data.reload(info)
    (tmp_path / "table.csv").unlink()
    with pytest.raises(DenserError, match="has moved"):
        Data.reload(info)
