"""Participants, their batches and their votes."""

import re
import secrets

from django.db import models
from django.utils import timezone

from annotation.studies.models import ConsentForm, Item, Question, Study, StudyDay, random_code


def random_token() -> str:
    return secrets.token_urlsafe(16)


def random_pseudonym() -> str:
    # Not a serial number, which would tell the order in which people joined.
    return "p" + random_code(8)


def personal_code(typed: str) -> str:
    """As it is stored, whatever capitals, spaces and dashes it was typed with."""
    return re.sub("[^a-z0-9]", "", typed.lower())


class Participant(models.Model):
    class Kind(models.TextChoices):
        MAIN = "main"
        PILOT = "pilot"
        TEST = "test"  # A team member trying the study out.

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    kind = models.CharField(max_length=5, choices=Kind, default=Kind.MAIN)
    simulated = models.BooleanField(default=False)
    pseudonym = models.CharField(max_length=20, default=random_pseudonym)
    token = models.CharField(max_length=30, unique=True, default=random_token)  # Their cookie holds it.
    code = models.CharField(max_length=20, unique=True, default=random_code)  # Typed on a second device.
    language = models.CharField(max_length=10, default="en")
    answer_order = models.PositiveIntegerField(default=0)  # A row of a Latin square. 0 is the study's order.
    about = models.JSONField(null=True, blank=True)  # {about-question's name: label}, once they were asked.
    prepared = models.BooleanField(default=False)  # Has been through the instructions and the practice.
    excluded = models.CharField(max_length=200, blank=True)  # The reason.
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_person_per_pseudonym")
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Consent(models.Model):
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="consents")
    form = models.ForeignKey(ConsentForm, models.RESTRICT, related_name="consents")
    language = models.CharField(max_length=10)
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "form"], name="one_consent_per_form")]


class BatchQuerySet(models.QuerySet["Batch"]):
    def main(self) -> "BatchQuerySet":
        """Leave out the pilot and the team's test runs."""
        return self.filter(participant__kind=Participant.Kind.MAIN)

    def included(self) -> "BatchQuerySet":
        return self.main().filter(excluded="", participant__excluded="")


class Batch(models.Model):
    class Origin(models.TextChoices):
        DEALT = "dealt"
        FILE = "file"
        UNBATCHED = "unbatched"  # All of one person's votes, from a file with no batches.

    study = models.ForeignKey(Study, models.CASCADE, related_name="batches", db_index=False)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="batches", db_index=False)
    key = models.CharField(max_length=30, unique=True, default=random_token)
    number = models.PositiveIntegerField()  # 1 for this person's first.
    date = models.DateField()  # In the study's time zone.
    day = models.ForeignKey(StudyDay, models.RESTRICT, null=True, related_name="batches")  # Main study only.
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.DEALT)
    calendar_set = models.PositiveIntegerField(null=True)
    device = models.CharField(max_length=10, blank=True)  # "phone", "laptop" or "both"
    started_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)  # When every slot had a vote.
    finished = models.BooleanField(default=False)  # Ended, with no more skips than allowed.
    passed = models.BooleanField(null=True)  # AP's verdict, given once it has ended or expired.
    verdict = models.CharField(max_length=20, blank=True)  # The first cause of failing.
    reason = models.CharField(max_length=200, blank=True)
    excluded = models.CharField(max_length=200, blank=True)  # The reason.

    objects = BatchQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "batches"
        constraints = [
            models.UniqueConstraint(fields=["participant", "number"], name="one_batch_per_number"),
            models.UniqueConstraint(fields=["participant", "day"], name="one_batch_per_day"),
        ]
        indexes = [
            models.Index(fields=["study", "date"]),
            models.Index(fields=["expires_at"], condition=models.Q(passed=None), name="batch_unjudged"),
        ]


class Slot(models.Model):
    """One screen of a batch."""

    class Role(models.TextChoices):
        ORDINARY = "ordinary"
        CONTROL = "control"
        REPEAT = "repeat"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="slots", db_index=False)
    position = models.PositiveSmallIntegerField()  # From 1.
    item = models.ForeignKey(Item, models.RESTRICT, related_name="slots")
    role = models.CharField(max_length=8, choices=Role, default=Role.ORDINARY)
    spare = models.BooleanField(default=False)  # Added at the end, in place of a skip.
    # This person had the item in an earlier batch. It can serve as a check, but is not a second vote.
    seen_before = models.BooleanField(default=False)
    skipped = models.BooleanField(default=False)  # A copy of what its votes say, made when the batch ends.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "position"], name="one_slot_per_position")]


class Vote(models.Model):
    """Never changed. An undo adds a higher revision, and the highest counts."""

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="votes", db_index=False)
    question = models.ForeignKey(Question, models.RESTRICT, related_name="+", db_index=False)
    revision = models.PositiveSmallIntegerField(default=0)
    value = models.FloatField(null=True)  # Empty for a skip.
    milliseconds = models.PositiveIntegerField()  # From display to answer.
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slot", "question", "revision"], name="one_vote_per_revision")
        ]
