"""What is on screen: views, panes and dialogs, as lines of text, and what the keys do to them."""
