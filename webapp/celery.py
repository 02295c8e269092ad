import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # they would load every view into every worker

app = Celery("bluecast")
app.config_from_object("django.conf:settings", namespace="CELERY")
