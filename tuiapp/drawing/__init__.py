"""Styled lines of text, and the frames and tables made of them. Nothing here knows a terminal."""
