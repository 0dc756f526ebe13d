"""The site's settings, with a data folder that no real site uses."""

import atexit
import os
import shutil
import tempfile

os.environ["REJOINDER_HOME"] = _home = tempfile.mkdtemp(prefix="rejoinder-test-")
os.environ.pop("REJOINDER_URL", None)
# Tests drop tables and empty queues, so they never follow a real site's variables.
for _name in ("DATABASE_URL", "CELERY_BROKER_URL"):
    os.environ.pop(_name, None)
if _url := os.environ.get("TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = _url
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop in the tests' thread
atexit.register(shutil.rmtree, _home, ignore_errors=True)

from annotation_site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
