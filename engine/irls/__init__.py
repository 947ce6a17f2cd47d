"""The one IRLS loop, with its scale rules, updates, starts and the strategy that chooses among them."""
