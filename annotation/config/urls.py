from django.urls import include, path

handler404 = "annotation.api.base.not_found"
urlpatterns = [
    path("", include("annotation.collection.urls")),
    path("", include("annotation.collection.team_urls")),
    path("", include("annotation.collection.recruiting.urls")),
    path("", include("annotation.collection.imports.urls")),
    path("", include("annotation.studies.urls")),
    path("", include("annotation.results.urls")),
    path("", include("annotation.api.urls")),
    path("", include("annotation.config.operations.urls")),
    path("", include("annotation.accounts.urls")),
]
