import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
application = get_wsgi_application()

# With every view loaded, spare the collector all that never goes: going through it was a third of a large page's time.
get_resolver().check()
gc.collect()
gc.freeze()
