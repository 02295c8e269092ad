"""Pixels to berries. Free of Django and Celery, so that it also runs on field devices."""
