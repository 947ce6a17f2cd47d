"""Styled lines of text, and the tables made of them. Nothing here knows a terminal."""
