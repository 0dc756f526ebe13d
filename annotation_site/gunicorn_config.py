"""gunicorn's settings."""

import os

wsgi_app = "annotation_site.wsgi"
preload_app = True
worker_class = "gthread"  # browsers hold connections open, and an export may stream for minutes
workers = int(os.environ.get("WEB_CONCURRENCY") or min(max(os.cpu_count() or 1, 2), 4))
threads = 4
keepalive = 75
graceful_timeout = 3
loglevel = "warning"
logger_class = "annotation_site.gunicorn_log.Logger"
control_socket_disable = True
