"""Corpora, systems, jobs and uploads in the REST API."""

from rest_framework.routers import SimpleRouter

from generation.api.corpora import Corpora
from generation.api.jobs import Jobs
from generation.api.systems import Systems, Trials
from generation.api.uploads import Uploads

router = SimpleRouter(use_regex_path=False)
router.register("corpora", Corpora, "api-corpus")
router.register("systems", Systems, "api-system")
router.register("trials", Trials, "api-trial")
router.register("jobs", Jobs, "api-job")
router.register("uploads", Uploads, "api-upload")
urlpatterns = router.urls
