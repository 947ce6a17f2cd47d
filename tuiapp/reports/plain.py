"""Text for terminals that show only ASCII."""

_SPELLINGS = str.maketrans(
    {
        **{"δ": "delta", "λ": "lambda", "τ": "tau", "α": "alpha", "σ": "sigma", "ρ": "rho", "ψ": "psi"},
        **{"χ": "chi", "Δ": "Delta", "Σ": "sum ", "√": "sqrt", "∞": "inf", "µ": "u", "μ": "u", "°": "deg"},
        **{"²": "^2", "³": "^3", "₀": "0", "₁": "1", "₂": "2", "′": "'", "‖": "||"},
        **{"−": "-", "–": "-", "—": "-", "·": "*", "×": "x", "±": "+/-", "≤": "<=", "≥": ">=", "≈": "~"},
        **{"→": "->", "←": "<-", "…": "...", "‘": "'", "’": "'", "“": '"', "”": '"'},
    }
)


def to_ascii(text: str) -> str:
    """Mathematical signs spelt out, and a question mark for anything else."""
    return text if text.isascii() else text.translate(_SPELLINGS).encode("ascii", "replace").decode()
