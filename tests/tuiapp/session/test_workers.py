import asyncio
import queue
import threading
from functools import partial

from engine.errors import InputError
from engine.progress import report_progress, watched
from tests.driving import awaited, opened
from tuiapp.session.workers import Tasks


class Host:
    def __init__(self):
        self.calls = queue.Queue()
        self.post = self.calls.put

    def drain(self, tasks):
        while tasks.current:
            self.calls.get(timeout=10)()


def test_a_newer_request_cancels_the_older_whose_result_is_never_delivered():
    host, began, release, delivered, reached = Host(), threading.Event(), threading.Event(), [], []
    tasks = Tasks(host)

    def slow(_):
        began.set()
        release.wait()
        yield "stale"
        reached.append("the rest of the old work")

    tasks.start("lane", slow, delivered.append, delivered.append)
    began.wait()
    for value in range(50):
        tasks.start("lane", lambda _, value=value: [value], delivered.append, delivered.append)
    release.set()
    host.drain(tasks)
    assert (delivered, reached) == ([49], [])


def test_a_result_already_posted_is_dropped_if_it_has_been_overtaken():
    host, delivered = Host(), []
    tasks = Tasks(host)
    tasks.start("lane", lambda _: ["stale"], delivered.append, delivered.append)
    posted = host.calls.get(timeout=10)
    tasks.start("lane", lambda _: ["fresh"], delivered.append, delivered.append)
    posted()
    host.drain(tasks)
    assert delivered == ["fresh"]


def test_a_refusal_comes_after_what_was_done():
    host, heard, refusal = Host(), [], InputError("no")
    tasks = Tasks(host)

    def work(_):
        yield "partial"
        raise refusal

    tasks.start("lane", work, heard.append, heard.append)
    host.drain(tasks)
    assert heard == ["partial", refusal]


@awaited
async def test_the_interface_never_reports_to_a_workers_listener():
    heard = []
    async with opened(lesson="huber") as user:
        work = partial(
            watched, heard.append, lambda: user.app.post(lambda: (report_progress(), heard.append("ran")))
        )
        await asyncio.to_thread(work)
        await user.settle()
    assert heard == ["ran"]
