from engine.models.polynomial import Polynomial as FittedFunction

__all__ = ["FittedFunction"]
