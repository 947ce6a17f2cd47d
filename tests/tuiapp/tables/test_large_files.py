"""A file gives the same table however it is cut into pieces, and no kind of file is read cell by cell."""

import io
import math
import os
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

from engine.errors import InputError
from tuiapp.tables import limits
from tuiapp.tables.cells import parsing
from tuiapp.tables.cells.texts import Texts
from tuiapp.tables.formats import splitting
from tuiapp.tables.reading import read_table
from tuiapp.tables.structure import sheet

ODD = ["NA", "", "OVRFLW", "inf", "nan", "1e999", " 3 ", "+4", "(5)", "−6", "7%", "1e", "1_0", ".5", "１２"]


def sample(separator=",", mark=".", rows=40, odd=ODD):
    lines = ["A title", separator.join(["id", "when", "x", "y"])]
    for i in range(rows):
        y = odd[i // 3 % len(odd)] if i % 3 == 2 and odd else f"{i * 1.25}"
        cells = [f"s{i % 7}", f"2024-01-{i % 28 + 1:02}T10:{i % 60:02}:30", f"{i + 1.125}", y]
        lines.append(separator.join(cells).replace(".", mark))
    return "\n".join(lines) + "\n"


def summary(table):
    columns = [
        (c.name, c.kind, c.unit, str(c.values.tolist()), str(c.ambiguity), c.blank.tolist(), c.levels[0])
        for c in table.columns
    ]
    labels = [table.label(row) for row in range(len(table.lines))], table.search("S1").tolist()
    return columns, labels, table.lines.tolist(), table.notes, table.faults


CASES = {
    "odd cells": sample(),
    "decimal commas": sample(";", ","),
    "tabs and crlf": sample("\t").replace("\n", "\r\n"),
    "spaces": sample(" ", odd=[]),
    "padded": sample("    ", odd=[]),
    "blank rows and comments": sample().replace("\ns3", "\n\n,,,\n# pause\ns3") + "Total,,1,2\nThe end\n\n",
    "odd dates": sample().replace("2024-01-05T10:04:30", "5 Jan 2024").replace("2024-01-09", "24-01-09"),
    "cut short": sample()[:-12],
    "quotes": sample().replace("s2", '"s,2"'),
    "inches": sample().replace("s2", '5" pipe'),
    "quoted line ends": sample().replace("s2", '"s\n\n2"'),
    "ragged": sample().replace("\ns4", ",1\ns4"),
    "ever more cells": sample().replace("A title", "A title" * 100),
    "late thousands": "x;y\n" + "1,5;2\n" * 450 + "1.234;3\n1.234,5;4\n",
}


@pytest.mark.parametrize("name", CASES)
def test_small_pieces_give_the_same_table(read, monkeypatch, name):
    expected = summary(read(CASES[name]))
    monkeypatch.setattr(splitting, "_BLOCK", 50)
    monkeypatch.setattr(parsing, "_CHUNK", 37)
    monkeypatch.setattr(sheet, "_CHUNK", 11)
    assert summary(read(CASES[name])) == expected


def test_a_late_cell_settles_the_decimal_mark(read):
    start = "x;y\n" + "1;2\n" * 450 + "1.234;3\n"
    assert read(start).columns[0].ambiguity
    assert [read(start + end).columns[0].values[450] for end in ("1,5;4\n", "1.5;4\n")] == [1234, 1.234]


@pytest.mark.parametrize("form", ["{!r}", "{:.18e}", "{:.6e}", "{:.15g}", "{:.17g}", "{:.25f}", "{:.4f}"])
def test_every_number_is_the_nearest_float(read, form):
    rng = np.random.default_rng(0)
    powers = np.r_[rng.integers(-8, 9, 30_000), rng.integers(-320, 300, 1000)]
    texts = [form.format(value) for value in (rng.normal(size=len(powers)) * 10.0**powers).tolist()]
    texts += ["9007199254740993", "9007199254740992.999", "0.1000000000000000055511151231257827", "-0.0"]
    table = read("x,y\n" + "".join(f"{text},1\n" for text in texts))
    assert table.columns[0].values.tolist() == list(map(float, texts))


def test_rare_shapes_among_free_text_are_still_read(read, monkeypatch):
    monkeypatch.setattr(parsing, "_SHAPES", 2)
    monkeypatch.setattr(parsing, "_BATCH", 50)
    rng = random.Random(1)
    numbers = [f"{rng.random() * 10 ** (i % 15):.{i // 15 % 13}f}" for i in range(600)]
    names = ["".join(rng.choices("ghkqz", k=3)) for _ in numbers]
    table = read("name,x\n" + "".join(f"{a},{b}\n" for a, b in zip(names, numbers, strict=True)))
    assert table.columns[1].values.tolist() == list(map(float, numbers))


def clock(i):
    return f"{(i // 3600 + 11) % 12 + 1}:{i // 60 % 60:02}:{i % 60:02} {'AP'[i // 43200]}M"


ROWS = {
    "one ragged row": lambda i: f"{i}.5,{i}.25" + (",7" if i == 5000 else ""),
    "aligned": lambda i: f"{i:10}.5{i:10}.25",
    "half days": lambda i: f"{clock(i)},{i}.25",
    "dates": lambda i: f"1/{13 + i % 9}/2024 {clock(i)},{i}.25",
    "units": lambda i: f"{i}.5 mg/L,{i}.25%",
    "gaps": lambda i: f"{i}.5,{i}.25" if i % 10 != 9 else "NA,NA",
    "double spacing": lambda i: f"{i}.5,{i}.25\n",
    "pages": lambda i: f"{i}.5,{i}.25" + (f"\n\nPage {i}\nx,y" if i % 50 == 48 else ""),
}


@pytest.mark.parametrize("name", ROWS)
def test_no_kind_of_file_is_read_cell_by_cell(read, monkeypatch, name):
    count, looks = 20_000, []
    written = Texts.written
    monkeypatch.setattr(Texts, "written", lambda self, cell: looks.append(cell) or written(self, cell))
    header = "x y\n" if name == "aligned" else "x,y\n"
    table = read(header + "".join(ROWS[name](i) + "\n" for i in range(count)))
    assert (len(table.lines), table.columns[1].values[-2]) == (count, count - 2 + 0.25)
    assert not math.isnan(table.columns[0].values[-2])
    assert len(looks) < count / 20


def test_a_long_line_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 10_000)
    content = b"x,y\n1,2\n" + b"7" * 2**22
    (tmp_path / "long.csv").write_bytes(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for path, data in ((str(tmp_path / "long.csv"), None), ("-", None), ("given", content)):
        with pytest.raises(InputError, match="a line is longer than the limit") as caught:
            read_table(path, data=data)
        assert caught.value.kind == "limit"
    assert sys.stdin.buffer.tell() < 50_000


def test_lack_of_memory_is_a_refusal(read, monkeypatch):
    def exhausted(texts):
        raise MemoryError

    monkeypatch.setattr(splitting, "Parsed", exhausted)
    with pytest.raises(InputError, match="not enough memory"):
        read(sample())


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="qemu-x86_64 is not installed")
def test_a_large_file_is_read_without_avx2():
    script = "from tuiapp.tables.reading import read_table; print(read_table('-').columns[1].values.sum())"
    command = ["qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-c", script]
    # A kernel that is forced on OpenBLAS may be one that the emulated processor lacks.
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    text = "x,y\n" + "1.25,2.5\n" * 100_000
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True, env=environment)
    assert float(done.stdout) == 250_000
