from django.urls import include, path

from webapp.operations.health import healthz

handler500 = "webapp.operations.errors.server_error"

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", include("webapp.reports.api_urls")),
    path("", include("webapp.accounts.urls")),
    path("", include("webapp.farms.urls")),
    path("", include("webapp.surveys.urls")),
    path("", include("webapp.devices.urls")),
    path("", include("webapp.forecasts.urls")),
    path("", include("webapp.reports.urls")),
    path("", include("webapp.dashboards.urls")),
]
