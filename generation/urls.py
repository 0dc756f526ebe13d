from django.urls import path

from generation.models import Corpus, Job, System
from generation.pages import common, corpora, jobs, systems, uploads

app_name = "generation"
urlpatterns = [
    path("corpora/", corpora.index, name="corpora"),
    path("corpora/new/", uploads.new_corpus, name="new-corpus"),
    path("corpora/<int:pk>/", corpora.detail, name="corpus"),
    path("corpora/<int:pk>/share/", common.share, {"model": Corpus}),
    path("corpora/<int:pk>/delete/", common.delete, {"model": Corpus}),
    path("systems/", systems.index, name="systems"),
    path("systems/new/", systems.new, name="new-system"),
    path("systems/new/<slug:kind>/", systems.new, name="new-system"),
    path("systems/<int:pk>/", systems.detail, name="system"),
    path("systems/<int:pk>/rename/", systems.rename, name="rename"),
    path("systems/<int:pk>/share/", common.share, {"model": System}),
    path("systems/<int:pk>/delete/", common.delete, {"model": System}),
    path("trials/<int:pk>/", systems.trial, name="trial"),
    path("jobs/", jobs.index, name="jobs"),
    path("jobs/new/", jobs.new, name="new-job"),
    path("jobs/upload/", uploads.new_responses, name="upload-job"),
    path("jobs/<int:pk>/", jobs.detail, name="job"),
    path("jobs/<int:pk>/progress/", jobs.status, name="progress"),
    path("jobs/<int:pk>/cancel/", jobs.change, {"action": "cancel"}, name="cancel"),
    path("jobs/<int:pk>/retry/", jobs.change, {"action": "retry"}, name="retry"),
    path("jobs/<int:pk>/reference/", jobs.change, {"action": "reference"}, name="reference"),
    path("jobs/<int:pk>/extend/", jobs.extend, name="extend"),
    path("jobs/<int:pk>/outputs/", uploads.new_outputs, name="outputs"),
    path("jobs/<int:pk>/remove/<int:system_pk>/", jobs.remove_system, name="remove"),
    path("jobs/<int:pk>/export/<slug:what>/", jobs.export, name="export"),
    path("jobs/<int:pk>/share/", common.share, {"model": Job}),
    path("jobs/<int:pk>/delete/", common.delete, {"model": Job}),
    path("uploads/<int:pk>/", uploads.detail, name="upload"),
    path("uploads/<int:pk>/confirm/", uploads.confirm, name="confirm"),
    path("uploads/<int:pk>/discard/", uploads.discard, name="discard"),
]
