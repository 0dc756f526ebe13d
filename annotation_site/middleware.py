"""What every response has in common: a strict content policy, and failures explained."""

import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from csrr_model.errors import Refusal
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


class ExplainFailures(MiddlewareMixin):
    """Answers a refusal with 400 and an outage with 503. Neither page may touch the database."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Refusal):
            return _explain(request, "That cannot be done", str(exception), status=400)
        if outage := describe_outage(exception):
            log.error("%s %s: %s", request.method, request.path, exception)
            return _explain(request, "Please try again", outage, status=503)
        return None


def _explain(request: HttpRequest, title: str, message: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(render_to_string("site/error.html", {"title": title, "message": message}), status=status)
