"""From files to vectors: the next files are decoded while the backbone works on the last."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from modeling.errors import InputError, install_hint
from modeling.learning.cache import Vector
from modeling.learning.encoders import AudioEncoder, Encoder, ImageEncoder, TextEncoder
from modeling.learning.views import View, reading

LONGEST_SIDE = 1600
FRAMES_A_SECOND, MAX_FRAMES = 2, 8
MAX_CHARACTERS = 20_000  # Far more than a backbone reads, and quick to tokenise.


@dataclass(frozen=True)
class Piece:
    """One input of a backbone. A view's vector is the weighted sum of its pieces' vectors."""

    view: View
    content: Any
    weight: float = 1.0
    last: bool = True


def extract(views: Sequence[View], folder: Path) -> Iterator[tuple[View, Vector]]:
    """Embed views of one modality with the backbone in `folder`. A silent video's sound has no width."""
    if any(view.source in ("audio", "video") for view in views) and not find_spec("av"):
        raise InputError(f"Sound and video need an extra: {install_hint('clips')}.")
    if views[0].modality == "text":
        # Texts of like length go together, so that little of a batch is padding.
        ordered = sorted(views, key=lambda view: -len(view.item.text))
        pieces = (Piece(view, view.item.text[:MAX_CHARACTERS]) for view in ordered)
        yield from _pooled(TextEncoder(folder), pieces)
    elif views[0].modality == "image":
        eye = ImageEncoder(folder)
        by_file = defaultdict(list)  # A photo is decoded once, however many boxes it has.
        for view in views:
            by_file[view.source, view.digest].append(view)
        jobs = (partial(_film if key[0] == "video" else _photo, eye, some) for key, some in by_file.items())
        yield from _pooled(eye, _ahead(jobs, 2 * eye.at_once))
    else:
        ear, heard = AudioEncoder(folder), set()
        for view, vector in _pooled(ear, _ahead((partial(_sound, ear, view) for view in views), ear.at_once)):
            heard.add(view)
            yield view, vector
        yield from ((view, np.zeros(0, np.float32)) for view in views if view not in heard)


def _pooled(encoder: Encoder, pieces: Iterator[Piece]) -> Iterator[tuple[View, Vector]]:
    total: Any = 0
    while batch := list(islice(pieces, encoder.at_once)):
        for piece, vector in zip(batch, encoder.embed([piece.content for piece in batch]), strict=True):
            if not np.isfinite(vector).all():
                raise InputError(f"The backbone gave no usable features for item {piece.view.item.name!r}.")
            total = total + piece.weight * vector
            if piece.last:
                yield piece.view, total
                total = 0


def _ahead(jobs: Iterable[Callable[[], list[Piece]]], lead: int) -> Iterator[Piece]:
    """Give the jobs' pieces in order, with at most `lead` jobs' worth waiting in memory."""
    with ThreadPoolExecutor(min(8, max(1, (os.cpu_count() or 1) // 2))) as pool:
        waiting: deque[Future[list[Piece]]] = deque()
        for job in jobs:
            waiting.append(pool.submit(job))
            if len(waiting) > lead:
                yield from waiting.popleft().result()
        yield from chain.from_iterable(future.result() for future in waiting)


def _photo(encoder: ImageEncoder, views: list[View]) -> list[Piece]:
    from modeling.pictures import open_picture

    with reading(views[0].item, "image") as path:
        picture, size = open_picture(path, LONGEST_SIDE)
    pieces = []
    for view in views:
        box = None
        if view.box:
            x1, y1, x2, y2 = (
                (np.clip(np.reshape(view.box, (2, 2)) / size, 0, 1) * picture.size).ravel().tolist()
            )
            if not (x1 < x2 and y1 < y2):
                raise InputError(f"The box of item {view.item.name!r} covers none of its image.")
            box = x1, y1, x2, y2
        pieces.append(Piece(view, encoder.frame(picture, box)))
    return pieces


def _film(encoder: ImageEncoder, views: list[View]) -> list[Piece]:
    from modeling.clips import read_frames

    (view,) = views
    with reading(view.item, "video") as path:
        frames = [encoder.frame(f, None) for _, f in read_frames(path, 2 * encoder.side, FRAMES_A_SECOND)]
        if not frames:
            raise InputError("none of its frames can be read")
    count = min(len(frames), MAX_FRAMES)
    middles = [(2 * n + 1) * len(frames) // (2 * count) for n in range(count)]  # Of equal stretches.
    return [Piece(view, frames[index], 1 / count, last=index == middles[-1]) for index in middles]


def _sound(encoder: AudioEncoder, view: View) -> list[Piece]:
    from modeling.clips import read_sound

    with reading(view.item, view.source) as path:
        sound = read_sound(path, encoder.rate)[:, 0].astype(np.float32) / 2**15
        if view.source == "audio" and not len(sound):
            raise InputError("it has no sound")
    windows = [sound[start : start + encoder.window] for start in range(0, len(sound), encoder.window)]
    return [Piece(view, part, len(part) / len(sound), last=part is windows[-1]) for part in windows]
