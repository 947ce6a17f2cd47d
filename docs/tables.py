"""Fill in the manual's tables of keys and losses from the code: python -m docs.tables"""

import re
from pathlib import Path

from engine.losses import LOSSES
from tuiapp.commands.table import GROUPS

HERE = Path(__file__).parent


def table(headings, rows):
    return (
        "\n".join(
            "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
            for row in [headings, ["---"] * len(headings), *rows]
        )
        + "\n"
    )


def keys():
    return "\n".join(
        f"### {name}\n\n"
        + table(["key", "does"], [[f"`{command.label}`", command.title] for command in group])
        for name, group in GROUPS.items()
    )


def losses():
    rows = [
        [f"`{name}`", loss.formula, f"{loss.tuning}·s" if loss.tuning else "", loss.summary]
        for name, loss in LOSSES.items()
    ]
    return table(["loss", "ρ", "automatic δ", "in words"], rows)


def filled(text):
    """The page with what stands between `<!-- name -->` and `<!-- end -->` made anew."""
    makers = {"keys": keys, "losses": losses}
    return re.sub(
        r"(?s)(<!-- (keys|losses) -->\n).*?(<!-- end -->)", lambda m: m[1] + makers[m[2]]() + m[3], text
    )


if __name__ == "__main__":
    for page in HERE.glob("*.md"):
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
