"""Django settings, read from LINEAGE_* environment variables. docs/settings.md describes each."""

from pathlib import Path
from typing import Any

from graphapp.events.limits import MEGABYTE, Limits
from lineage_viewer import environment

environment.refuse_unsupported_auth()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries the templates and static files inside the package; a checkout has them beside it.
ASSET_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = False

LINEAGE_ALLOWED_HOSTS = environment.comma_list("LINEAGE_ALLOWED_HOSTS")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *LINEAGE_ALLOWED_HOSTS]

LINEAGE_LIMITS = Limits(
    event_bytes=environment.whole_number("LINEAGE_MAX_EVENT_MB", Limits.event_bytes // MEGABYTE) * MEGABYTE,
    request_bytes=environment.whole_number("LINEAGE_MAX_REQUEST_MB", Limits.request_bytes // MEGABYTE) * MEGABYTE,
    nesting=environment.whole_number("LINEAGE_MAX_NESTING", Limits.nesting),
)
LINEAGE_UPLOAD_BYTES = environment.whole_number("LINEAGE_MAX_UPLOAD_MB", 10240) * MEGABYTE
DATA_UPLOAD_MAX_MEMORY_SIZE = LINEAGE_LIMITS.request_bytes
# OpenLineage's file transport writes a file for each event.
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000

LINEAGE_BROKER_URL = environment.broker_url()
# Producers give up after 5 s, so a busy store must be reported before then.
LINEAGE_BUSY_SECONDS = 3
DATABASES = {"default": environment.database(DATA_DIR, LINEAGE_BUSY_SECONDS)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "graphapp",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "lineage_viewer.middleware.check_host",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "lineage_viewer.middleware.route_on_raw_path",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "lineage_viewer.urls"
# A redirect would turn a producer's POST into a GET and lose the event.
APPEND_SLASH = False

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSET_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]
STATIC_URL = "static/"
STATICFILES_DIRS = [ASSET_DIR / "static"]
WHITENOISE_USE_FINDERS = True
# ES modules import each other by plain names, so browsers must revalidate each one or mix two releases.
WHITENOISE_MAX_AGE = 0
WHITENOISE_ALLOW_ALL_ORIGINS = False

# With DEBUG off Django would mail errors to the admins and print nothing.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "UNAUTHENTICATED_USER": None,
    "DEFAULT_RENDERER_CLASSES": ["graphapp.api.rendering.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "graphapp.api.rendering.IgnoreAccept",
    "EXCEPTION_HANDLER": "graphapp.api.errors.handle_exception",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    # `format` is one of our own parameters.
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Lineage Viewer API",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "PREPROCESSING_HOOKS": ["graphapp.api.schema.each_route_once"],
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": True},
}
