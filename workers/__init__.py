"""Thin Celery tasks that own the detector and hand it to the services in webapp."""
