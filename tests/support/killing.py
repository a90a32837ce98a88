from contextlib import suppress

import psutil


def kill_tree(pid):
    """On Windows a virtual environment's python.exe only launches the real one."""
    parent = psutil.Process(pid)
    processes = [parent, *parent.children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes[:1] if psutil.POSIX else processes, timeout=10)
