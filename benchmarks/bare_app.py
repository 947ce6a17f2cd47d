"""The least that a Textual application can do: the yardstick for first frames and key latency."""

from textual.app import App
from textual.widgets import Static


class Bare(App):
    count = 0

    def compose(self):
        yield Static("iter 0")

    def key_n(self):
        self.count += 1
        self.query_one(Static).update(f"iter {self.count}")


if __name__ == "__main__":
    Bare().run()
