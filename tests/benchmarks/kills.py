"""Kills the program at a random moment of a job, runs the job again, and compares with a clean run.

Half of the kills take the child processes too, and half leave them to end by themselves.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import apsw

from benchmarks.killed_jobs import JOBS, Desk
from benchmarks.table import print_table
from support.killing import kill_tree
from support.model_server import ModelServer

KILLS = 300
# It says when Python has started, so that kills fall in the work.
PROGRAM = """
import json, sys
from pathlib import Path
from strongroom_core.base.paths import Paths
from strongroom_core.surfaces.cli.main import run
home, commands = Path(sys.argv[1]), json.loads(sys.argv[2])
print(flush=True)
sys.exit(max(run(command, Paths(home, home / "no-policy.toml")) for command in commands))
"""


def main():
    print_table(
        [
            *("Job", "Seconds", "Kills", "Searched at once", "Same as a clean run"),
            "Most model calls made again",
        ],
        [measure(job, KILLS // len(JOBS)) for job in JOBS],
    )


def measure(job_type, kills):
    chance, counts, repeated = random.Random(0), Counter(), 0
    with tempfile.TemporaryDirectory() as name, ModelServer() as server, ExitStack() as stack:
        desk = Desk(Path(name), server, stack)
        job = job_type(desk)
        shutil.copytree(desk.home, desk.folder / "prepared")
        # The first run also compiles the sources.
        _, seconds = (run_whole(job) for _ in range(2))
        clean, calls = outcome(job), len(server.requests)
        while counts["kills"] < kills:
            moment = chance.uniform(0, seconds)
            if not run_until(job, moment, whole_tree=counts["kills"] % 2):
                continue
            counts["kills"] += 1
            try:
                assert desk.run("search", job.word)["hits"], f"{job.word} was not found"
                counts["searched"] += 1
                job.recover()
                assert (found := outcome(job)) == clean, first_difference(clean, found)
                counts["same"] += 1
            except AssertionError as failure:
                print(f"{job.name}, killed after {moment:.2f} s: {failure}", file=sys.stderr)
            repeated = max(repeated, len(server.requests) - calls)
    return [job.name, f"{seconds:.1f}", kills, counts["searched"], counts["same"], repeated]


def start(job):
    desk = job.desk
    shutil.rmtree(desk.home)
    shutil.copytree(desk.folder / "prepared", desk.home)
    job.reset()
    desk.server.requests.clear()
    commands = json.dumps([list(map(str, command)) for command in job.commands])
    with (desk.folder / "messages").open("wb") as messages:
        process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, desk.home, commands],
            stdout=subprocess.PIPE,
            stderr=messages,
        )
    process.stdout.readline()
    return process


def run_whole(job):
    """Returns the seconds that it took."""
    with start(job) as process:
        started = time.monotonic()
        process.communicate()
    assert process.returncode == 0, (job.desk.folder / "messages").read_text("utf-8")
    return time.monotonic() - started


def run_until(job, seconds, whole_tree):
    """Returns False if the job ended first."""
    with start(job) as process:
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            kill_tree(process.pid) if whole_tree else process.kill()
            return True
    return False


def outcome(job):
    """What the job left, whether the databases are sound, and any half-written file."""
    desk, shown = job.desk, job.outcome()
    for file in desk.home.glob("*.db"):
        with closing(apsw.Connection(str(file))) as connection:
            shown[file.name] = connection.pragma("integrity_check")
    hidden = (file for file in desk.folder.rglob(".*") if "prepared" not in file.parts)
    bugs = desk.home / "logs" / "errors.log"
    return shown | {
        "drafts": sorted(file.name for file in hidden),
        "bugs": bugs.read_text("utf-8") if bugs.exists() else "",
    }


def first_difference(clean, found, place=""):
    if isinstance(clean, list) and isinstance(found, list) and len(clean) == len(found):
        clean, found = dict(enumerate(clean)), dict(enumerate(found))
    if isinstance(clean, dict) and isinstance(found, dict):
        key = next(key for key in clean | found if clean.get(key) != found.get(key))
        return first_difference(clean.get(key), found.get(key), f"{place}/{key}")
    return f"{place} is {found!r:.600} instead of {clean!r:.600}"
