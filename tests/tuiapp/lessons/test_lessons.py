import re

import pytest

from tests.driving import awaited, opened
from tuiapp.drawing.text import Pen
from tuiapp.lessons.catalogue import LESSONS
from tuiapp.lessons.guide import pages_of

#: For each page, what its text says, and what its own screen must show for that to be true.
CLAIMS = {
    "huber": [
        ("y = 2x − 1", "y = 2.000 x - 1.000"),
        ("r = 14 − 7 = 7 and weight 1/7", r"4 4 14 7\.000 0\.143 1\.000"),
        ("slope, 1.614, at which the pulls up and down balance", r"= 1\.614 .*↓ 1\.433 ■+=■+ 1\.433"),
        ("slope of 4.168.* settles at 2.229", "iter 0 of 19 · y = 4.168 x"),
        ("10 lie beyond", r"\+δ┤.*−δ┤.*Beyond δ: 10 of 40"),
        ("from least squares, at 0", r"\[0\].*◆"),
        ("down-weights 23 good points.* 79%, from 95%.* 64%", "Beyond δ: 23 of 40"),
        ("from 5.89 to 0.0674", r"2\.185 1\.059 28 0\.0674.*2\.580 1\.340 6 0\.4215"),
        ("the 6 far points.*slope 2.071.*2.369", "A huber.*y = 2.071 x.*Beyond δ: 6 of 40"),
    ],
    "scale": [
        ("δ = 3.14 and a slope of 3.670", "δ 3.14 .*y = 3.670 x"),
        ("no better, δ = 3.121", r"1\.345·2\.321 = 3\.121"),
        ("ends at 0.5856 and the slope at 2.369", r"= 0\.5856.*y = 2\.369 x"),
        ("38 of 40", "Beyond δ: 38 of 40"),
        ("δ = 586 and a slope of 2369", "auto 586.*= 2369 x"),
    ],
    "breakdown": [
        ("5.538 with these 10", "y = 5.538 x"),
        ("2.229; lifted by 40, 2.229", "least squares.*y = 2.229 x"),
        ("slope -0.598", "y = -0.5981 x"),
        ("slope -0.602", "y = -0.6022 x"),
        ("Slope 2.071, with 6", "y = 2.071 x.*Beyond δ: 6 of"),
        ("high-breakdown start stay low", "(huber.*|l1.*|l2.*){3}(hampel.*|mm.*|tukey.*){3}"),
    ],
    "efficiency": [("Huber has 95%", "▸huber"), ("l1 has 6[345]%", "▸l1"), (r"least squares \(A\)", "A l2")],
    "noise": [
        ("11 good points lose weight", "Residuals, δ.*Beyond δ: 11 of 30"),
        (r"1.957 to 1.969, which misses.* gives \1 to \2", r"conc 1\.96\S+ \S+ \S+ \S+ (1\.8\d+) (2\.0\d+)"),
        ("Weights auto", "Weighted residuals.*weights auto"),
    ],
    "curves": [
        ("4pl is the usual", "▸ ?4pl .*the simplest"),
        ("EC50 of 15.22", "15.22"),
        ("never reach the top", "do not determine"),
    ],
    "overfit": [
        ("Degree 2", r"y = \S+ x\^2 "),
        ("Degree 9", r"y = \S+ x\^9 "),
        ("degree 2", "2 min 1se"),
        ("bias².*variance.*noise", "(bias².*|variance.*|noise.*){3}"),
        ("λ = 0.0285", "cv 0.0285"),
    ],
    "houses": [
        ("10 features", "10 predictors"),
        ("28 terms", r"living_area\^2"),
        ("λ, 0.0911", "0.0911 min"),
        ("keeps 11 of 28", r"min \S+ \S+ \S+ \S+ 11 "),
        ("paths", "Coefficients.*(living_area.*|basement_area.*|year_built.*){3}Sweep"),
        ("the diamond", "equal penalty"),
        ("rejects 93", "Beyond δ: 93 of 2,930"),
    ],
    "classify": [
        ("0-1 loss", "(0-1.*|hinge.*|logistic.*){3}"),
        ("press n", "iter 0 of"),
        ("A is the logistic one", "A logistic"),
    ],
}


@pytest.mark.parametrize("name", LESSONS)
@awaited
async def test_every_page_says_what_its_screen_shows(name):
    pages = pages_of(name)
    async with opened(lesson=name) as user:
        for place, (page, (said, shown)) in enumerate(zip(pages, CLAIMS[name], strict=True), 1):
            screen, text, footer = user.words.partition(page.say())
            assert f"Lesson {name}, {place} of {len(pages)}" in footer
            assert re.search(f"{shown}.*\n.*{said}", f"{screen}\n{text}"), user.text
            assert len(Pen().wrap([(text, "")], 78)) <= 3 and "?" not in Pen(True).spell(
                text.replace("?", "")
            )
            await user.press(".")
        assert "last page" in user.words
        assert f"{len(pages) - 1} of {len(pages)}" in await user.press(",")


@pytest.mark.parametrize(
    ("word", "meaning"),
    [
        ("IRLS", "iteratively reweighted least squares"),
        ("δ", "the largest that counts"),
        ("fficiency", "precision"),
    ],
)
def test_the_first_lesson_explains_a_word_where_it_first_uses_it(word, meaning):
    assert meaning in next(text for page in pages_of("huber") if word in (text := page.say()))


@awaited
async def test_the_steps_explanation_stays_in_view():
    async with opened(lesson="huber") as user:
        assert "weights of iteration 0" in await user.press("n")
        assert "Four points lie on y = x" in user.text


@awaited
async def test_the_first_lesson_shows_whole_in_ascii():
    async with opened(lesson="huber", ascii=True) as user:
        for page in pages_of("huber")[:3]:
            assert Pen(True).spell(page.say()) in user.words and user.text.count("?") == 1  # the key for help
            await user.press(".")
