from django.contrib.auth import views as auth
from django.urls import include, path

from annotation_site import views

api = [
    path("", include("generation.api")),
    path("", include("evaluation.studies.api")),
    path("", include("evaluation.results.api")),
]

urlpatterns = [
    path("", include("evaluation.rating.urls")),  # first: most requests are annotators'
    path("", views.home, name="home"),
    path("healthz", views.health, name="health"),
    path("sign-in/", auth.LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("", include("generation.urls")),
    path("", include("evaluation.studies.urls")),
    path("", include("evaluation.results.urls")),
    path("api/", include(api)),
]
