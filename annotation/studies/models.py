"""A study, its team, questions, items and days."""

import secrets
from datetime import date
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from annotation.jobs.models import Job

MAX_BATCH_SIZE = 500
MAX_EXTRA_DAYS = 1000
# No 0 or O, 1 or I or L, which people mistake for each other.
CODE_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"


def random_code(length: int = 10) -> str:
    return "".join(secrets.choice(CODE_ALPHABET) for _ in range(length))


def monday_to_friday() -> list[int]:
    return [0, 1, 2, 3, 4]


def number(label: str, default: int, low: int, high: int, hint: str = "") -> "models.Field[int, int]":
    limits = [MinValueValidator(low), MaxValueValidator(high)]
    return models.PositiveIntegerField(label, default=default, validators=limits, help_text=hint)


class Study(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        PILOT = "pilot"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Dealing(models.TextChoices):
        CALENDAR = "calendar", "Calendar: everyone gets that day’s set"
        BALANCED = "balanced", "Balanced: each person gets the items with the fewest usable votes"
        ADAPTIVE = "adaptive", "Adaptive: votes go to the items whose leading label is not yet settled"

    name = models.CharField(max_length=120, help_text="Participants see it too.")
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    created_at = models.DateTimeField(default=timezone.now)
    join_code = models.CharField(max_length=20, unique=True, default=random_code)
    pilot_code = models.CharField(max_length=20, unique=True, default=random_code)

    # Texts that participants read are {language: text}. `language` stands in where one is missing.
    language = models.CharField("main language", max_length=10, choices=settings.LANGUAGES, default="en")
    other_languages = models.JSONField(default=list, blank=True)  # Those that participants may switch to.
    instructions = models.JSONField(default=dict, blank=True)
    debriefing = models.JSONField(default=dict, blank=True)

    time_zone = models.CharField(max_length=64, default="UTC")
    starts_on = models.DateField("first day", null=True, blank=True)
    closed_on = models.DateField(null=True, blank=True)
    weekdays = models.JSONField(default=monday_to_friday)
    holidays = models.JSONField(default=list, blank=True)  # ISO dates
    pauses = models.JSONField(default=list, blank=True)  # [[first, last or None], …] as ISO dates
    dealing = models.CharField(max_length=10, choices=Dealing, default=Dealing.CALENDAR)
    first_votes = number("votes for every item", 5, 2, 1000, "Before adaptive dealing may stop asking.")
    planned_days = models.PositiveIntegerField(default=0)  # As many as the items need; see `plan_days`.
    extra_days = number("extra days", 0, 0, MAX_EXTRA_DAYS, "After those that the items need.")
    daily_minimum = number("daily minimum", 15, 0, 1_000_000, "How many people should finish each day.")
    alert_hour = number("hour of the alert", 15, 0, 23, "The team is e-mailed if the day is short by then.")

    pilot_size = number("pilot annotators", 5, 1, 100, "How many should label every item.")
    pilot_agree = number("who must agree", 4, 1, 100, "For an item to be proposed as a control.")
    label_mapping = models.JSONField(default=dict, blank=True)  # {earlier label: label of the first question}

    batch_size = number("items in a batch", 56, 1, MAX_BATCH_SIZE, "Different items, controls included.")
    controls = number("hidden controls", 6, 0, 100, "Items with a known answer. They differ each day.")
    controls_to_pass = number("controls to get right", 5, 0, 100, "With fewer, the batch does not count.")
    repeats = number("hidden repeats", 1, 0, 20, "Items shown twice. Both answers must match.")
    repeat_gap = number("screens before a repeat", 15, 1, MAX_BATCH_SIZE, "At least this many.")
    max_skips = number("skips allowed", 5, 0, 100, "With more, the batch is not finished.")
    counterbalance = models.BooleanField(
        "vary the order of answers", default=False, help_text="Between people. Each person keeps one order."
    )
    basis = models.CharField(
        "batches that count",
        max_length=10,
        default="ap",
        choices=[("ap", "Those that pass AP, as in the paper"), ("screened", "Those that screening keeps")],
        help_text="For RE, exports and training.",
    )
    reading = models.CharField(
        "labels that RE keeps",
        max_length=10,
        default="mirrored",
        choices=[
            ("mirrored", "As the paper’s code does"),
            ("voted", "At or above the mean of the labels with votes"),
            ("all", "At or above the mean of all labels"),
        ],
    )
    retrain_hours = number("hours between trainings", 24, 0, 10_000, "If there are new votes. 0 is never.")
    withdrawals = models.PositiveIntegerField(default=0)  # All that is kept of those who withdrew.

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def languages(self) -> list[str]:
        return [self.language, *self.other_languages]

    @property
    def length(self) -> int:
        return self.planned_days + self.extra_days

    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)

    def clean(self) -> None:
        ordinary = self.batch_size - self.controls
        if ordinary < 1:
            raise ValidationError("A batch needs more items than controls.")
        if self.controls and self.controls_to_pass > self.controls:
            raise ValidationError(
                f"Nobody can get {self.controls_to_pass} of {self.controls} controls right."
            )
        if self.pilot_agree > self.pilot_size:
            raise ValidationError(f"A pilot of {self.pilot_size} cannot have {self.pilot_agree} who agree.")
        if self.repeats > ordinary:
            raise ValidationError("A batch has more repeats than items that are not controls.")
        if self.repeats and self.repeat_gap + self.repeats > self.batch_size + 1:
            raise ValidationError(
                f"A batch of {self.batch_size} is too short for a repeat {self.repeat_gap} screens later. "
                "Make the batch longer or the gap shorter."
            )


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        ADMIN = "admin"
        RESEARCHER = "researcher"

    study = models.ForeignKey(Study, models.CASCADE, related_name="team")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_per_study")]


