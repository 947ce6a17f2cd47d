"""Make the README's screenshot and recording from the running application: python -m docs.pictures"""

import asyncio
import os
import tempfile
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from tests.driving import opened

HERE = Path(__file__).parent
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
}
BRAILLE = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


@cache
def font(bold):
    return ImageFont.truetype(
        Path(matplotlib.get_data_path(), "fonts/ttf", f"DejaVuSansMono{'-Bold' * bold}.ttf"), 16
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


async def main():
    data = HERE.parent / "tuiapp/lessons/data/huber_train.csv"
    async with opened(data, "--delta", 1, size=(120, 34)) as user:
        await user.press("r", "n", "n", "n")
        picture(user).save(HERE / "screenshot.png", optimize=True)
    async with opened(data, "--delta", 0.3, size=(100, 28)) as user:
        script = [
            ("r", 1500),
            *[("n", 600)] * 6,
            ("e", 2500),
            ("+", 700),
            ("+", 700),
            ("+", 1200),
            ("m", 2500),
            ("!", 2500),
            ("s", 1500),
            ("down", 700),
            ("down", 2500),
        ]
        frames = []
        for key, _ in script:
            await user.press(key)
            frames.append(picture(user).quantize(48))
        frames[0].save(
            HERE / "recording.gif",
            save_all=True,
            append_images=frames[1:],
            duration=[ms for _, ms in script],
            loop=0,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
        asyncio.run(main())
