"""Reweigh's terminal side: files, reports, the command line and the dashboard."""

__version__ = "0.2.0"
