"""The site around the two apps: settings, accounts, processes and commands."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation_site.settings")
# Celery configures itself from this on first use, so that commands that queue nothing never import it.
os.environ.setdefault("CELERY_CONFIG_MODULE", "annotation_site.celery_config")
