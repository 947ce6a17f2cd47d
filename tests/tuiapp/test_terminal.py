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
        screen.wait("iter 0 of 19", timeout=30)
        screen.press(b"\xff\xfen", "iter 1 of 19")
        screen.press("?", "Next iteration")
        screen.press(b"\x1bn", "iter 2 of 19")
        screen.resize(120, 40)
        screen.wait("beyond δ  ")
        assert screen.idle(0.5)[0] == 0
        screen.send("q")
        assert screen.process.wait(10) == 0
        assert eventually(lambda: b"\x1b[?1049l" in screen.raw)


@pytest.mark.parametrize("how", [{"LANG": "C"}, {"TERM": "linux"}, {}])
def test_ascii_writes_only_ascii(huber, how):
    huber.write_text(huber.read_text().replace("x,y", "温度 °C,[b]µ\x1b[5m"), encoding="utf-8")
    with terminal(huber, *["--ascii"] * (not how), env=how) as screen:
        screen.wait("disagrees", timeout=30)
        for key, shown in [
            ("!", "leverage"),
            ("s", "min"),
            ("?", "Next iteration"),
            ("i", "Sweep"),
            ("i", "estimate"),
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
