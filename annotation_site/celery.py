"""The worker's Celery app; `celery_config` holds its settings."""

from celery import Celery

app = Celery("rejoinder")
app.set_default()
