"""The fast road and the line-by-line road give the same table, on ordinary and on damaged input."""

import random

import pytest

from engine.errors import InputError
from tuiapp.tables import reading
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Choice

ODD = [
    "NA",
    "",
    "OVRFLW",
    "inf",
    "nan",
    "1e999",
    " 3 ",
    "+4",
    "(5)",
    "−6",
    "7%",
    "1e",
    "1_0",
    ".5",
    "1.5x",
    "1d2",
]
NOISE = [*ODD, *',;\t\n\n\r" #-.:\0é', "1,234", "1.234", "01/02/2024", "Total", "```", "sep=", "12:30"]


def sample(separator=",", mark=".", rows=40, odd=ODD):
    lines = ["A title", separator.join(["id", "when", "x", "y"])]
    for i in range(rows):
        y = odd[i // 2 % len(odd)] if i % 3 == 2 and odd else f"{i * 1.25}"
        cells = [f"s{i % 7}", f"2024-01-{i % 28 + 1:02}T10:{i % 60:02}:30", f"{i + 1.125}", y]
        lines.append(separator.join(cells).replace(".", mark))
    return "\n".join(lines) + "\n"


def summary(table):
    columns = [
        (c.name, c.kind, c.unit, str(c.values.tolist()), str(c.ambiguity), c.blank.tolist(), c.levels[0])
        for c in table.columns
    ]
    rows = range(len(table.lines))
    labels = [table.label(row) for row in rows], table.search("S1").tolist()
    return columns, labels, table.lines.tolist(), table.notes, table.faults


CASES = {
    "odd cells": sample(),
    "decimal commas": sample(";", ","),
    "tabs and crlf": sample("\t").replace("\n", "\r\n"),
    "spaces": sample(" ", odd=[]),
    "blank rows and comments": sample().replace("\ns3", "\n\n,,,\n# pause\ns3") + "Total,,1,2\nThe end\n\n",
    "odd dates": sample().replace("2024-01-05T10:04:30", "5 Jan 2024").replace("2024-01-09", "24-01-09"),
    "cut short": sample()[:-12],
    "quotes": sample().replace("s2", '"s,2"'),
    "utf-16": sample().replace("s2", "é").encode("utf-16"),
    "open decimal mark": "x;y\n" + "1;2\n" * 450 + "1.234;3\n",
    "late decimal comma": "x;y\n" + "1;2\n" * 450 + "1.234;3\n1,5;4\n",
    "late decimal point": "x;y\n" + "1;2\n" * 450 + "1.234;3\n1.5;4\n",
    "late thousands": "x;y\n" + "1,5;2\n" * 450 + "1.234;3\n1.234,5;4\n",
}


@pytest.mark.parametrize("name", CASES)
def test_both_roads_agree(read, monkeypatch, name):
    expected = summary(read(CASES[name]))
    monkeypatch.setattr(reading, "BULK_BYTES", 0)
    monkeypatch.setattr(reading, "_line_by_line", None)
    assert summary(read(CASES[name])) == expected


@pytest.mark.parametrize("row", ["s,2024-01-01,1,234.5,2\n", '"a\nb",2024-01-01,1,2\n', "s,,1,2\rs,,3,4\n"])
def test_irregular_rows_leave_the_fast_road(read, monkeypatch, row):
    text = sample(rows=450, odd=[]) + row + "s,2024-01-01,1,2\n"
    expected = summary(read(text))
    monkeypatch.setattr(reading, "BULK_BYTES", 0)
    assert summary(read(text)) == expected


def damaged(rng):
    text = sample(rng.choice(",;\t "), rng.choice(".,"), rows=rng.choice([1, 3, 12]))
    for _ in range(rng.randrange(8)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(NOISE) + text[at + rng.choice([0, 0, 1, 5, 40]) :]
    return text.encode(rng.choice(["utf-8"] * 6 + ["utf-16", "cp1252"]), "replace")


@pytest.mark.parametrize("threshold", [0, reading.BULK_BYTES])
def test_any_input_gives_a_result_or_a_refusal(read, monkeypatch, threshold):
    monkeypatch.setattr(reading, "BULK_BYTES", threshold)
    rng = random.Random(threshold)
    for _ in range(200):
        try:
            table = read(damaged(rng))
            summary(table)
            data = select(table, rng.choice([Choice(), Choice("y", ("id", "when")), Choice(by="id")]))
        except InputError as error:
            assert str(error).isprintable()
        else:
            assert len(data.y) + len(list(data.dropped)) == len(table.lines)
            assert 0 in data.find(data.fingerprint(0))
