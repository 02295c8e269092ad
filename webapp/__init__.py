"""The Bluecast site: settings, URLs, the Celery app, and one Django app per subject."""
