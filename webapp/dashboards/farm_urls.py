from django.urls import URLPattern, URLResolver, include, path

from webapp.dashboards.views import explore, farms, mail, positions, report

in_farm = [
    path("weeks-chart/", farms.weeks, name="weeks_chart"),
    path("tables/<slug:kind>.csv", farms.table, name="table"),
    path("blocks/map/", explore.map_of_rows, name="map"),
    path("blocks/map/chart/", explore.map_figure, name="map_chart"),
    path("blocks/map/rows.geojson", explore.geojson, name="geojson"),
    path("blocks/map/positions/", positions.choose, name="positions"),
    path("blocks/map/positions/<int:draft_id>/", positions.preview, name="positions_draft"),
    path("blocks/map/positions/<int:draft_id>/chart/", positions.preview_figure, name="positions_chart"),
    path("blocks/heat-map/", explore.heat_map, name="heat_map"),
    path("blocks/heat-map/chart/", explore.heat_map_figure, name="heat_map_chart"),
    path("blocks/compare/", explore.compare, name="compare"),
    path("blocks/compare/chart/", explore.compare_figure, name="compare_chart"),
    path("report/", report.report, name="report"),
    path("report/notes/<int:note_id>/", report.edit_note, name="edit_note"),
    path("weekly-email/", mail.choose, name="weekly_mail"),
]

urlpatterns: list[URLPattern | URLResolver] = [
    path("farms/<int:farm_id>/", include(in_farm)),
    path("weekly-email/stop/<uuid:token>/", mail.stop, name="stop_mail"),
]
