from django.urls import include, path

from annotation.api.views import analyses, exports, items, jobs, models, reference, studies, tokens

study = [
    path("", studies.OneStudy.as_view(), name="study"),
    path("status/", studies.Status.as_view(), name="status"),
    path("attendance/", studies.Attendance.as_view(), name="attendance"),
    path("flow/", studies.Flow.as_view(), name="flow"),
    path("items/", items.Items.as_view(), name="items"),
    path("items/<int:item_id>/", items.OneItem.as_view(), name="item"),
    path("media/<str:key>", items.MediaFile.as_view(), name="media"),
    path("uploads/", items.Uploads.as_view(), name="uploads"),
    path("uploads/<slug:key>/", items.OneUpload.as_view(), name="upload"),
    path("analyses/", analyses.Analyses.as_view(), name="analyses"),
    path("analyses/<int:analysis_id>/", analyses.OneAnalysis.as_view(), name="analysis"),
    path("analyses/<int:analysis_id>/items/", analyses.ItemResults.as_view(), name="analysis-items"),
    path("analyses/current/", analyses.CurrentAnalysis.as_view(), name="current"),
    path("analyses/current/items/", analyses.CurrentItemResults.as_view(), name="current-items"),
    path("exports/", exports.Exports.as_view(), name="exports"),
    path("exports/<int:export_id>/", exports.OneExport.as_view(), name="export"),
    path("exports/<int:export_id>/file/", exports.ExportFile.as_view(), name="export-file"),
    path("models/", models.Models.as_view(), name="models"),
    path("models/<int:run_id>/", models.OneModel.as_view(), name="model"),
    path("models/<int:run_id>/file/", models.ModelFile.as_view(), name="model-file"),
    path("predictions/", models.Predictions.as_view(), name="predictions"),
    path("predictions/<int:prediction_id>/", models.OnePrediction.as_view(), name="prediction"),
    path("jobs/<int:job_id>/", jobs.OneJob.as_view(), name="job"),
]
routes = [
    path("studies/", studies.Studies.as_view(), name="studies"),
    path("studies/<int:study_id>/", include(study)),
]
urlpatterns = [
    path("api/", reference.reference, name="api-reference"),
    path("api/openapi.json", reference.openapi, name="openapi"),
    path("api/v1/", include((routes, "api"))),
    path("account/tokens/", tokens.tokens, name="tokens"),
]
