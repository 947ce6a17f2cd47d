"""The framed parts of the screen. Each draws from the board, and answers the arrow keys and Enter."""
