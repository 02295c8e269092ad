"""The command line. Each command imports what it needs when it runs, so that all of them start quickly."""

import io
import json
import logging
import math
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from detection.edge import corrections
from detection.edge.errors import EdgeError, UnfitModel
from detection.edge.items import State
from detection.edge.queue import Queue
from detection.inference.manifest import ModelError

app = typer.Typer(
    help="Count blueberries in photos and video, offline, and send the counts to a Bluecast site.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they can print local variables, and one of those is the token
)

SYNC_EVERY_SECONDS = 60
STATE_FOLDER = Path("~/.local/state/bluecast-edge")
TIME_FORMATS = ["%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d"]


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("has to be more than 0")
    return value


StateFolder = Annotated[Path, typer.Option("--state", envvar="BLUECAST_EDGE_DIR", help="Holds the queue and models.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Model = Annotated[Path | None, typer.Option(help="An ONNX file, with its manifest beside it.")]
Block = Annotated[str | None, typer.Option(help="The block's name on the site.")]
Row = Annotated[str | None, typer.Option(help="The row's name on the site.")]
MARK_HELP = "In a video, a row starts here: 1:05=North/3. `2:40=` starts a headland. Repeat it for each row."


@app.command()
def count(
    files: Annotated[list[Path], typer.Argument(help="Photos, videos, or folders of them.", readable=False)],
    as_json: AsJson = False,
    min_score: Annotated[
        float | None, typer.Option(max=1, callback=_positive, help="Instead of the model's own threshold.")
    ] = None,
    model: Model = None,
    annotate: Annotated[
        Path | None, typer.Option(help="Write pictures with the berries marked to this folder.")
    ] = None,
    mark: Annotated[list[str] | None, typer.Option(help=MARK_HELP)] = None,
) -> None:
    """Count the immature, semi-ripe and ripe berries in each photo or video."""
    from detection.edge.count import Counter, describe
    from detection.edge.footage import parse_mark
    from detection.inference.detector import Detector

    failed = False
    with _plain_errors():
        marks = [parse_mark(text) for text in mark or ()]
        for path, result in Counter(Detector(model), min_score, marks, annotate).count(files):
            if isinstance(result, Exception):
                failed = True
                typer.echo(f"{path}: {result}", err=True)
            else:
                typer.echo(json.dumps(result) if as_json else describe(result))
    raise typer.Exit(int(failed))


@app.command()
def watch(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, file_okay=False, help="Its subfolders name the block and row: North/3/a.jpg."),
    ] = None,
    camera: Annotated[str | None, typer.Option(help="Instead of a folder: 0, /dev/video2 or a stream's URL.")] = None,
    every: Annotated[float, typer.Option(callback=_positive, help="Seconds between the camera's shots.")] = 3600,
    block: Block = None,
    row: Row = None,
    bushes: Annotated[float | None, typer.Option(callback=_positive, help="Bushes that a photo shows.")] = None,
    metres: Annotated[float | None, typer.Option(callback=_positive, help="Metres of row that a photo shows.")] = None,
    video_bushes: Annotated[
        float | None, typer.Option(callback=_positive, help="Bushes that a video shows, if not the whole row.")
    ] = None,
    video_metres: Annotated[
        float | None, typer.Option(callback=_positive, help="Metres that a video shows, if not the whole row.")
    ] = None,
    pictures: Annotated[bool, typer.Option("--pictures", help="Send a small copy of each photo too.")] = False,
    once: Annotated[bool, typer.Option("--once", help="Count what is there now, and stop.")] = False,
    model: Model = None,
    state: StateFolder = STATE_FOLDER,
) -> None:
    """Count what arrives in a folder, or what a camera sees, and queue the results. Needs no network."""
    from detection.edge.watch import Post, Watcher

    if (folder is None) == (camera is None):
        raise typer.BadParameter("Give either a folder or --camera.")
    if camera is not None and not (block and row):
        raise typer.BadParameter("A camera needs --block and --row.")
    if (bushes and metres) or (video_bushes and video_metres):
        raise typer.BadParameter("Give bushes or metres, not both.")
    with _queue(state) as queue:
        watcher = Watcher(queue, Post(block, row, bushes, metres, video_bushes, video_metres, pictures), model)
        if folder:
            watcher.watch_folder(folder, once=once)
        else:
            watcher.watch_camera(str(camera), every, once=once)
    raise typer.Exit(int(watcher.failures > 0))


