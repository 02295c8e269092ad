import logging
import time

from django.utils.module_loading import import_string

from webapp import tasks
from webapp.celery import app
from workers import analysis

logger = logging.getLogger(__name__)

last_call = time.monotonic()  # when a task last began or ended; the watchdog reads it
chore_running = False


def analyse(lane: str) -> None:
    global last_call
    try:
        analysis.work_through(lane)
    except analysis.DATABASE_AWAY as error:
        logger.warning("The database cannot be reached: %s", error)
    finally:
        last_call = time.monotonic()


def chore(function: str) -> None:
    global last_call, chore_running
    last_call, chore_running = time.monotonic(), True
    try:
        # Only a registered chore: a message must not be able to name any function it likes.
        if function in tasks.chores and import_string(function)() is True:
            tasks.start_chore(function)
    except analysis.DATABASE_AWAY as error:
        logger.warning("%s waits for the database: %s", function, error)
    finally:
        last_call, chore_running = time.monotonic(), False


app.task(name=tasks.ANALYSE)(analyse)
app.task(name=tasks.CHORE)(chore)
