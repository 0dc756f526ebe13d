from django.urls import path

from evaluation.rating import joining, preview, views

app_name = "rating"
urlpatterns = [
    path("r/<slug:token>/", views.home, name="home"),
    path("join/<slug:token>/", joining.join, name="join"),
    path("studies/<int:pk>/preview/", preview.preview, name="preview"),
]
