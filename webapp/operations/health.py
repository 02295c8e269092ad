from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db.models import Count, Min
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from webapp import tasks
from webapp.storage import room_in
from webapp.surveys.models import Analysis

LOW_DISK_BYTES = 1_000_000_000  # a morning's photos


def _queue(lane: str) -> dict[str, Any]:
    unfinished = Analysis.objects.filter(lane=lane, state__in=[Analysis.State.WAITING, Analysis.State.RUNNING])
    found = unfinished.aggregate(length=Count("pk"), oldest=Min("queued_at"))
    age = round((timezone.now() - found["oldest"]).total_seconds()) if found["oldest"] else None
    return {"length": found["length"], "oldest_age_s": age}


def _warnings() -> list[str]:
    troubles = {
        "the broker cannot be reached": not tasks.broker_answers(),
        "the disk is nearly full": min(room_in(settings.DATA_DIR), room_in(settings.MEDIA_ROOT)) < LOW_DISK_BYTES,
    }
    return [trouble for trouble, present in troubles.items() if present]


@login_not_required
@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """200 while the site can serve. What a restart of the site would not mend shows as a warning or a growing age."""
    try:
        queues = {lane: _queue(lane) for lane in Analysis.Lane.values}
    except DatabaseError:
        return JsonResponse({"status": "the database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok", "queues": queues, "warnings": _warnings()})
