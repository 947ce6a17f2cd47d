"""The lessons by name. It imports no numpy, so listing them is instant."""

from typing import NamedTuple


class Lesson(NamedTuple):
    module: str
    title: str


LESSONS = {
    "huber": Lesson("irls", "Step through IRLS, and see what δ buys and what it costs"),
    "scale": Lesson("irls", "Why δ comes from the MAD and not from the standard deviation"),
    "breakdown": Lesson("robustness", "How many outliers, how large and how far out each loss survives"),
    "efficiency": Lesson("robustness", "What robustness costs on clean data, and earns under heavy tails"),
    "noise": Lesson("laboratory", "Noise that grows with the signal: intervals, and prior weights"),
    "curves": Lesson("laboratory", "A dose-response curve with a bad well, and one that ends too soon"),
    "overfit": Lesson("generalising", "Degree 2 against degree 9: bias, variance and λ"),
    "houses": Lesson("generalising", "Ames house prices: polynomials, ridge and lasso on held-out sales"),
    "classify": Lesson("generalising", "The 0-1, logistic and hinge losses on the same points"),
}
TITLES = {name: lesson.title for name, lesson in LESSONS.items()}
