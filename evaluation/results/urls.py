from django.urls import path

from evaluation.results import views

app_name = "results"
urlpatterns = [
    path("studies/<int:pk>/results/", views.overview, name="overview"),
    path("studies/<int:pk>/results/examples/", views.browse_examples, name="examples"),
    path("studies/<int:pk>/export/<slug:what>.<slug:format>", views.download, name="download"),
]
