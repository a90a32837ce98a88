"""Starts workers by a fork of a process that has the readers loaded.

A spawned child takes 0.4 s to import them, which is most of what a test that indexes costs.
"""

import multiprocessing
import os
import pkgutil
from types import SimpleNamespace

from strongroom_core.library.readers import formats

PRELOADED = [
    "strongroom_core.base.concurrency.worker",
    "strongroom_core.library.ingest.read",
    *(f"{formats.__name__}.{found.name}" for found in pkgutil.iter_modules(formats.__path__)),
]


def _run(environment, target, *args):
    os.environ.clear()
    os.environ.update(environment)
    target(*args)


def forking_context():
    """Stands in for the spawn context. A child gets the environment of the moment, as there."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)

    def process(target, args, daemon):
        return context.Process(target=_run, args=(dict(os.environ), target, *args), daemon=daemon)

    return SimpleNamespace(Pipe=context.Pipe, Process=process)
