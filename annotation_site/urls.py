from django.contrib.auth import views as auth
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from annotation_site import views
from annotation_site.accounts import views as accounts

handler500 = "annotation_site.middleware.server_error"

api: list[URLPattern | URLResolver] = [
    path("", include("generation.api")),
    path("", include("evaluation.studies.api")),
    path("", include("evaluation.results.api")),
    path("", include("annotation_site.accounts.api")),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(template_name="site/api_docs.html"), name="api-docs"),
]

urlpatterns = [
    path("", include("evaluation.rating.urls")),  # first: most requests are annotators'
    path("", views.home, name="home"),
    path("healthz", views.health, name="health"),
    path("sign-in/", auth.LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("welcome/<uidb64>/<token>/", accounts.Welcome.as_view(), name="welcome"),
    path("account/", accounts.account, name="account"),
    path("people/", accounts.everybody, name="people"),
    path("people/<int:pk>/", accounts.change_person, name="person"),
    path("log/", accounts.log, name="log"),
    path("", include("generation.urls")),
    path("", include("evaluation.studies.urls")),
    path("", include("evaluation.results.urls")),
    path("api/", include(api)),
]
