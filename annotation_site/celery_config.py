"""Celery's settings. A message is only a wake-up: the database knows what is left to do."""

from django.conf import settings

broker_url = settings.BROKER_URL
broker_connection_retry_on_startup = True
broker_connection_max_retries = None
imports = ["generation.tasks"]
task_default_queue = "default"
task_ignore_result = True
worker_pool = "solo"  # torch and CUDA do not survive a fork
worker_prefetch_multiplier = 1
worker_enable_remote_control = False
worker_hijack_root_logger = False
