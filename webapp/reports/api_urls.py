"""The whole of /api/v1. It is put together here because its tables draw on both surveys and forecasts."""

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path

from webapp.devices.api import api
from webapp.devices.reference import reference
from webapp.reports import table_api

api.add_router("", table_api.router)

app_name = "api"
urlpatterns = [path("docs", reference, name="docs"), *api.urls[0]]
for pattern in urlpatterns:
    if isinstance(pattern, URLPattern):
        login_not_required(pattern.callback)  # tokens take the place of signing in
