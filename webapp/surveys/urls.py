from django.urls import URLPattern, URLResolver, include, path

from webapp.surveys.videos import urls as video_urls
from webapp.surveys.views import labels, learning, lists, photos, review, uploads, walk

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

of_models = [
    path("", learning.models, name="models"),
    path("progress/", learning.progress, name="model_progress"),
    path("upload/", learning.upload, name="upload_model"),
    path("starter/use/", learning.use, name="use_starter"),
    path("<int:model_id>/use/", learning.use, name="use_model"),
    path("<int:model_id>/remove/", learning.remove, name="remove_model"),
    path("changeover/", learning.settle, name="settle_changeover"),
    path("<slug:layout>.zip", learning.download, name="training_set"),
]

in_farm: list[URLPattern | URLResolver] = [
    path("videos/", include(video_urls.urlpatterns)),
    path("upload/", uploads.upload, name="upload"),
    path("upload/file/", uploads.receive, name="receive"),
    path("upload/date/", uploads.give_date, name="give_date"),
    path("upload/latest/", uploads.latest, name="latest"),
    path("progress/", uploads.progress, name="progress"),
    path("photos/", lists.photo_list, name="photos"),
    path("photos/sort/", lists.sort, name="sort"),
    path("photos/change/", lists.change, name="change"),
    path("photos/<int:upload_id>/", include(of_photo)),
    path("walk/", walk.walk, name="walk"),
    path("walk/state/", walk.state, name="walk_state"),
    path("walk/count/", walk.count, name="walk_count"),
    path("walk/labels/", labels.labels, name="labels"),
    path("review/", review.queue, name="review_queue"),
    path("review/<int:upload_id>/", review.review, name="review"),
    path("review/<int:upload_id>/exclude/", review.exclude, name="exclude"),
    path("models/", include(of_models)),
]

urlpatterns = [
    path("walk/", walk.scan, name="scan"),
    path("offline.js", walk.offline_script, name="offline_script"),
    path("farms/samples/", uploads.try_samples, name="try_samples"),
    path("farms/<int:farm_id>/", include(in_farm)),
]
