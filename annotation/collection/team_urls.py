from django.urls import include, path

from annotation.collection.views import attendance, pilot, planner, privacy

PERSON = "attendance/people/<slug:pseudonym>/"

of_study = [
    path("attendance/", attendance.attendance, name="attendance"),
    path("attendance/people/", attendance.people, name="people"),
    path(PERSON, attendance.person, name="person"),
    path(PERSON + "exclusion/", attendance.exclusion, name="exclusion"),
    path(PERSON + "<int:number>/exclusion/", attendance.exclusion, name="exclusion"),
    path("attendance/batches/", attendance.batches, name="batches"),
    path("attendance/coverage/", attendance.coverage, name="coverage"),
    path("attendance/flow/", attendance.flow, name="flow"),
    path("settings/planner/", planner.planner, name="planner"),
    path("settings/planner/apply/", planner.apply, name="apply-plan"),
    path("settings/privacy/", privacy.privacy, name="study-privacy"),
    path("pilot/", pilot.pilot, name="pilot"),
    path("pilot/change/", pilot.change, name="pilot-change"),
    path("pilot/qr-code.svg", pilot.qr_code, name="pilot-qr-code"),
]
urlpatterns = [path("studies/<int:study_id>/", include(of_study))]
