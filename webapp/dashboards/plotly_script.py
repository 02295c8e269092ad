"""Serves the plotly package's own plotly.min.js, so that no page asks another host for it."""

import gzip
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

PLOTLY = distribution("plotly")
VERSION = PLOTLY.version
YEAR_S = 365 * 24 * 3600

# The bundle adds an inline style sheet for tile maps unless an element with this id exists. The content security
# policy would refuse it with an error, and the site draws no tile maps.
MAP_STYLE_GUARD = re.compile(rb'!document\.getElementById\("[0-9a-f]{64}"\)')


@cache
def _compressed() -> bytes:
    source = Path(str(PLOTLY.locate_file("plotly/package_data/plotly.min.js"))).read_bytes()
    return gzip.compress(MAP_STYLE_GUARD.sub(b"false", source), compresslevel=6)


@login_not_required
@require_safe
@cache_control(public=True, max_age=YEAR_S, immutable=True)
@vary_on_headers("Accept-Encoding")
def plotly_script(request: HttpRequest) -> HttpResponse:
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(gzip.decompress(_compressed()), "text/javascript; charset=utf-8")
    return HttpResponse(_compressed(), "text/javascript; charset=utf-8", headers={"Content-Encoding": "gzip"})
