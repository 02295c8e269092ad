"""One settings file. With no environment it is a one-machine site; docs/commands.md lists the variables."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import django_stubs_ext
import environ

from webapp import datadir

django_stubs_ext.monkeypatch()  # lets annotations such as ModelForm[Farm] run

env = environ.FileAwareEnv()  # NAME_FILE may name a file that holds the value of NAME
PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = datadir.prepare(Path(env.str("BLUECAST_DATA_DIR", "") or "~/.bluecast"))

SECRET_KEY = env.str("BLUECAST_SECRET_KEY", "").strip() or datadir.secret_key(DATA_DIR)
DEBUG = env.bool("BLUECAST_DEBUG", False)

# The address that people type, for links in mail and in the terminal.
SITE_URL = env.str("BLUECAST_URL", "http://localhost:8000").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", urlsplit(SITE_URL).hostname or "localhost"]
ALLOWED_HOSTS += env.list("BLUECAST_ALLOWED_HOSTS", default=[])
HTTPS = SITE_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
# The two would bind every other name under the co-operative's domain to HTTPS, which is not this site's to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Whose X-Forwarded-For names the visitor. The site speaks no TLS itself, so with HTTPS only a proxy reaches it.
TRUSTED_PROXY = env.str("BLUECAST_TRUSTED_PROXY", "") or ("*" if HTTPS else "")
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
# Browsers ignore this header on plain HTTP, as on a farm's own network, and log an error about it.
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin" if HTTPS else None
SESSION_COOKIE_AGE = 60 * 24 * 3600  # a scout signs in once a harvest

INSTALLED_APPS = [
    "webapp.accounts",
    "webapp.farms",
    "webapp.surveys",
    "webapp.devices",
    "webapp.forecasts",
    "webapp.reports",
    "webapp.dashboards",
    "webapp.operations",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "webapp.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "webapp.middleware.own_language",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "webapp.urls"
WSGI_APPLICATION = "webapp.wsgi.application"

# The wheel carries the checkout's top-level templates/ inside this package.
TEMPLATES_DIR = PACKAGE_DIR / "templates" if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATES_DIR],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "webapp.dashboards.templatetags.bluecast",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
FORM_RENDERER = "webapp.dashboards.form_renderer.Renderer"

DATABASES: dict[str, dict[str, Any]]
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL") | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}
    DATABASES["default"]["PASSWORD"] = DATABASES["default"].get("PASSWORD") or env.str("DATABASE_PASSWORD", "").strip()
    # A server that vanishes without a word is noticed within a minute, not after the system's two hours.
    patience = {"connect_timeout": 5, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
    DATABASES["default"]["OPTIONS"] = patience | DATABASES["default"].get("OPTIONS", {})
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "bluecast.sqlite3"}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # IMMEDIATE makes a writer wait its turn at BEGIN; a deferred one fails at once with "database is locked".
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "dashboards:home"
LOGOUT_REDIRECT_URL = LOGIN_URL

# By person and address together: a whole farm office shares one address, and a stranger must not lock out the owner.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_FORM_FIELD = "username"
AXES_USERNAME_CALLABLE = "webapp.accounts.services.throttled_name"
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("es", "Español")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"
USE_TZ = True

STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # serves from the package itself, so there is no collectstatic step

# Media has no URL of its own: views check membership and then stream from storage.
MEDIA_ROOT = DATA_DIR / "media"
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "webapp.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if env.str("S3_BUCKET", ""):
    STORAGES["default"] = {
        "BACKEND": "webapp.bucket.Bucket",
        "OPTIONS": {
            "bucket_name": env.str("S3_BUCKET"),
            "endpoint_url": env.str("S3_ENDPOINT_URL", "") or None,
        },
    }
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20  # JSON bodies: a device's batch, a reviewed photo
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # a form that ticks every row or photo of a block

OPEN_METEO_URL = env.str("BLUECAST_OPEN_METEO_URL", "")  # a server of one's own, in place of the public ones

MAIL_CONFIGURED = bool(env.str("EMAIL_URL", ""))
vars().update(env.email_url_config(env.str("EMAIL_URL", "") or "dummymail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("BLUECAST_MAIL_FROM", f"Bluecast <bluecast@{urlsplit(SITE_URL).hostname}>")

CELERY_BROKER_URL = env.str("REDIS_URL", "") or "filesystem://localhost"
if "@" not in CELERY_BROKER_URL and (redis_password := env.str("REDIS_PASSWORD", "").strip()):
    CELERY_BROKER_URL = CELERY_BROKER_URL.replace("://", f"://:{quote(redis_password, safe='')}@", 1)
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if CELERY_BROKER_URL.startswith("filesystem:"):
    CELERY_BROKER_TRANSPORT = "webapp.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(DATA_DIR / "broker/messages"),
        "data_folder_out": str(DATA_DIR / "broker/messages"),
        "control_folder": str(DATA_DIR / "broker/control"),
        "polling_interval": 0.2,
    }
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 10, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the sweeper repeats a lost call
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # no task is acknowledged late; quiets a warning
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "webapp.logs.WithoutSecrets", "fmt": "{asctime} {levelname} {name}: {message}", "style": "{"}
    },
    "filters": {"brief": {"()": "webapp.logs.Brief"}, "outages": {"()": "webapp.logs.BriefOutages"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["outages"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "webapp": {"level": env.str("BLUECAST_LOG_LEVEL", "INFO")},
        "workers": {"level": env.str("BLUECAST_LOG_LEVEL", "INFO")},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # a 404's path may be a mistyped invitation link, in any shape
        "django.security.DisallowedHost": {"filters": ["brief"]},
        "waitress.queue": {"level": "ERROR"},  # a burst of uploads is normal
    },
}
