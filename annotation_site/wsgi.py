from importlib import import_module

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

application = get_wsgi_application()
# Imported once, before gunicorn forks, so that no request waits for every view, or for NumPy and SciPy.
reverse("home")
import_module("evaluation.results.summary")
