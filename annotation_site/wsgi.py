from django.core.wsgi import get_wsgi_application
from django.urls import reverse

application = get_wsgi_application()
reverse("home")  # imports every view now, so that the first annotator does not wait for it