class ConsentForm(models.Model):
    """One version of the consent text. It is never edited, so what a person agreed to stays on record."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consent_forms")
    version = models.PositiveIntegerField()
    text = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        get_latest_by = "version"
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_text_per_version")]


class Question(models.Model):
    """An answer is a number: an index into `labels` or, for a slider, the value itself."""

    class Kind(models.TextChoices):
        CHOICE = "choice", "One choice among labels"
        SCALE = "scale", "Ordered scale"
        SLIDER = "slider", "Slider"

    study = models.ForeignKey(Study, models.CASCADE, related_name="questions")
    name = models.SlugField(max_length=40, db_index=False)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.CHOICE)
    prompt = models.JSONField()  # {language: text}
    labels = models.JSONField(default=list, blank=True)  # As the data names them.
    translations = models.JSONField(default=dict, blank=True)  # {language: labels, as shown}
    anchors = models.JSONField(default=dict, blank=True)  # {language: [low end, high end]}
    minimum = models.FloatField(default=0)
    maximum = models.FloatField(default=100)
    step = models.FloatField(default=1)
    tolerance = models.FloatField(default=0)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_question_per_name")]

    def __str__(self) -> str:
        return self.name


class AboutQuestion(models.Model):
    """Asked once, about the participant. It is a choice, because free text could tell who they are."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="about_questions")
    name = models.SlugField(max_length=40, db_index=False)
    prompt = models.JSONField()  # {language: text}
    labels = models.JSONField()  # As the data names them.
    translations = models.JSONField()  # {language: labels, as shown}

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_about_question_per_name")]

    def __str__(self) -> str:
        return self.name


class Media(models.Model):
    """A file as it was uploaded, and the normalised copy that pages and models read."""

    class Kind(models.TextChoices):
        IMAGE = "image"
        AUDIO = "audio"
        VIDEO = "video"

    # With an index of its own, PostgreSQL would scan all of a new study's files to find one by name.
    study = models.ForeignKey(Study, models.CASCADE, related_name="media", db_index=False)
    kind = models.CharField(max_length=5, choices=Kind, default=Kind.IMAGE)
    file = models.CharField(max_length=500)  # Never sent to participants: a name can give the answer.
    key = models.CharField(max_length=50, db_index=True)  # The copy's hash and extension.
    width = models.PositiveIntegerField(default=0)  # Of the upright original.
    height = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name_plural = "media"
        constraints = [models.UniqueConstraint(fields=["study", "file"], name="one_media_per_file")]