@app.command()
def sync(
    server: Annotated[str, typer.Option(envvar="BLUECAST_SERVER", help="The site's address.")],
    token: Annotated[str, typer.Option(envvar="BLUECAST_TOKEN", help="Prefer the variable: `ps` shows options.")],
    forever: Annotated[bool, typer.Option("--forever", help="Sync every minute until stopped.")] = False,
    patience: Annotated[float, typer.Option(min=0, help="Seconds to keep trying while nothing gets through.")] = 30,
    allow_plain_http: Annotated[
        bool, typer.Option("--allow-plain-http", help="Send the token unencrypted beyond the local network.")
    ] = False,
    state: StateFolder = STATE_FOLDER,
) -> None:
    """Send the queue to the site, and fetch the farm's model if it has changed."""
    from detection.edge.site import Site
    from detection.edge.sync import Sync

    with _queue(state) as queue, closing(Site(server, token, allow_plain_http=allow_plain_http)) as site:
        while True:
            session = Sync(queue, site)
            try:
                session.run(math.inf if forever else patience)
            except UnfitModel as error:
                if not forever:
                    raise
                typer.echo(error, err=True)
            finally:
                if session.results or not forever:
                    statuses = ("stored", "duplicate", "conflict", "rejected")
                    typer.echo(", ".join(f"{session.results[status]} {status}" for status in statuses))
            if not forever:
                break
            time.sleep(SYNC_EVERY_SECONDS)
        if stuck := corrections.stuck_items(queue):
            raise EdgeError(f"Not sent: {len(stuck)}. `bluecast-edge status` says why.")


@app.command()
def status(as_json: AsJson = False, state: StateFolder = STATE_FOLDER) -> None:
    """Say what is waiting and why."""
    from detection.edge.status import describe, summary

    with _queue(state) as queue:
        typer.echo(json.dumps(summary(queue)) if as_json else describe(queue))


@app.command()
def resend(
    ids: Annotated[list[str] | None, typer.Argument(help="As `status` shows them.")] = None,
    rejected: Annotated[bool, typer.Option("--rejected", help="Every item that the site rejected.")] = False,
    block: Block = None,
    row: Row = None,
    captured_at: Annotated[
        datetime | None, typer.Option(formats=TIME_FORMATS, metavar="TIME", help="2026-07-01T09:30, at the farm.")
    ] = None,
    keep_time: Annotated[bool, typer.Option("--keep-time", help="The time that `status` shows is right.")] = False,
    state: StateFolder = STATE_FOLDER,
) -> None:
    """Correct items that wait for you, and let the next sync send them."""
    if not ids and not rejected:
        raise typer.BadParameter("Give the items' ids, or --rejected.")
    with _queue(state) as queue, queue.transaction():
        items = [corrections.find_one(queue, prefix) for prefix in ids or ()]
        items += queue.items(State.REJECTED) if rejected else []
        for item in items:
            queue.save(corrections.corrected(item, block=block, row=row, captured_at=captured_at, keep_time=keep_time))
    typer.echo(f"Queued for the next sync: {len(items)}")


@app.command()
def split(
    item_id: Annotated[str, typer.Argument(metavar="ID", help="As `status` shows it.")],
    mark: Annotated[list[str], typer.Option(help=MARK_HELP)],
    state: StateFolder = STATE_FOLDER,
) -> None:
    """Divide footage that has no row among rows, by times in its recording."""
    from detection.edge.footage import parse_mark, split_item

    with _queue(state) as queue, queue.transaction():
        item = corrections.find_one(queue, item_id)
        parts = split_item(item, [parse_mark(text) for text in mark])
        queue.forget(item)
        for part in parts:
            queue.save(part)
            typer.echo(part.describe())


@app.command()
def drop(
    ids: Annotated[list[str], typer.Argument(help="As `status` shows them.")], state: StateFolder = STATE_FOLDER
) -> None:
    """Discard items that wait for you, such as footage of a headland."""
    with _queue(state) as queue, queue.transaction():
        for item in [corrections.find_one(queue, prefix) for prefix in ids]:
            queue.forget(item)
    typer.echo(f"Dropped: {len(ids)}")


@contextmanager
def _queue(folder: Path) -> Iterator[Queue]:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("detection").setLevel(logging.INFO)
    with _plain_errors():
        try:
            with closing(Queue(folder.expanduser())) as queue:
                yield queue
        except sqlite3.DatabaseError as error:
            raise EdgeError(f"The queue in {folder} cannot be used: {error}.") from error


@contextmanager
def _plain_errors() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a card's file names need not be UTF-8
    try:
        yield
    except BrokenPipeError:
        raise  # Typer ends quietly, as `| head` expects
    except (EdgeError, ModelError, OSError) as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from error
