"""Pictures of the running application.

python -m docs.pictures                    the README's screenshot and recording
python -m docs.pictures FOLDER [NAME…]     contact sheets of every lesson page and view
"""

import asyncio
import os
import sys
import tempfile
from functools import cache
from itertools import product
from math import ceil
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from tests.driving import opened
from tuiapp.lessons.catalogue import LESSONS
from tuiapp.lessons.guide import pages_of
from tuiapp.views.catalogue import view_class

HERE = Path(__file__).parent
DATA = HERE.parent / "tuiapp/lessons/data"
#: The keys before each frame, and its milliseconds.
RECORDING = [
    ("r", 2000),
    *[("n", 700)] * 5,
    ("e", 2000),
    (["r", "v", *"worked", "enter"], 3000),
    *[("n", 1500)] * 4,
    (["v", *"downhill", "enter"], 1500),
    *[("n", 600)] * 3,
    (["escape", "e", "m", "!"], 3500),
]
#: A terminal's size, and how many pictures go across and down a sheet.
SHEETS = [((80, 24), 2, 3), ((120, 40), 2, 2)]
#: The arguments, the first keys and the views to visit. Together they have every view.
TOURS = {
    "line": (
        [DATA / "huber_train.csv"],
        "Prnn",
        [
            "fit",
            "step",
            "downhill",
            "residuals",
            "leverage",
            "loss",
            "convergence",
            "summary",
            "partial",
            "losses",
            "pins",
        ],
    ),
    "sweeps": (
        [DATA / "huber_train.csv", "--lam", 0.1],
        "M",
        ["delta", "lam", "degree", "variance", "breakdown"],
    ),
    "lasso": (
        [DATA / "ames_train.csv", "-y", "price", "--degree", 1, "--penalty", "lasso", "--lam", 8000],
        "rn",
        ["fit", "step", "downhill"],
    ),
    "curve": ([DATA / "doses.csv", "--model", "4pl"], "rn", ["fit", "step", "downhill", "candidates"]),
    "run": ([HERE / "elisa.txt", "-y", "OD450", "-x", "conc", "--model", "4pl"], "", ["fit", "readback"]),
    "plates": ([HERE / "plate.csv", "--by", "plate", "--weights", "1/x"], "", ["groups", "readback"]),
}
WIDTH, HEIGHT, MARGIN = 10, 20, 10
DARK = {
    None: (216, 222, 233),
    "back": (22, 25, 33),
    1: (255, 107, 107),
    2: (126, 211, 133),
    5: (217, 145, 240),
    6: (94, 204, 226),
}
#: Which of left, right, up and down each box character reaches.
ARMS = {
    "─": "lr",
    "│": "ud",
    "╭": "rd",
    "╮": "ld",
    "╰": "ru",
    "└": "ru",
    "╯": "lu",
    "├": "udr",
    "┤": "udl",
    "┬": "lrd",
    "┌": "rd",
    "┐": "ld",
    "┘": "lu",
}
BRAILLE = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


@cache
def font(bold):
    return ImageFont.truetype(
        Path(
            matplotlib.get_data_path(),
            "fonts/ttf",
            "DejaVuSansMono-Bold.ttf" if bold else "DejaVuSansMono.ttf",
        ),
        16,
    )


def glyph(draw, x, y, character, colour, bold):
    """Box and braille characters are drawn, as terminals draw them, so that they meet exactly."""
    middle = (x + WIDTH // 2, y + HEIGHT // 2)
    ends = {
        "l": (x, middle[1]),
        "r": (x + WIDTH, middle[1]),
        "u": (middle[0], y),
        "d": (middle[0], y + HEIGHT),
    }
    if character in ARMS:
        for arm in ARMS[character]:
            draw.line([middle, ends[arm]], colour)
    elif 0 <= (dots := ord(character) - 0x2800) < 256:
        for bit, (across, down) in enumerate(BRAILLE):
            if dots >> bit & 1:
                draw.rectangle(
                    [x + 1 + 5 * across, y + 1 + 5 * down, x + 3 + 5 * across, y + 3 + 5 * down], colour
                )
    else:
        draw.text((x, y), character, colour, font(bold))


def picture(user, palette=DARK):
    columns, rows = user.app.size
    image = Image.new("RGB", (columns * WIDTH + 2 * MARGIN, rows * HEIGHT + 2 * MARGIN), palette["back"])
    draw = ImageDraw.Draw(image)
    for row, segments in enumerate(user.rows):
        x, y = MARGIN, MARGIN + row * HEIGHT
        for text, style, _ in segments:
            colour, back = palette[style.color.number if style and style.color else None], palette["back"]
            if style and style.dim:
                colour = tuple((3 * a + 2 * b) // 5 for a, b in zip(colour, back, strict=True))
            if style and style.reverse:
                draw.rectangle([x, y, x + WIDTH * cell_len(text) - 1, y + HEIGHT - 1], colour)
                colour = back
            for character in text:
                glyph(draw, x, y, character, colour, bool(style and style.bold))
                x += WIDTH * cell_len(character)
    return image


def shades(palette=DARK):
    """One palette for every frame, so that rare colours survive and frames differ only where they change."""
    back = palette["back"]
    mixed = [
        (level * a + (5 - level) * b) // 5
        for colour in palette.values()
        for level in range(6)
        for a, b in zip(colour, back, strict=True)
    ]
    image = Image.new("P", (1, 1))
    image.putpalette(mixed)
    return image


async def readme():
    async with opened(DATA / "huber_train.csv", "--delta", 1, size=(120, 40)) as user:
        await user.press("r", "n", "n", "n", "!")
        picture(user).save(HERE / "screenshot.png", optimize=True)
    async with opened(DATA / "huber_train.csv", size=(120, 40)) as user:
        frames, durations = [], []
        for keys, duration in RECORDING:
            await user.press(*keys)
            frames.append(picture(user).quantize(palette=shades(), dither=Image.Dither.NONE))
            durations.append(duration)
        frames[0].save(
            HERE / "recording.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0
        )


async def lesson_pages(name, **look):
    async with opened(lesson=name, **look) as user:
        for _ in pages_of(name):
            yield picture(user)
            await user.press(".")


async def view_pages(name, **look):
    arguments, keys, views = TOURS[name]
    async with opened(*arguments, **look) as user:
        await user.press(*keys)
        for view in views:
            await user.choose("v", view_class(view).title)
            for _ in range(user.dashboard.view.pages()):
                yield picture(user)
                await user.press("t")


async def sheets(folder, names):
    """Every page of these lessons and tours, or of all, a few to a sheet, at each size and in each look."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (size, across, down), ascii in product(names or [*LESSONS, *TOURS], SHEETS, (False, True)):
        pages = lesson_pages if name in LESSONS else view_pages
        pictures = [each async for each in pages(name, size=size, ascii=ascii)]
        width, height = pictures[0].size
        for number, first in enumerate(range(0, len(pictures), across * down), 1):
            some = pictures[first : first + across * down]
            sheet = Image.new("RGB", (across * (width + 4), ceil(len(some) / across) * (height + 4)), "grey")
            for place, each in enumerate(some):
                sheet.paste(each, (place % across * (width + 4), place // across * (height + 4)))
            sheet.save(folder / f"{name}-{size[0]}-{'ascii' if ascii else 'colour'}-{number}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
        asyncio.run(sheets(Path(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else readme())
