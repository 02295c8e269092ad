from django.urls import URLPattern, URLResolver, include, path

from webapp.surveys.views import lists, photos, uploads

app_name = "surveys"

of_photo = [
    path("", photos.photo, name="photo"),
    path("thumbnail.jpg", photos.picture, {"size": "thumbnail"}, name="thumbnail"),
    path("preview.jpg", photos.picture, {"size": "preview"}, name="preview"),
    path("original", photos.picture, {"size": "original"}, name="original"),
    path("progress/", photos.progress, name="photo_progress"),
    path("retry/", photos.retry, name="retry"),
    path("count-anyway/", photos.count_anyway, name="count_anyway"),
    path("remove/", photos.remove, name="remove"),
]

in_farm: list[URLPattern | URLResolver] = [
    path("upload/", uploads.upload, name="upload"),
    path("upload/file/", uploads.receive, name="receive"),
    path("upload/date/", uploads.give_date, name="give_date"),
    path("upload/latest/", uploads.latest, name="latest"),
    path("progress/", uploads.progress, name="progress"),
    path("photos/", lists.photo_list, name="photos"),
    path("photos/sort/", lists.sort, name="sort"),
    path("photos/change/", lists.change, name="change"),
    path("photos/<int:upload_id>/", include(of_photo)),
]

urlpatterns = [
    path("farms/samples/", uploads.try_samples, name="try_samples"),
    path("farms/<int:farm_id>/", include(in_farm)),
]
