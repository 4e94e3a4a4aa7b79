"""Running a step in a process that dies by SIGKILL."""

import multiprocessing
import os
import signal
import threading

from repae.checkpoint import Checkpoint
from repae.cli.main import main


def _doomed(arguments, saves, delay):
    save, made = Checkpoint.save, []

    def counted(*given):
        save(*given)
        made.append(True)
        if len(made) == saves:
            threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL]).start()

    Checkpoint.save = counted
    main(arguments)


def kill(arguments, saves, delay):
    """Run `repae ARGUMENTS` until `delay` seconds after it has saved so many checkpoints."""
    context = multiprocessing.get_context("forkserver")  # so that torch is imported only once
    context.set_forkserver_preload(["repae.cli.steps.train", "repae.cli.steps.train_rbm"])
    process = context.Process(target=_doomed, args=(arguments, saves, delay))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
