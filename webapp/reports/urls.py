from django.urls import path

from webapp.reports import export_views, import_views

app_name = "reports"
urlpatterns = [
    path("farms/<int:farm_id>/import/", import_views.imports, name="imports"),
    path("farms/<int:farm_id>/import/<slug:kind>.csv", import_views.blank, name="blank"),
    path("farms/<int:farm_id>/import/drafts/<int:draft_id>/", import_views.draft, name="draft"),
    path("farms/<int:farm_id>/import/<int:batch_id>/undo/", import_views.undo, name="undo"),
    path("farms/<int:farm_id>/export/", export_views.exports, name="exports"),
    path("farms/<int:farm_id>/export/<slug:kind>.csv", export_views.download, name="download"),
]
