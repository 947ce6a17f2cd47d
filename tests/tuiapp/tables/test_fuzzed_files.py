"""Random exports whose tables are known, and the same after random damage."""

import random

import pytest

from engine.errors import InputError
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Ambiguous, Choice

SETTINGS = [
    ["Software Version", "3.11.19"],
    ["Operator", "Ann"],
    ["Date", "2/18/2006"],
    ["Time:", "5:27:40 AM"],
    ["Serial Number:", "88213"],
    ["Wavelength", "450", "nm"],
    ["Gain", "3", "3"],
    ["Reader Type:", "n/a"],
    ["Procedure Details"],
    ["Comment", ""],
    ["Temperature", "37.5"],
    [],
]
TITLES = [
    ["Read {}:600"],
    ["[Section {}]"],
    ["Plate", "{}"],
    ["Group:", "Standards {}", "1"],
    ["4{}0"],
    ["# run {}"],
]
FOOTERS = [
    [["~End"]],
    [[], ["Slope", "0.5"], ["R2", "0.99"]],
    [["Exported by Ann"]],
    [[], ["End Time:", "5:30 AM"]],
    [],
    [],
]
NOISE = [
    *',;\t\n\n\r" #-.:\0éA1',
    "NA",
    "OVRFLW",
    "1e999",
    "1,234",
    "1.234",
    "01/02/2024",
    "Total",
    "```",
    "sep=",
    "12:30",
    "\n\n",
    "0s",
]


def table(rng):
    """Its rows, and its readings."""
    labelled, count = rng.random() < 0.5, rng.choice([3, 5, 8, 30])
    ys = [round(rng.uniform(0.1, 9), 2) for _ in range(count)]
    xs = rng.choice(
        [[str(i + 1) for i in range(count)], [f"{i}:30:00" for i in range(count)], [str(y + 1) for y in ys]]
    )
    rows = [["x", "y"], *rng.choice([[], [], [["min", "mAU"]], [["", "0s"]]])]
    labels = ["Sample", *[""] * (len(rows) - 1), *(f"S{i}" for i in range(count))]
    rows += [[x, str(y)] for x, y in zip(xs, ys, strict=True)]
    return [[label, *row] for label, row in zip(labels, rows, strict=True)] if labelled else rows, ys


def plate(rng):
    ys = [round(rng.uniform(0.1, 9), 2) for _ in range(96)]
    rows = []
    for name, values in (("x", [i % 8 for i in range(96)]), ("y", ys)):
        rows += [[], [name], ["", *map(str, range(1, 13))]]
        rows += [[letter, *map(str, values[12 * i : 12 * i + 12])] for i, letter in enumerate("ABCDEFGH")]
    return rows, ys


def export(rng):
    """A file's text, and the readings of each of its tables."""
    separator, title = rng.choice([",", ";", "\t", "   "]), rng.choice(TITLES)
    rows, readings = rng.sample(SETTINGS, rng.randrange(len(SETTINGS))), []
    has_plate = rng.random() < 0.3
    for number in range(rng.choice([1, 1, 2, 3])):
        body, ys = plate(rng) if has_plate and number == 0 else table(rng)
        rows += [*rng.choice([[[]], [[]], []]), [cell.format(number + 1) for cell in title]]
        rows += rng.choice([[], [], [[]]]) + body + rng.choice(FOOTERS)
        readings.append(ys)
    width = max(map(len, rows))
    if separator == "   ":
        lines = ["".join(f"{cell:19}" for cell in row).rstrip() for row in rows]
    else:
        padded = rng.random() < 0.4
        lines = [separator.join(row + [""] * (width - len(row)) if padded else row) for row in rows]
    text = "\n".join(lines) + "\n"
    return text.replace(".", ",") if separator == ";" else text, readings


@pytest.mark.parametrize("seed", range(4))
def test_every_table_is_found_and_none_is_taken_for_another(read, pick, seed):
    rng = random.Random(seed)
    for _ in range(40):
        text, readings = export(rng)
        for number, ys in enumerate(readings, 1):
            data = pick(text, options={"table": str(number)})
            assert (data.y.tolist(), data.y_name, len(data.table.listings)) == (ys, "y", len(readings)), text
            assert not data.unknowns, text
        if len(readings) > 1:
            with pytest.raises(Ambiguous):
                read(text)


def damaged(rng):
    text = export(rng)[0]
    for _ in range(rng.randrange(8)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(NOISE) + text[at + rng.choice([0, 0, 1, 5, 40, 400]) :]
    return text.encode(rng.choice(["utf-8"] * 6 + ["utf-16", "cp1252"]), "replace")


CHOICES = [
    Choice(),
    Choice("y", ("Sample", "x")),
    Choice(by="Sample"),
    Choice("log(y)", ("1/x",), "1/x"),
    Choice("y", ("x",), more_y=("sqrt(y)",)),
]
OPTIONS = [
    {},
    {"table": "1"},
    {"table": "1"},
    {"table": "2"},
    {"header_line": 0},
    {"header_line": 1},
    {"header_line": 7},
]


@pytest.mark.parametrize("seed", range(4))
def test_any_input_gives_a_result_or_a_refusal(read, seed):
    rng, results = random.Random(seed), 0
    for _ in range(80):
        choice = rng.choice(CHOICES)
        try:
            table = read(damaged(rng), choice, **rng.choice(OPTIONS))
            data = select(table, choice)
        except InputError as error:
            assert str(error).isprintable() and error.kind != "input"
        else:
            results += 1
            assert len(data.y) + len(list(data.dropped)) == len(table.lines) * (1 + len(choice.more_y))
            assert 0 in table.find_rows(table.fingerprint(0)) and 0 in data.at(data.lines[0], data.part(0))
            assert all(row.sample for row in (*data.unknowns, *data.blanks, *data.unread))
            assert all(note.isprintable() and note.kind for note in data.notes)
    assert results > 10
