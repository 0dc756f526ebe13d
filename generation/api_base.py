"""What all parts of the REST API share."""

from typing import Any

from rest_framework import exceptions, views
from rest_framework.pagination import PageNumberPagination
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from csrr_model.errors import Refusal


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class IsAdmin(BasePermission):
    message = "Only an admin may do this."

    def has_permission(self, request: Request, view: views.APIView) -> bool:
        return bool(request.user and request.user.is_superuser)


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    """A refusal is a 400 with `{"detail": message}`."""
    if isinstance(error, Refusal):
        error = exceptions.ParseError(str(error))
    return views.exception_handler(error, context)
