"""Who may use each route. A route that is not here fails test_routes.py."""

OWNER = {"owner"}
ADMINS = {"owner", "admin"}
RESEARCHERS = {"owner", "researcher"}
TEAM = ADMINS | RESEARCHERS
OPERATOR = {"operator"}
SIGNED_IN = TEAM | OPERATOR | {"outsider"}
PARTICIPANT = {"participant"}
ANYONE = SIGNED_IN | PARTICIPANT | {"stranger"}
NOBODY = set()

# Who may read, who may use any other method, and the routes' names.
TABLE = [
    (
        OWNER,
        OWNER,
        """status copy-study items item item-expected item-exclusion subset add-items upload settings
        questions new-question question new-about-question about-question texts jobs team audit study-privacy
        planner apply-plan pilot pilot-change pilot-qr-code exclusion roster-remove personal-links
        results-control analysis-delete import-preview api:items api:item api:uploads api:upload""",
    ),
    (
        ADMINS,
        ADMINS,
        "attendance people person batches coverage flow roster-invite credit credit-file",
    ),
    (ADMINS, OWNER, "recruiting roster api:attendance"),
    (
        RESEARCHERS,
        RESEARCHERS,
        """results analyses analysis analysis-rerun analysis-report models model-use model-weights
        model-report media predict prediction exports export-download api:analyses api:analysis
        api:analysis-items api:current api:current-items api:exports api:export api:export-file
        api:models api:model api:model-file api:predictions""",
    ),
    (RESEARCHERS, OWNER, "api:media api:job api:prediction"),
    (TEAM, TEAM, "overview qr-code"),
    (TEAM, OWNER, "api:study api:status api:flow"),
    (SIGNED_IN, SIGNED_IN, "studies new-study import-votes account tokens api:studies"),
    (OPERATOR, OPERATOR, "all-jobs"),
    (
        PARTICIPANT,
        PARTICIPANT,
        "participant-media participant-home personal-qr-code calendar-file own-answers withdraw",
    ),
    # Open, or opened by a secret in the address or the body.
    (
        ANYONE,
        ANYONE,
        """login logout forgot-password new-password accept-invitation privacy api-reference openapi alive
        ready votes enter resume personal-link participant-sign-out invitation from-prolific from-sona
        credit-name reminders reminders-confirm unsubscribe reminded""",
    ),
    # Until the operator configures them.
    (NOBODY, NOBODY, "metrics oidc-start oidc-return"),
]
WHO_MAY = {name: (read, write) for read, write, names in TABLE for name in names.split()}
