from django.urls import path

from webapp.dashboards.views import forecasts

urlpatterns = [
    path("farms/<int:farm_id>/blocks/<int:block_id>/forecast-chart/", forecasts.block_chart, name="forecast_chart"),
    path("farms/<int:farm_id>/plan/crew-chart/", forecasts.crew, name="crew_chart"),
    path("farms/<int:farm_id>/plan/packer-chart/", forecasts.packer, name="packer_chart"),
    path("farms/<int:farm_id>/plan/weather-chart/", forecasts.weather, name="weather_chart"),
    path("farms/<int:farm_id>/plan/<slug:kind>.csv", forecasts.table, name="plan_table"),
]
