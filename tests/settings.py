"""The site's real settings on a throw-away data folder. DATABASE_URL and REDIS_URL still apply."""

import atexit
import os
import shutil
import tempfile

os.environ["BLUECAST_DATA_DIR"] = tempfile.mkdtemp(prefix="bluecast-tests-")
atexit.register(shutil.rmtree, os.environ["BLUECAST_DATA_DIR"], ignore_errors=True)

from webapp.settings import *  # noqa: F403
from webapp.settings import DATA_DIR, DATABASES

# A quick one for new passwords, and the real one for those in the kept backups.
PASSWORD_HASHERS = [f"django.contrib.auth.hashers.{name}PasswordHasher" for name in ("MD5", "PBKDF2")]
if not os.environ.get("REDIS_URL"):
    CELERY_BROKER_URL = "memory://localhost"
    CELERY_BROKER_TRANSPORT = "memory"
    CELERY_BROKER_TRANSPORT_OPTIONS = {}
OPEN_METEO_URL = "unset:"  # no test may reach the real service
WHITENOISE_AUTOREFRESH = True  # skips the scan of static files that each test client would repeat

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in real use: threads cannot wait for each other on a database in memory.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
