"""The REST API for all that a researcher does with a study."""

from django.urls import path

from evaluation.studies.api.annotators import Annotators
from evaluation.studies.api.studies import Studies, StudyFiles
from evaluation.studies.lifecycle import VERBS

ONE = "studies/<int:pk>/"
urlpatterns = [
    path("studies/", Studies.as_view({"get": "list", "post": "create"})),
    path("studies/from-file/", StudyFiles.as_view({"post": "create"})),
    path(ONE, Studies.as_view({"get": "retrieve", "patch": "partial_update", "delete": "destroy"})),
    *(path(f"{ONE}{name}/", Studies.as_view({"get": name})) for name in ("file", "review", "progress", "notes")),
    *(path(f"{ONE}{name}/", Studies.as_view({"post": name})) for name in ("launch", "extend", "clone")),
    *(path(f"{ONE}{verb}/", Studies.as_view({"post": "set_state"}), {"state": state}) for state, verb in VERBS.items()),
    path(f"{ONE}open-link/", Studies.as_view({"put": "open_link"})),
    path(f"{ONE}sharing/", Studies.as_view({"put": "share"})),
    path(f"{ONE}annotators/", Annotators.as_view({"get": "list", "post": "create"})),
    path(f"{ONE}annotators/<int:number>/", Annotators.as_view({"get": "retrieve"})),
    path(f"{ONE}annotators/<int:number>/<slug:verb>/", Annotators.as_view({"post": "act"})),
    path(f"{ONE}identities/", Annotators.as_view({"delete": "erase_all"})),
    *(path(f"{ONE}{name}/", Annotators.as_view({"get": name})) for name in ("links", "payment")),
]
