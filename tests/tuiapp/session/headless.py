"""A Session with no interface: the test's thread stands in for it, and timers fire when the test says."""

import queue

import numpy as np

from tuiapp.cli.arguments import workspace_of
from tuiapp.cli.parsers import parse
from tuiapp.session.session import Session
from tuiapp.session.solving import Solver


class Headless:
    def __init__(self):
        self.calls, self.timers, self.session = queue.Queue(), [], None
        self.post = self.calls.put

    def later(self, seconds, call):
        self.timers.append(call)

    def step(self):
        """Take one report from a worker."""
        self.calls.get(timeout=60)()

    def settle(self):
        while self.session.tasks.current:
            self.step()
        return self.session

    def poll(self):
        """Let the watcher look at the file."""
        self.settle()
        timers, self.timers = self.timers, []
        for call in timers:
            call()
        return self.settle()

    def point(self, label):
        sample = self.settle().run.sample
        (i,) = [i for i in range(len(sample)) if label in (sample.label(i), sample.part(i))]
        return self.session.point(i)

    def exclude(self, label, reason=""):
        self.session.exclude(self.point(label), reason)
        self.settle()

    @property
    def excluded(self):
        """The reason for each excluded point, by its label."""
        sample = self.settle().run.sample
        return {sample.label(i): sample.reason(i) for i in np.flatnonzero(~sample.included).tolist()}

    @property
    def fit(self):
        return self.settle().answer().fit

    @property
    def notices(self):
        return [notice.kind for notice in self.settle().notices]


def opened(*words, piped=None):
    """What `reweigh WORDS` opens."""
    options = parse([str(word) for word in words])[1]
    workspace, saved = workspace_of(options)
    host = Headless()
    host.session = Session(host, workspace, Solver(piped), options.watch, saved)
    host.session.start()
    host.settle()
    return host
