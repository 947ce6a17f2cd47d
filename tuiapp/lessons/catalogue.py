"""The lessons by name. It imports no numpy, so listing them is instant."""

TITLES = {
    "huber": "Step through IRLS, and see what δ buys and what it costs",
    "scale": "Why δ comes from the MAD and not from the standard deviation",
    "breakdown": "How many outliers, how large and how far out each loss survives",
    "efficiency": "What robustness costs on clean data, and earns under heavy tails",
    "overfit": "Degree 2 against degree 9: bias, variance and λ",
    "houses": "Ames house prices: polynomials, ridge and lasso on held-out sales",
    "classify": "The 0-1, logistic and hinge losses on the same points",
}
