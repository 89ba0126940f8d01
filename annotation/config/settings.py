"""Settings, all from the environment and all optional. docs/running.md lists them."""

from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.db.backends.signals import connection_created
from django.http.request import split_domain_port

import frontend
from annotation.accounts.configuration import check_provider
from annotation.config.address import public_url
from annotation.config.database import without_jit
from annotation.config.home import home_folder, stored_secret
from annotation.config.operations.requests import without_paths

env = environ.Env()
FRONTEND = Path(frontend.__file__).parent
HOME = home_folder()

SECRET_KEY = env.str("PLURIVOX_SECRET_KEY", "") or stored_secret(HOME / "secret-key")
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]

# The address that people type, when it is not this machine's own. All that depends on it follows from it.
PUBLIC_URL = public_url(env.str("PLURIVOX_PUBLIC_URL", ""))
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(PUBLIC_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
HTTPS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https:")
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if HTTPS else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
# These two would extend HSTS to subdomains and to browsers' built-in lists, which is for the domain's owner.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# How many proxies add to X-Forwarded-For. The server has no TLS of its own, so https means at least one.
PROXIES = env.int("PLURIVOX_PROXIES", int(HTTPS))
METRICS_TOKEN = env.str("PLURIVOX_METRICS_TOKEN", "")

INSTALLED_APPS = [
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "annotation.config.static_files.Collecting",
    "annotation.jobs",
    "annotation.studies",
    "annotation.accounts",
    "annotation.collection",
    "annotation.collection.recruiting",
    "annotation.results",
    "annotation.api",
]
MIDDLEWARE = [
    "annotation.config.operations.requests.behind_proxy",
    "django.middleware.security.SecurityMiddleware",
    "annotation.config.operations.requests.log_requests",
    "annotation.config.operations.shortcut.shortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotation.accounts.guard.guard",
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "blob:"],
        "media-src": ["'self'", "blob:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
ROOT_URLCONF = "annotation.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "annotation.studies.access.study_context",
            ]
        },
    }
]

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "plurivox.sqlite3"}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A transaction that takes the write lock at its start waits its turn; one that upgrades later fails.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DATABASES["default"]["CONN_MAX_AGE"] = None
connection_created.connect(without_jit)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "studies"
PASSWORD_RESET_TIMEOUT = 3600
DATA_UPLOAD_MAX_MEMORY_SIZE = 2_600_000
# Only a request that accounts.guard has admitted can write to the disk.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]

OIDC_ISSUER = env.str("PLURIVOX_OIDC_ISSUER", "")
OIDC_CLIENT_ID = env.str("PLURIVOX_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = env.str("PLURIVOX_OIDC_CLIENT_SECRET", "")
OIDC_NAME = env.str("PLURIVOX_OIDC_NAME", "") or "your institution"
check_provider(OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET)

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
SPECTACULAR_SETTINGS = {
    "TITLE": "Plurivox",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
    "ENUM_NAME_OVERRIDES": {
        "StudyStatus": "annotation.studies.models.Study.Status",
        "JobStatus": "annotation.jobs.models.Job.Status",
    },
}

TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("es", "Español")]
LOCALE_PATHS = [FRONTEND / "locale"]

STATIC_URL = "/static/"
STATIC_ROOT = HOME / "static"
STATICFILES_DIRS = [FRONTEND / "static"]
MEDIA_ROOT = HOME / "files"
STORAGES = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"allow_overwrite": True},  # A name is a hash or a random key, and must stay as given.
    },
    "staticfiles": {"BACKEND": "annotation.config.static_files.Storage"},
}
if bucket := env.str("PLURIVOX_S3_BUCKET", ""):
    # boto3 reads the endpoint, region and keys from the usual AWS_ variables.
    STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": bucket}}
    AWS_S3_MAX_MEMORY_SIZE = 8 * 2**20

REDIS_URL = env.str("REDIS_URL", "")
BACKBONE = env.str("PLURIVOX_BACKBONE", "")

SENDS_EMAIL = bool(env.str("EMAIL_URL", ""))
if SENDS_EMAIL:
    vars().update(env.email_url("EMAIL_URL"))
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env.str("PLURIVOX_EMAIL_FROM", "") or (
    f"Plurivox <plurivox@{urlsplit(PUBLIC_URL).hostname or 'localhost'}>"
)

# An owner gives the address that credit is sent to, so the operator says which ones this server may call.
SONA_SITES = [
    host if "://" in host else f"https://{host}"
    for host in (each.strip().lower().rstrip("/") for each in env.list("PLURIVOX_SONA_HOSTS", default=[]))
]

# What the scheduler runs, and every how many seconds.
PERIODIC_JOBS = {
    "annotation.accounts.tidying.delete_expired": 3600,
    "annotation.collection.deleting.finish_deletions": 3600,
    "annotation.collection.recruiting.retention.purge_identities": 3600,
    "annotation.collection.judging.close_overdue_batches": 600,
    "annotation.collection.recruiting.alerts.send_alerts": 300,
    "annotation.collection.recruiting.reminders.send_reminders": 600,
    "annotation.collection.recruiting.sona.grant_due_credits": 300,
    "annotation.studies.importing.uploads.discard_old_uploads": 6 * 3600,
    "annotation.results.training.retrain_where_due": env.int("PLURIVOX_RETRAIN_CHECK_SECONDS", 300),
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "filters": {"paths": {"()": "django.utils.log.CallbackFilter", "callback": without_paths}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["paths"]}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        # Only our own say more when asked: libraries would log addresses with keys in them.
        **{
            name: {"level": env.str("PLURIVOX_LOG_LEVEL", "WARNING").upper()}
            for name in ("annotation", "plurivox")
        },
        "django.request": {"level": "ERROR"},  # A refused request is routine.
    },
}
