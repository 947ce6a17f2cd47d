"""The parts that speak to Textual."""
