from django.urls import path

from webapp.surveys.views import video_uploads, videos

urlpatterns = [
    path("", videos.video_list, name="videos"),
    path("add/", video_uploads.add, name="add_video"),
    path("add/offer/", video_uploads.offer, name="offer_video"),
    path("files/<int:file_id>/", videos.download, name="video_file"),
    path("files/<int:file_id>/<int:index>", video_uploads.chunk, name="video_chunk"),
    path("files/<int:file_id>/remove/", video_uploads.remove_file, name="remove_video_file"),
    path("<int:video_id>/", videos.video, name="video"),
    path("<int:video_id>/progress/", videos.progress, name="video_progress"),
    path("<int:video_id>/<int:picture_id>.jpg", videos.picture, name="video_picture"),
    path("<int:video_id>/count/", videos.count, name="video_count"),
    path("<int:video_id>/remove/", videos.remove, name="video_remove"),
]
