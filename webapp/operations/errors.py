import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from webapp.outages import RETRY_AFTER_S, is_outage


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, whether that came from a view or from middleware."""
    if not is_outage(sys.exception()):
        return defaults.server_error(request)
    again = {"Retry-After": str(RETRY_AFTER_S)}
    if request.path.startswith("/api/"):
        detail = "The database or storage is not available. Try again."
        return JsonResponse({"detail": detail}, status=503, headers=again)
    return HttpResponse(render_to_string("503.html"), status=503, headers=again)  # no request: its user needs a query
