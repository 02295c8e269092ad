"""One worker process, as a supervisor starts it: `python -m workers QUEUE THREADS`."""

import os
import signal
import socket
import sys
import threading
import warnings

import django
from celery import signals
from celery.exceptions import SecurityWarning

from webapp.celery import app


def main(queue: str, threads: str) -> None:
    django.setup()
    from workers import detectors, watchdog

    detectors.threads = int(threads)
    watchdog.start(queue, socket.socket(fileno=sys.stdin.fileno()))

    def ready(**_signal: object) -> None:
        # In place of Celery's own handler, which would first wait for the whole lane to empty.
        signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=watchdog.leave).start())

    signals.worker_ready.connect(ready)
    signals.setup_logging.connect(lambda **_signal: None, weak=False)  # keeps the site's logging
    warnings.simplefilter("ignore", SecurityWarning)  # about root and pickles; messages here are JSON
    app.Worker(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue],
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
