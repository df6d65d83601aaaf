"""Django settings, read from LINEAGE_* environment variables. docs/settings.md describes each."""

from pathlib import Path
from typing import Any

from graphapp.events.limits import MEGABYTE, Limits
from lineage_viewer import __version__
from lineage_viewer.config import durations, environment, kafka, logs, oidc, public_url

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries the templates and static files inside the package; a checkout has them beside it.
ASSET_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = False
LINEAGE_RELEASE = __version__

LINEAGE_ALLOWED_HOSTS = environment.comma_list("LINEAGE_ALLOWED_HOSTS")
LINEAGE_PUBLIC_URL = public_url.read()
if LINEAGE_PUBLIC_URL.origin:
    LINEAGE_ALLOWED_HOSTS.append(LINEAGE_PUBLIC_URL.host)
    CSRF_TRUSTED_ORIGINS = [LINEAGE_PUBLIC_URL.origin]
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *LINEAGE_ALLOWED_HOSTS]
LINEAGE_TRUSTED_PROXIES = environment.comma_list("LINEAGE_TRUSTED_PROXIES")
FORCE_SCRIPT_NAME = LINEAGE_PUBLIC_URL.prefix or None
if LINEAGE_PUBLIC_URL.is_https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = LINEAGE_PUBLIC_URL.origin.removeprefix("https://")
    # Producers and probes may come straight to the port, and a redirect would lose an event.
    SECURE_REDIRECT_EXEMPT = [r"(^|/)(api/v1[^/]*/|v1/traces|healthz$|metrics$)"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    # Whether HSTS covers subdomains, and is built into browsers, is for the domain's owner to say.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# Behind a proxy, listening on loopback keeps no one out.
LINEAGE_AUTH = environment.auth() or ("required" if LINEAGE_PUBLIC_URL.origin else "")
LINEAGE_OIDC = oidc.read()
AUTH_USER_MODEL = "graphapp.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
SESSION_ENGINE = "graphapp.access.sessions"
SESSION_COOKIE_NAME = "lineage_session"
SESSION_COOKIE_AGE = environment.whole_number("LINEAGE_SESSION_HOURS", 12) * 3600
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{LINEAGE_PUBLIC_URL.prefix}/"
CSRF_FAILURE_VIEW = "graphapp.pages.errors.csrf_failure"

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
LINEAGE_KAFKA = kafka.read()
LINEAGE_KEEP_EVENTS = durations.retention("LINEAGE_KEEP_EVENTS")
LINEAGE_KEEP_SPANS = min(filter(None, (durations.retention("LINEAGE_KEEP_SPANS"), LINEAGE_KEEP_EVENTS)), default=None)
LINEAGE_PRUNE_EVERY = durations.setting("LINEAGE_PRUNE_EVERY", "1d")

# Producers give up after 5 s, so a post to a busy store must go to the spool before then.
LINEAGE_BUSY_SECONDS = 3
LINEAGE_SPOOL_BYTES = environment.whole_number("LINEAGE_SPOOL_MB", 1024) * MEGABYTE
LINEAGE_QUERY_SECONDS = environment.whole_number("LINEAGE_QUERY_SECONDS", 30)
DATABASES = {"default": environment.database(DATA_DIR, LINEAGE_BUSY_SECONDS)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "lineage_viewer",  # for the commands that start a server or a worker
    "graphapp",
    "graphapp.pages",  # for its template tags
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "lineage_viewer.server.content_policy.set_content_policy",
    "lineage_viewer.server.middleware.check_host",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "lineage_viewer.server.middleware.route_on_raw_path",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "lineage_viewer.server.middleware.refuse_foreign_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "lineage_viewer.server.gate.Gate",
    "graphapp.pages.old_links.DropCredentials",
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
STATIC_URL = f"{LINEAGE_PUBLIC_URL.prefix}/static/"
STATICFILES_DIRS = [ASSET_DIR / "static"]
WHITENOISE_USE_FINDERS = True
# ES modules import each other by plain names, so browsers must revalidate each one or mix two releases.
WHITENOISE_MAX_AGE = 0
WHITENOISE_ALLOW_ALL_ORIGINS = False

LOGGING = logs.configuration()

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
    "SERVERS": [{"url": FORCE_SCRIPT_NAME}] if FORCE_SCRIPT_NAME else [],
    "POSTPROCESSING_HOOKS": ["graphapp.api.schema.describe_tokens"],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": True},
}