def random_turn() -> float:
    return secrets.SystemRandom().random()


OUT_OF_USE = models.Q(excluded__gt="") | models.Q(practice=True)
KNOWN = models.Q(expected__isnull=False)


class ItemQuerySet(models.QuerySet["Item"]):
    def in_use(self) -> "ItemQuerySet":
        return self.filter(excluded="", practice=False)

    def count_in_use(self) -> int:
        """From indexes alone, where `in_use().count()` would read every row."""
        return self.count() - self.filter(OUT_OF_USE).count()

    def controls(self) -> "ItemQuerySet":
        return self.in_use().filter(expected__isnull=False)

    def with_media(self) -> "ItemQuerySet":
        return self.select_related("image", "audio", "video")


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items", db_index=False)
    name = models.CharField(max_length=520)
    image = models.ForeignKey(Media, models.RESTRICT, null=True, blank=True, related_name="image_items")
    audio = models.ForeignKey(Media, models.RESTRICT, null=True, blank=True, related_name="audio_items")
    video = models.ForeignKey(Media, models.RESTRICT, null=True, blank=True, related_name="video_items")
    text = models.TextField(blank=True)
    box = models.JSONField(null=True, blank=True)  # [x1, y1, x2, y2] in pixels of the upright original
    group = models.CharField(max_length=200, blank=True)
    expected = models.JSONField(null=True, blank=True)  # {question name: answer}; it makes a control.
    earlier = models.JSONField(null=True, blank=True)  # {label: votes} from another study, to pick a subset.
    practice = models.BooleanField(default=False)  # Shown with feedback before the first batch, never dealt.
    excluded = models.CharField(max_length=200, blank=True)  # The reason.
    day = models.PositiveIntegerField(null=True, blank=True)  # The calendar set that holds it.
    reserved = models.BooleanField(default=False)  # Kept for use as a control. Spare ones are ordinary items.
    retired = models.BooleanField(default=False)  # A control that AP no longer holds against anyone.
    usable = models.IntegerField(default=0)  # Votes in passed batches, and in open ones until they expire.
    # Empty while adaptive dealing asks about the item, and false once it is too close to call.
    settled = models.BooleanField(null=True)
    wanted = models.IntegerField(default=0)  # The fewest usable votes at which it could stop.
    turn = models.FloatField(default=random_turn, editable=False)  # Among items with as many usable votes.

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_item_per_name")]
        # Each holds the items in the order that they are dealt, so a deal reads only those it takes.
        indexes = [
            models.Index(fields=["study", "reserved", "usable", "turn"], name="item_balanced_order"),
            models.Index(fields=["study", "day", "reserved", "usable", "turn"], name="item_calendar_order"),
            models.Index(
                fields=["study", "reserved", "usable", "turn"],
                condition=models.Q(settled__isnull=True),
                name="item_adaptive_order",
            ),
            models.Index(fields=["study"], condition=models.Q(retired=True), name="item_retired"),
            models.Index(fields=["study", "reserved"], condition=models.Q(settled=False), name="item_close"),
            models.Index(fields=["study", "day"], condition=OUT_OF_USE, name="item_out_of_use"),
            models.Index(fields=["study", "reserved", "day"], condition=KNOWN, name="item_known"),
        ]

    def __str__(self) -> str:
        return self.name


class StudyDay(models.Model):
    """A date on which somebody came. A date on which nobody did uses up none of the study's days."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="days")
    number = models.PositiveIntegerField()
    date = models.DateField()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_day_per_number"),
            models.UniqueConstraint(fields=["study", "date"], name="one_day_per_date"),
        ]


class Upload(models.Model):
    """Files on their way to becoming items. They arrive in parts, and a job reads them all."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    key = models.CharField(max_length=20, unique=True, default=random_code)
    created_at = models.DateTimeField(default=timezone.now)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    report = models.JSONField(null=True)

    @property
    def folder(self) -> str:
        return f"uploads/{self.key}"
