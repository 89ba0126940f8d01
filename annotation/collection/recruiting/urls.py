from django.urls import include, path

from annotation.collection.recruiting import prolific, sona
from annotation.collection.recruiting.views import participant, team

team_pages = [
    path("", team.recruiting, name="recruiting"),
    path("roster/", team.roster_page, name="roster"),
    path("roster/<int:person_id>/remove/", team.remove, name="roster-remove"),
    path("roster/invite/", team.invite, name="roster-invite"),
    path("links.csv", team.links, name="personal-links"),
    path("credit/", team.credit_report, name="credit"),
    path("credit.csv", team.credit_file, name="credit-file"),
]
participant_pages = [
    path("invited/<slug:key>/", participant.invitation, name="invitation"),
    path(
        "prolific/",
        participant.from_service,
        {"source": "prolific", "parameter": prolific.ID_PARAMETER, "pattern": prolific.ID},
        name="from-prolific",
    ),
    path(
        "sona/",
        participant.from_service,
        {"source": "sona", "parameter": sona.ID_PARAMETER, "pattern": sona.ID},
        name="from-sona",
    ),
    path("credit/", participant.give_name, name="credit-name"),
    path("reminders/", participant.reminders, name="reminders"),
    path("reminders/confirm/<slug:key>/", participant.confirm, name="reminders-confirm"),
    path("reminders/stop/<slug:key>/", participant.unsubscribe, name="unsubscribe"),
    path("reminded/<slug:key>/", participant.reminded, name="reminded"),
]
urlpatterns = [
    path("studies/<int:study_id>/recruiting/", include(team_pages)),
    path("s/<slug:code>/", include(participant_pages)),
]
