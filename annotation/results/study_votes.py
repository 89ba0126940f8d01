"""The votes that results are made from, and telling whether they have changed."""

import hashlib
import json
from dataclasses import asdict

import numpy as np
from django.db.models import Exists, OuterRef

from annotation.collection.models import Batch, BatchQuerySet, Participant, Vote
from annotation.studies.models import Study
from modeling.quality.attention import Verdicts
from modeling.quality.basis import kept_batches
from modeling.quality.counted import counted_rows
from modeling.tables.votes import Votes

LARGE_BATCHES = 500


def voted_batches(study: Study, kind: Participant.Kind = Participant.Kind.MAIN) -> BatchQuerySet:
    """A batch with no vote has no row in an export, so it is left out of the figures too."""
    voted = Exists(Vote.objects.filter(slot__batch=OuterRef("id")))
    return study.batches.all().filter(voted, participant__kind=kind)


def is_large(study_id: int, **_: object) -> bool:
    """Whether work on all its votes takes long enough to be worth starting a process for."""
    return Batch.objects.filter(study_id=study_id).count() > LARGE_BATCHES


def usable(votes: Votes, verdicts: Verdicts, basis: str) -> Votes:
    """After AP or screening, and before RE, which would delete the minority views that a model learns."""
    return votes.take(counted_rows(votes) & kept_batches(votes, verdicts, basis)[votes.batch])


def simulated_among(study: Study, votes: Votes) -> list[str]:
    voters = {votes.annotators[index] for index in np.unique(votes.annotator).tolist()}
    return sorted(voters & set(study.participants.filter(simulated=True).values_list("pseudonym", flat=True)))


def groups_of(study: Study, votes: Votes) -> dict[str, dict[str, str]]:
    """For each question about the participants, the voters' answers by pseudonym."""
    about = dict(study.participants.filter(about__isnull=False).values_list("pseudonym", "about"))
    answers = {
        name: {who: answer for who in votes.annotators if (answer := (about.get(who) or {}).get(name))}
        for name in study.about_questions.values_list("name", flat=True)
    }
    return {name: given for name, given in answers.items() if given}


def fingerprint(votes: Votes) -> str:
    """A hash of the rows and their questions. Names that no row uses do not affect it."""
    digest = hashlib.sha256(json.dumps([asdict(question) for question in votes.questions]).encode())
    named = ((votes.items, votes.item), (votes.annotators, votes.annotator), (votes.batches, votes.batch))
    for names, column in named:
        used, ranks = np.unique(column, return_inverse=True)
        digest.update(json.dumps([names[index] for index in used.tolist()]).encode())
        digest.update(ranks.astype("<i4").tobytes())
    flags = (votes.finished[votes.batch], votes.excluded)
    for values in (votes.question, votes.position, votes.value, votes.expected, votes.seconds, *flags):
        digest.update(np.asarray(values, "<f8").tobytes())
    return digest.hexdigest()
