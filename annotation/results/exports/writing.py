"""Putting a study's data set together."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from django.db import transaction

from annotation.collection.models import Participant, Vote
from annotation.results.analyses import analysis_settings
from annotation.results.exports.facts import study_facts
from annotation.results.exports.items import add_media, item_rows, item_table
from annotation.results.exports.people import annotator_table, batch_table
from annotation.results.exports.record import load_record
from annotation.results.models.exports import ExportCount
from annotation.results.study_votes import voted_batches
from annotation.studies.models import Study
from annotation.studies.planning import lock
from modeling.datasets import xlsx
from modeling.datasets.archive import new_archive
from modeling.datasets.card import describe
from modeling.datasets.labels import distribution_table, label_table
from modeling.datasets.options import Options
from modeling.datasets.tables import give_memory_back
from modeling.datasets.votes import vote_table
from modeling.errors import InputError
from modeling.learning.progress import Progress, part_of, silent
from modeling.quality.analysis import analyze
from modeling.reports.folder import write_analysis


def check_exportable(study: Study, options: Options) -> None:
    if not voted_batches(study).exists():
        raise InputError("The main study has no votes to export yet.")
    if options.format == "xlsx":
        xlsx.check_rows("votes", Vote.objects.filter(slot__batch__in=study.batches.all().main()).count())


def write_export(
    study: Study, file: IO[bytes], options: Options, progress: Progress = silent
) -> tuple[int, int]:
    """Write the zip. Return its version, and how many rows its table of votes has."""
    check_exportable(study, options)
    progress(0, "Reading the votes")
    record = load_record(study, Participant.Kind.MAIN, options.exact_times)
    pilot = load_record(study, Participant.Kind.PILOT, options.exact_times)
    progress(0.25, "Analysing")
    analysis = analyze(record.standing.votes, analysis_settings(study))
    give_memory_back()
    items = item_rows(study, options.seed)
    splits = {item["item"]: item["split"] for item in items}
    with new_archive(file) as archive, TemporaryDirectory() as folder:
        archive.add_table(label_table(analysis, splits), options.format)
        archive.add_table(distribution_table(analysis), options.format)
        about = "Every raw answer of the main study, with a flag for each filter."
        table = vote_table("votes", about, record, analysis, part_of(progress, 0.5, 0.75))
        archive.add_table(table, options.format)
        if len(pilot):
            about = "Every raw answer of the pilot. No figure includes these."
            archive.add_table(vote_table("pilot_votes", about, pilot, None, silent), options.format)
        archive.add_table(batch_table(study, analysis, options), options.format)
        voters = [*record.standing.votes.annotators, *pilot.standing.votes.annotators]
        archive.add_table(annotator_table(study, voters, options), options.format)
        if options.media:
            add_media(archive, items, analysis, part_of(progress, 0.75, 0.95))
        archive.add_table(item_table(items), options.format)
        progress(0.95, "Writing the statistics and the data card")
        write_analysis(analysis, Path(folder), report=False)
        archive.add_folder("analysis", Path(folder))
        facts = study_facts(
            study, _next_version(study), Counter(splits.values()), int(record.simulated.sum())
        )
        describe(archive, analysis, facts, options)
    return facts.version, len(record)


@transaction.atomic
def _next_version(study: Study) -> int:
    count, _ = ExportCount.objects.get_or_create(study=lock(study))
    count.made += 1
    count.save()
    return count.made
