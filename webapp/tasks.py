"""How the site asks for work: by task name, since it may not import the workers."""

import logging
import time
from datetime import timedelta

logger = logging.getLogger(__name__)

ANALYSE, CHORE = "bluecast.analyse", "bluecast.chore"
CHORES_QUEUE = "chores"
QUIET_AFTER_FAILURE_S = 5  # so that each of a thousand uploads does not wait for a broker that is down
MAX_PENDING = 32  # calls in one queue. They pile up behind a busy worker, and more would wake nobody sooner

chores: dict[str, timedelta] = {}
_quiet_until = 0.0


def every(interval: timedelta, function: str) -> None:
    """From an app's `ready`: has a worker call the dotted `function` that often.

    It takes no arguments, may be called twice for one turn, and returns True to be called again at once.
    """
    chores[function] = interval


def wake(lane: str) -> None:
    _send(ANALYSE, str(lane), queue=str(lane))


def start_chore(function: str) -> bool:
    return _send(CHORE, function, queue=CHORES_QUEUE)


def _send(task: str, argument: str, queue: str) -> bool:
    """Whether it was sent. It never raises: the work is in the database, and the sweeper will call again."""
    from webapp.celery import app  # a tenth of a second that most commands need not spend

    global _quiet_until
    if time.monotonic() < _quiet_until:
        return False
    try:
        with app.producer_or_acquire() as producer:
            if producer.channel.queue_declare(queue).message_count >= MAX_PENDING:
                return False
            app.send_task(task, [argument], queue=queue, ignore_result=True, producer=producer)
    except Exception as error:
        _quiet_until = time.monotonic() + QUIET_AFTER_FAILURE_S
        logger.warning("The broker cannot be reached (%s). Work waits in the database.", type(error).__name__)
        return False
    return True


def broker_answers() -> bool:
    from webapp.celery import app

    try:
        with app.producer_or_acquire() as producer:
            producer.channel.queue_declare(CHORES_QUEUE)
    except Exception:  # each transport has its own errors
        return False
    return True
