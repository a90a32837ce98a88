"""A throw-away gnome-keyring on a session bus of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

# It names no services to start, so a prompt for a password counts as dismissed.
_BUS = """<busconfig><type>session</type><listen>unix:path={folder}/bus</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/>
<allow receive_sender="*"/></policy></busconfig>"""
_LOCK = "import secretstorage as s; s.get_default_collection(s.dbus_init()).lock()"


@contextmanager
def real_keyring(created=True):
    """Yields the environment for child processes. Without `created`, the service has no keyring."""
    if not all(map(shutil.which, ("dbus-daemon", "dbus-send", "gnome-keyring-daemon"))):
        pytest.skip("gnome-keyring is not installed")
    # Not under tmp_path: a socket's path has a short limit.
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        dropped = ("PYTHON_KEYRING_BACKEND", "DISPLAY", "WAYLAND_DISPLAY", "GNOME_KEYRING_CONTROL")
        environment = {name: value for name, value in os.environ.items() if name not in dropped}
        environment["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={folder}/bus"
        own = environment | {"HOME": folder, "XDG_DATA_HOME": folder, "XDG_RUNTIME_DIR": folder}

        def start(*command, typed=b""):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(command, stdin=subprocess.PIPE, env=own, **quiet)
            running.callback(process.wait)
            running.callback(process.kill)
            process.stdin.write(typed)
            process.stdin.close()

        Path(folder, "bus.conf").write_text(_BUS.format(folder=folder), encoding="utf-8")
        start("dbus-daemon", "--nofork", f"--config-file={folder}/bus.conf")
        _wait(Path(folder, "bus").exists)
        unlock = ["--unlock"] if created else []
        start(
            "gnome-keyring-daemon",
            "--foreground",
            "--components=secrets",
            *unlock,
            typed=b"test" * created,
        )
        _wait(lambda: _answers(environment, b"/collection/" if created else b"object path"))
        yield environment


def lock(environment):
    subprocess.run([sys.executable, "-c", _LOCK], env=environment, check=True)


def _answers(environment, expected):
    question = "/org/freedesktop/secrets org.freedesktop.Secret.Service.ReadAlias string:default"
    command = f"dbus-send --session --print-reply --dest=org.freedesktop.secrets {question}"
    return expected in subprocess.run(command.split(), env=environment, capture_output=True).stdout


def _wait(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the keyring did not start"
        time.sleep(0.05)
