"""What is waiting on this device, and why."""

from typing import Any

from detection.edge.corrections import stuck_items
from detection.edge.items import State
from detection.edge.models import current_model, model_name
from detection.edge.queue import Queue


def summary(queue: Queue) -> dict[str, Any]:
    stuck = stuck_items(queue)
    return {
        "waiting": queue.count(State.NEW, State.READY) - sum(item.state == State.NEW for item in stuck),
        "pictures_waiting": queue.count(State.PICTURE),
        "stuck": [
            item.observation() | {"source": item.source, "state": item.state, "reason": item.reason} for item in stuck
        ],
        "failed_files": {str(path): failure for path, (_, failure) in queue.files().items() if failure},
        "last_contact": queue.noted("contact"),
        "problem": queue.noted("problem"),
        "model": model_name(queue),
        "model_file": str(current_model(queue)),
        "refused_model": (queue.noted("refused model") or {}).get("reason"),
        "provider": queue.noted("provider"),
    }


def describe(queue: Queue) -> str:
    facts = summary(queue)
    contact = facts["last_contact"]
    lines = [
        f"Waiting for the next sync: {facts['waiting']} counts, {facts['pictures_waiting']} pictures",
        f"Last contact: {contact['at']}, with this clock {contact['clock_error_seconds']:+} s from the site's"
        if contact
        else "Last contact: never. Run `bluecast-edge sync`.",
        facts["problem"] and f"Last sync stopped: {facts['problem']}",
        f"Model: {facts['model']} ({facts['model_file']})",
        facts["refused_model"] and f"The farm's newer model does not run here: {facts['refused_model']}",
        f"Runs on: {facts['provider'] or 'not known until `watch` has counted something'}",
    ]
    if stuck := stuck_items(queue):
        lines += [f"\nWaiting for you: {len(stuck)}", *(item.describe() for item in stuck)]
    if failed := facts["failed_files"]:
        lines += [
            f"\nFiles that could not be counted: {len(failed)}",
            *(f"{path}: {why}" for path, why in failed.items()),
        ]
    return "\n".join(filter(None, lines))
