"""What every request has in common: a strict content policy, a bound on its size, and failures explained."""

import logging
import sys
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

from csrr_model.errors import Refusal
from csrr_model.sources import MAX_BYTES, MB
from generation.outages import describe_outage

Handler = Callable[[HttpRequest], HttpResponse]
POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
log = logging.getLogger(__name__)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def bounded_bodies(get_response: Handler) -> Handler:
    """The CSRF check spools a whole upload to the disk that holds the ratings, before any view can refuse it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        size = int(length) if length.isdecimal() else 0
        if size > MAX_BYTES + MB:  # the form's other fields take a little too
            message = f"An upload may have {MAX_BYTES // MB:,} MB at most. Nothing was stored."
            return _explain(request, "That file is too large", message, status=413)
        # The API reads a body only after it has checked the token.
        if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and not _for_api(request) and request.user.is_anonymous:
            return _explain(
                request, "Sign in first", "Only researchers can send files. Nothing was stored.", status=413
            )
        return get_response(request)

    return middleware


class ExplainFailures(MiddlewareMixin):
    """Answers a refusal with 400 and an outage with 503. Neither page may touch the database."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Refusal):
            return _explain(request, "That cannot be done", str(exception), status=400)
        if outage := describe_outage(exception):
            log.error("%s %s: %s", request.method, request.path, exception)
            return _explain_outage(request, outage)
        return None


def server_error(request: HttpRequest) -> HttpResponse:
    """An outage can also strike outside the view: in reading or saving a session, or in spooling an upload."""
    if (error := sys.exception()) and (outage := describe_outage(error)):
        return _explain_outage(request, outage)
    return defaults.server_error(request)


def _explain_outage(request: HttpRequest, outage: str) -> HttpResponse:
    return _explain(request, "Please try again", outage, status=503)


def _explain(request: HttpRequest, title: str, message: str, status: int) -> HttpResponse:
    if _for_api(request):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(render_to_string("site/error.html", {"title": title, "message": message}), status=status)


def _for_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")
