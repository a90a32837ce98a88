import os
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest

from strongroom_core.base.concurrency.worker import Worker, WorkerFailed
from strongroom_core.base.errors import StrongroomError
from support import parsers
from support.indexing import eventually

pytestmark = pytest.mark.spawned

AMPLE = {"seconds": 120, "memory_bytes": 2_000_000_000}


@pytest.fixture
def worker():
    with closing(Worker()) as worker:
        yield worker


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_child_is_ended_when_idle_but_never_during_a_call():
    with closing(Worker(idle_seconds=0.2)) as worker:
        worker.call(os.getpid, **AMPLE)
        worker.call(time.sleep, 0.6, **AMPLE)
        pid = worker.call(os.getpid, **AMPLE)
        eventually(lambda: is_gone(pid))
        assert worker.call(os.getpid, **AMPLE) != pid


def test_a_child_past_its_own_size_limit_is_replaced():
    with closing(Worker(retire_bytes=1)) as worker:
        assert worker.call(os.getpid, **AMPLE) != worker.call(os.getpid, **AMPLE)


def test_one_quiet_child_streams_items_and_messages(worker, capfd):
    pid = worker.call(os.getpid, **AMPLE)
    items = []
    with pytest.raises(StrongroomError, match="No more"):
        items.extend(worker.stream(parsers.count_then_fail, 3, **AMPLE))
    assert items == [0, 1, 2]
    assert worker.call(os.getpid, **AMPLE) == pid != os.getpid()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("work", "limits", "reason"),
    [
        ((parsers.segfault,), {}, "crashed"),
        ((time.sleep, 600), {"seconds": 0.3}, "timed-out"),
        ((parsers.swell,), {"memory_bytes": 200_000_000}, "too-large"),
    ],
)
def test_a_failure_has_its_reason_and_the_next_call_works(worker, work, limits, reason):
    with pytest.raises(WorkerFailed) as failure:
        worker.call(*work, **AMPLE | limits)
    assert failure.value.reason == reason
    assert worker.call(abs, -2, **AMPLE) == 2


def test_closing_from_another_thread_ends_the_child_and_what_it_started(worker):
    stream = worker.stream(parsers.start_program_and_hang, **AMPLE)
    pids = [next(stream), next(stream)]
    threading.Timer(0.05, worker.close).start()
    with pytest.raises(WorkerFailed):
        next(stream)
    eventually(lambda: all(map(is_gone, pids)))


def test_children_end_when_their_parent_is_killed():
    script = (
        f"import os, sys; sys.path[:] = {sys.path!r}\n"
        "from strongroom_core.base.concurrency.worker import Worker\n"
        "from support.parsers import start_program_and_hang as hang\n"
        "stream = Worker().stream(hang, seconds=600, memory_bytes=10**10)\n"
        "print(next(stream), next(stream), flush=True); os._exit(9)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    pids = list(map(int, done.stdout.split()))
    assert len(pids) == 2
    eventually(lambda: all(map(is_gone, pids)))


def test_a_low_priority_child_gives_way(worker):
    with closing(Worker(low_priority=True)) as low:
        priority = psutil.Process(low.call(os.getpid, **AMPLE)).nice()
    if sys.platform == "win32":
        assert priority == psutil.BELOW_NORMAL_PRIORITY_CLASS
    else:
        assert priority == min(19, os.nice(0) + 10)
