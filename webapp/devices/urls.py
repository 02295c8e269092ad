from django.urls import path

from webapp.devices import views

app_name = "devices"
urlpatterns = [
    path("farms/<int:farm_id>/devices/", views.devices, name="list"),
    path("farms/<int:farm_id>/devices/<int:device_id>/", views.device, name="device"),
    path("farms/<int:farm_id>/observations/<int:observation_id>/picture", views.picture, name="picture"),
]
