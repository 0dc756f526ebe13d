"""The worker's Celery app; `celery_config` holds its settings."""

import warnings

from celery import Celery
from celery.exceptions import SecurityWarning
from kombu.transport import sqlalchemy

sqlalchemy.Transport.polling_interval = 0.2  # seconds; this transport rejects it as an option
warnings.filterwarnings("ignore", category=SecurityWarning)  # about pickled messages under root; ours are JSON

app = Celery("rejoinder")
app.set_default()
