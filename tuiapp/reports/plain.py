"""Text for terminals that show only ASCII."""

_PAIRS = """
δdelta λlambda τtau αalpha σsigma ρrho ψpsi χchi ΔDelta Σsum √sqrt ∞inf µu μu °deg
²^2 ³^3 ₀0 ₁1 ₂2 ′' ‖|| −- –- —- ·* ×x ±+/- ≤<= ≥>= ≈~ →-> ←<- …... ‘' ’' “" ”"
"""
_SPELLINGS = {ord(pair[0]): pair[1:] for pair in _PAIRS.split()}


def to_ascii(text: str) -> str:
    """Mathematical signs spelt out, and a question mark for anything else."""
    return text if text.isascii() else text.translate(_SPELLINGS).encode("ascii", "replace").decode()
