"""The dashboard as a process in a real pseudo-terminal, and through a real sshd."""

import getpass
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.ptydrive import Terminal
from tuiapp.launch import needs_ascii

ROOT = Path(__file__).resolve().parents[2]
REWEIGH = [sys.executable, "-m", "tuiapp"]
SSHD = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")


def terminal(*arguments, env=None, **named):
    return Terminal(
        [*REWEIGH, *map(str, arguments)], (80, 24), {"PYTHONPATH": str(ROOT), **(env or {})}, **named
    )


def eventually(holds, seconds=20):
    deadline = time.monotonic() + seconds
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


def test_alone_it_opens_the_lesson_and_quits_cleanly():
    with terminal() as screen:
        screen.wait("iter 0 of", timeout=30)
        screen.press(b"\xff\xfen", "iter 1 of")
        screen.press("?", "Next iteration")
        screen.press(b"\x1bn", "iter 2 of")
        screen.resize(120, 40)
        screen.wait("beyond δ  ")
        assert screen.idle(0.5)[0] == 0
        screen.send("q")
        assert screen.process.wait(10) == 0
        assert eventually(lambda: b"\x1b[?1049l" in screen.raw)


def kitty(text):
    """The text as the kitty protocol sends it: Shift is a key of its own, and each key has its text."""
    unshifted = {"+": "=", "!": "1", "X": "x"}
    return "".join(
        f"\x1b[57441;2u\x1b[{ord(unshifted[c])};2;{ord(c)}u"
        if c in unshifted
        else f"\x1b[{ord(c)};;{ord(c)}u"
        for c in text
    )


def test_the_kitty_protocol(huber):
    enter, escape = "\x1b[13u", "\x1b[27u"
    with terminal(huber) as screen:
        screen.wait("disagrees", timeout=30)
        screen.press(kitty("d1e+1") + enter, lambda text: re.search("δ +10 ", text) and "accept" not in text)
        screen.press(kitty("!Xa b") + enter, "excluded: a b")
        screen.press(kitty("?") + "\x1b[57442;5u", "all keys")
        screen.press(escape + kitty("r"), "iter 0")


def test_esc_is_not_lost_when_another_key_follows_at_once(huber):
    with terminal(huber, "--delta", 0.3) as screen:
        screen.wait("disagrees", timeout=30)
        screen.press("FFrd9\x1b ", lambda text: "playing" in text and re.search(r"δ +0\.3 ", text))
        screen.press(" rd9\x1b+", lambda text: re.search(r"δ +0\.5 ", text))
        screen.press("rnn?\x1b[", "iter 1 of")
        screen.press("5?\x1b\r", "accept")
        screen.press("1 2", "1 2")
        screen.press("\x1bb")  # alone, it is Alt+B: back by a word
        screen.press("3", "1 32")


def test_keys_typed_before_the_first_frame_answer_the_first_question(huber):
    huber.write_text("a,b,c\n" + "".join(f"{i},{i * i % 7},{2 * i + i % 2}\n" for i in range(12)))
    with terminal(huber) as screen:
        screen.press("ykkx\r", "c ~ a", timeout=30)


def test_ctrl_z_suspends_and_fg_repaints(huber):
    environment = {"PYTHONPATH": str(ROOT), "PS1": "ready> ", "HISTFILE": os.devnull}
    with Terminal(["bash", "--norc", "-i"], (80, 24), environment) as shell:
        shell.wait("ready>")
        shell.press(shlex.join([*REWEIGH, str(huber)]) + "\n", "disagrees", timeout=30)
        shell.press("d1", "accept")
        assert b"\x1b[?1049l" in shell.press("ctrl+z", "Stopped").raw
        shell.press("clear\n", lambda text: "Weights" not in text)
        shell.press("fg\n", lambda text: "Weights" in text and "accept" in text)
        shell.press("\rr", "iter 0 of 15")
        assert b"\x1b[?1049l" in shell.press("q", "ready>").raw


@pytest.mark.parametrize("key", ["d", ":", "v"])
def test_an_open_text_box_writes_nothing(huber, key):
    with terminal(huber) as screen:
        screen.wait("disagrees", timeout=30)
        screen.press(key + "12", "12", quiet=1)
        assert screen.idle(0.8)[0] == 0


@pytest.mark.parametrize("how", [{"LANG": "C"}, {"TERM": "linux"}, {}])
def test_ascii_writes_only_ascii(huber, how):
    huber.write_text(huber.read_text().replace("x,y", "温度 °C,[b]µ\x1b[5m"), encoding="utf-8")
    with terminal(huber, *([] if how else ["--ascii"]), env=how) as screen:
        screen.wait("disagrees", timeout=30)
        for key, shown in [
            ("!", "leverage"),
            ("s", "min"),
            ("?", "all keys"),
            ("i", "Sweep"),
            ("i", "estimate"),
            (":é", "?"),
            ("\x03C", "Columns of"),
        ]:
            screen.press(key, shown)
        assert screen.raw.isascii()


