from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db.models import Count, Min
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from webapp.surveys.models import Analysis


def _queue(lane: str) -> dict[str, Any]:
    unfinished = Analysis.objects.filter(lane=lane, state__in=[Analysis.State.WAITING, Analysis.State.RUNNING])
    found = unfinished.aggregate(length=Count("pk"), oldest=Min("queued_at"))
    age = round((timezone.now() - found["oldest"]).total_seconds()) if found["oldest"] else None
    return {"length": found["length"], "oldest_age_s": age}


@login_not_required
@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """200 while the site can take uploads. A stuck queue shows as a growing age, not as a failure of the site."""
    try:
        return JsonResponse({"status": "ok", "queues": {lane: _queue(lane) for lane in Analysis.Lane.values}})
    except DatabaseError:
        return JsonResponse({"status": "the database cannot be reached"}, status=503)
