import numpy as np
import pytest

from engine import InputError

T = np.arange(1, 13)
READINGS = 0.21 + 0.4 * T + np.sin(T) / 100
COUNTS = np.round(READINGS).astype(int)


def file(header, *columns):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def commas(values, form=".2f"):
    return [format(value, form).replace(".", ",") for value in values]


@pytest.mark.parametrize(
    "text",
    [
        file("t,y,", T, commas(READINGS)),
        file("t,y,note", T, commas(READINGS)),
        file("t,y,operator", T, commas(READINGS)),
        file("t,y,", T, commas(READINGS, ".1f")),
        file("t,y,", T, commas(READINGS.round(1), "g")),
        file("t,y,", T, commas(READINGS - 2.5)),
        file("t,y,", T, commas(READINGS / 20, ".3f")),
        file("t,y,", T, commas(READINGS + 9 * np.sin(7 * T).round())),
        file("t,y,,", commas(T / 2, ".1f"), commas(READINGS)),
        file("t,y,n,note", T, commas(READINGS), COUNTS),
        file("t,y,operator", range(3000), commas(np.arange(3000) / 700 + np.sin(np.arange(3000)) / 50)),
    ],
    ids=range(11),
)
def test_numbers_split_at_their_decimal_commas_are_refused(pick, text):
    with pytest.raises(InputError, match=r"line 2: .* one number with a decimal comma") as caught:
        pick(text, "y", "t")
    assert caught.value.kind == "split-numbers"
    assert (pick(text, "y", "t", options={"decimal": "point"}).y % 1 == 0).all()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("id", [f"{i:03}" for i in T]),
        ("id", [f"{i * 3571 % 10_000 // 3:04}" for i in T]),
        ("id", [f"{i * 37 % 100:02}" for i in T]),
        ("", [f"{i:02}" for i in T]),
        ("", [f"{i % 3 + 1:02}" for i in T]),
        ("", ["007"] * len(T)),
        ("note", T * 7 % 5),
        ("n", T * 37 % 100),
    ],
)
def test_whole_numbers_beside_identifiers_are_read(pick, name, cells):
    assert pick(file(f"t,y,{name}", T, COUNTS, cells), "y", "t").y.tolist() == COUNTS.tolist()


def test_parts_that_are_named_and_columns_before_the_split_are_read(pick):
    assert len(pick(file("y,s,ms", COUNTS, commas(READINGS, ".3f")), "y", "s").y) == len(T)
    assert len(pick(file("t,y,od,", T, COUNTS, commas(READINGS)), "y", "t").y) == len(T)
