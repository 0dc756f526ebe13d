from django.urls import path

from evaluation.studies.pages import design, manage, recruit, start, watch

app_name = "studies"
urlpatterns = [
    path("studies/", start.listing, name="list"),
    path("studies/new/", start.new, name="new"),
    path("studies/<int:pk>/", watch.detail, name="detail"),
    path("studies/<int:pk>/design/", design.design, name="design"),
    path("studies/<int:pk>/practice/<int:number>/", design.practice, name="practice"),
    path("studies/<int:pk>/surface/", design.surface, name="surface"),
    path("studies/<int:pk>/launch/", design.launch, name="launch"),
    path("studies/<int:pk>/notes/", watch.notes, name="notes"),
    path("studies/<int:pk>/annotators/", recruit.recruit, name="recruit"),
    path("studies/<int:pk>/annotators/<int:number>/", watch.annotator, name="annotator"),
    path("studies/<int:pk>/links.csv", recruit.links, name="links"),
    path("studies/<int:pk>/payment.csv", recruit.payment, name="payment"),
    path("studies/<int:pk>/erase/", recruit.erase, name="erase"),
    path("studies/<int:pk>/state/", manage.state, name="state"),
    path("studies/<int:pk>/settings/", manage.settings, name="settings"),
    path("studies/<int:pk>/study.toml", manage.study_file, name="file"),
    path("studies/<int:pk>/clone/", start.copy, name="clone"),
]
