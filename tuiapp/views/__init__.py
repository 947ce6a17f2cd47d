"""The views: what fills the panes. `view` says what one is, and `catalogue` finds them."""