@pytest.mark.parametrize(
    ("environment", "coerced", "plain"),
    [
        ({"LANG": "en_GB.UTF-8"}, False, False),
        ({"LANG": "en_GB.UTF-8", "LC_CTYPE": "C.UTF-8"}, True, False),
        ({"LANG": "de_DE.ISO-8859-1"}, False, True),
        ({"LANG": "en_GB.UTF-8", "LC_ALL": "C"}, True, True),
        ({"LC_CTYPE": "C.UTF-8"}, True, True),
        ({"LC_CTYPE": "UTF-8"}, False, False),
    ],
)
def test_the_locale_chooses_the_look(environment, coerced, plain):
    assert needs_ascii(environment, coerced) == plain


@pytest.mark.parametrize(
    ("env", "colours"), [({"NO_COLOR": "1"}, set()), ({"TERM": "xterm"}, {31, 32, 35, 36})]
)
def test_it_sets_no_background_and_only_the_terminals_own_colours(huber, env, colours):
    with terminal(huber, "--delta", 0.1, env=env) as screen:
        screen.wait("disagrees", timeout=30)
        for key, shown in [("4", "hinge"), (":", "Next iteration"), ("\x03v", "Views"), ("\x03d1", "accept")]:
            screen.press(key, shown)
        codes = {int(code) for run in re.findall(rb"\x1b\[([\d;]+)m", screen.raw) for code in run.split(b";")}
        assert codes - {0, 1, 2, 7, 39, 49} == colours


def test_piped_data_leaves_the_keys_working(huber):
    with huber.open() as data, terminal("-", stdin=data) as screen:
        screen.wait("y = 2.369 x", timeout=30)
        assert "stdin" in screen.press("r", "iter 0").text


def test_without_a_terminal_it_points_to_fit(huber):
    done = subprocess.run([*REWEIGH, huber], capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "reweigh fit" in done.stderr


def test_a_missing_file_is_one_line_and_no_screen(huber):
    with terminal("nowhere.csv") as screen:
        assert screen.process.wait(30) == 2
        assert eventually(lambda: b"nowhere.csv" in screen.raw) and b"\x1b" not in screen.raw


@pytest.mark.parametrize("ending", ["hangup", signal.SIGKILL, signal.SIGTERM])
def test_work_survives_the_end_of_the_process(huber, tmp_path, ending):
    with terminal(huber) as screen:
        screen.wait("disagrees", timeout=30)
        for key, shown in [
            ("P", "Pinned"),
            ("m", "2.071"),
            ("!", "row 39"),
            ("x", "1 excluded"),
            ("A1 9\r", "EDITED"),
        ]:
            screen.press(key, shown)
        equation = re.search(r"y = [^x]* x \S+ \S+", screen.text)[0]
        assert eventually(
            lambda: any("9.0" in path.read_text() for path in tmp_path.glob("state/*/*/*.json"))
        )
        screen.press("s", "Sweep over", quiet=0)
        screen.hangup() if ending == "hangup" else screen.process.send_signal(ending)
        screen.process.wait(10)
    with terminal(huber) as screen:
        screen.wait("tukey, 1 exclusion, 1 edit, 1 pin", timeout=30)
        text = screen.press("R", equation).text
        assert "1 excluded" in text and "EDITED" in text and "A huber" in text


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_inside_tmux(huber, tmp_path):
    tmux = ["tmux", "-u", "-f", os.devnull, "-S", str(tmp_path / "tmux")]
    command = shlex.join([*REWEIGH, str(huber), "--delta", "0.3"])
    with Terminal([*tmux, "new", command], (80, 25), {"PYTHONPATH": str(ROOT)}) as screen:
        try:
            screen.wait("iter 19 of", timeout=30)
            screen.press("rnn", "y = 2.960 x")
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)


@pytest.fixture
def ssh(tmp_path):
    """The command that logs in to a throwaway sshd on loopback."""
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = (
        f"ListenAddress=127.0.0.1:{port} HostKey={tmp_path}/host AuthorizedKeysFile={tmp_path}/user.pub"
    )
    settings += " PidFile=none StrictModes=no UsePAM=no PasswordAuthentication=no"
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # sshd needs it when it runs as root
    options = [f"-o{setting}" for setting in settings.split()]
    with subprocess.Popen([SSHD, "-D", "-e", "-f", os.devnull, *options], stderr=subprocess.PIPE) as server:
        assert any(b"listening" in line for line in server.stderr)
        (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
        login = f"ssh -tt -F none -i {tmp_path}/user -oUserKnownHostsFile={tmp_path}/known "
        yield [*login.split(), "-oBatchMode=yes", f"-p{port}", f"{getpass.getuser()}@127.0.0.1"]
        server.terminate()


@pytest.mark.skipif(not SSHD, reason="there is no sshd: install openssh-server")
def test_over_ssh(ssh, huber, tmp_path):
    environment = ["env", "LANG=C.UTF-8", f"PYTHONPATH={ROOT}", f"XDG_STATE_HOME={tmp_path}/state"]
    command = (
        f"echo $$ > {tmp_path}/pid; exec {shlex.join([*environment, *REWEIGH, str(huber), '--delta', '0.3'])}"
    )
    with Terminal([*ssh, command], (80, 24)) as screen:
        screen.wait("iter 19 of 19", timeout=30)
        screen.press("r", "iter 0 of 19 · y = 4.168 x")
        screen.press("n", "iter 1 of 19 · y = 3.485 x")
        screen.process.kill()
        status = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")
        assert eventually(lambda: not status.exists() or not status.read_bytes())
