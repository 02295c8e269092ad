from django.urls import include, path

from webapp.dashboards import farm_urls, forecast_urls, plotly_script, video_chart, video_rows
from webapp.dashboards.views import blocks, farms

app_name = "dashboards"

in_farm = [
    path("", farms.farm, name="farm"),
    path("videos/<int:video_id>/along/", video_chart.along_row, name="video_chart"),
    path("videos/<int:video_id>/rows.csv", video_rows.download, name="video_rows"),
    path("blocks/", blocks.blocks, name="blocks"),
    path("blocks/<int:block_id>/", blocks.block, name="block"),
    path("blocks/<int:block_id>/stages/", blocks.block_stages, name="block_stages"),
    path("rows/<int:row_id>/", blocks.row, name="row"),
    path("rows/<int:row_id>/stages/", blocks.row_stages, name="row_stages"),
]

urlpatterns = [
    path("", farms.home, name="home"),
    path("farms/", farms.farms, name="farms"),
    path("farms/<int:farm_id>/", include(in_farm)),
    *farm_urls.urlpatterns,
    *forecast_urls.urlpatterns,
    path(f"plotly-{plotly_script.VERSION}.js", plotly_script.plotly_script, name="plotly"),
]
