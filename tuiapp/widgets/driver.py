"""Textual's terminal driver, made safe for bytes that are not UTF-8, a quick Esc and a vanished terminal."""

import codecs
import os
import re
import select
import signal

# Textual's own loop decodes strictly and has no hook before its parser, so the parser has to be imported.
from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import LinuxDriver
from textual.events import Key

#: An Esc that begins no control sequence. Textual would drop it, or take it for Alt.
_LONE_ESCAPE = re.compile(r"\x1b(?!\[.|O[A-DFHMP-Sa-dj-y0-9])", re.DOTALL)
#: An ending that is either a key or the start of a sequence: only a pause tells which.
_UNDECIDED = re.compile(r"\x1b[\[O]?\Z")
#: What terminals send for moving and deleting by words. Arriving alone, these are one key.
_WORD_KEYS = {"\x1bb": "alt+b", "\x1bf": "alt+f", "\x1b\x7f": "alt+backspace"}


class Driver(LinuxDriver):
    def run_input_thread(self) -> None:
        parser, decode = XTermParser(), codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        held = ""
        while not self.exit_event.is_set():
            text, held = held, ""
            if select.select([self.fileno], [], [], ESCAPE_DELAY)[0]:
                fresh = decode(self._read())
                if not text and fresh in _WORD_KEYS:
                    self.process_message(Key(_WORD_KEYS[fresh], None))
                    continue
                text += fresh
                if undecided := _UNDECIDED.search(text):
                    text, held = text[: undecided.start()], undecided[0]
            for place, part in enumerate(_LONE_ESCAPE.split(text)):
                if place:
                    self.process_message(Key("escape", "\x1b"))
                for event in parser.feed(part) if part else parser.tick():
                    self.process_message(event)

    def _read(self) -> bytes:
        try:
            data = os.read(self.fileno, 4096)
        except OSError:
            data = b""
        if not data:  # the terminal has gone, whether or not anything sent SIGHUP
            self.exit_event.set()
            os.kill(os.getpid(), signal.SIGHUP)
        return data
