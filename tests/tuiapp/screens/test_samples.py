"""A run's samples in the dashboard: excluding their readings, and finding them."""

import pytest

from tests.driving import awaited, opened


@pytest.fixture
def flags(tmp_path, monkeypatch):
    """In B1, standards on rows 1 to 8, a QC on 9, and samples on 10 to 14. B2 has only a sample."""
    monkeypatch.chdir(tmp_path)
    rows = [f"B1,S{x},Standard,{x},{10 * x + 0.1 * (x * 7 % 5 - 2)}" for x in range(1, 9)]
    samples = ("river", 50), ("tap", 0.1), ("river", 70), ("tap", 0.2), ("well", 33)
    rows += ["B1,mid,QC,4,40", *(f"B1,{name},Unknown,,{area}" for name, area in samples)]
    lines = ["batch,name,type,conc,area", *rows, "B2,lake,Unknown,,40"]
    (tmp_path / "run.csv").write_text("\n".join(lines) + "\n")
    return "run.csv", "-y", "area", "-x", "conc", "--by", "batch", "--group", "B1"


def chosen(user):
    return [line for line in user.text.splitlines() if line.startswith("▸")][-1]


def excluded(user):
    return [each.mark.line for each in user.session.workspace.changes.exclusions]


@awaited
async def test_x_asks_which_reading_and_the_sample_keeps_its_row(flags):
    async with opened(*flags) as user:
        await user.press("b", "t")
        assert "replicates disagree" in chosen(user)
        assert "Row 12, line 13: area 70" in await user.press("x") and not excluded(user)
        await user.press("down", "enter")
        assert excluded(user) == [13] and "1 reading excluded" in chosen(user)
        await user.press("x", "up", "enter")
        assert chosen(user).startswith("▸river") and "2 readings excluded" in chosen(user)
        await user.press("x", "enter", "x", "enter")
        assert not excluded(user)
        await user.press("down", "x", "enter")
        assert "tap: 1 reading excluded, not detected." in user.words
        await user.press("u", "down", "x")
        assert chosen(user).startswith("▸well") and excluded(user) == [15]
        await user.press("x")
        assert not excluded(user)


@awaited
async def test_a_reason_and_a_role_also_go_to_one_reading(flags):
    async with opened(*flags) as user:
        await user.press("b", "t", "X", "down", "enter", *"air", "enter")
        (exclusion,) = user.session.workspace.changes.exclusions
        assert (exclusion.mark.line, exclusion.reason) == (13, "air")
        assert "Restore it" in await user.press("enter", "enter")


@awaited
async def test_x_on_a_typed_reading_leaves_the_plots_point_alone(flags):
    async with opened(*flags) as user:
        await user.choose("/", "S3")
        await user.choose("B", "45")
        await user.press("t", "down", "down", "down", "x")
        assert not excluded(user) and "not in the file" in user.words


@awaited
async def test_find_goes_to_samples_and_qcs_or_says_where_they_are(flags):
    async with opened(*flags) as user:
        for text, name in ("tap", "tap"), ("mid", "B1 mid"), ("12", "river"):
            await user.choose("/", text)
            assert chosen(user).startswith(f"▸{name}")
        await user.choose("/", "S3")
        assert user.session.cursor == 2
        await user.choose("/", "Unknown")
        for name in "tap", "well", "river":
            await user.choose("/", "")
            assert chosen(user).startswith(f"▸{name}")
        await user.choose("/", "lake")
        assert "Row 15 is in batch B2" in user.words


@awaited
async def test_an_export_of_all_groups_names_one_without_a_fit(flags):
    async with opened(*flags) as user:
        await user.press("g")
        await user.choose("w", "samples")
        await user.press("enter", "enter")
        assert "Wrote run-samples.csv. Group B2 has no results" in user.words
