"""Run a recogniser of free speech over recordings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from phonanomaly.acoustics.quality import assess
from phonanomaly.core import FRAME, PhonanomalyError, Recording, RecordingError, Segment
from phonanomaly.cores import cores, using_cores
from phonanomaly.corpus.transcripts import DRAFT, is_draft
from phonanomaly.parallel import run_parallel
from phonanomaly.pipeline.batch import content_key
from phonanomaly.pipeline.excerpts import excerpt, forget_audio
from phonanomaly.pipeline.listening import NO_SPEECH, prepare
from phonanomaly.pipeline.outcome import failure
from phonanomaly.pipeline.settings import Settings
from phonanomaly.recognition.speech import Piece, Recognizer, cut
from phonanomaly.recognition.store import StoredRecognizer
from phonanomaly.recognition.words import plain_words
from phonanomaly.storage.output_folder import STATE
from phonanomaly.storage.progress import Progress, fingerprint

#: Finds the speech. With `prosody`, a language that only the recogniser knows is heard by the English model.
_HEARING = Settings(prosody=True)
DOUBTFUL = 0.5  # confidence

#: Start, end, text and confidence.
Line = tuple[float, float, str, float]


@dataclass(frozen=True)
class Transcription:
    status: str  # ok, unscored (no words) or failed
    messages: list[str]
    lines: list[Line] = field(default_factory=list)  # in seconds from the start of the file
    duration: float | None = None

    @property
    def text(self) -> str:
        return " ".join(line[2] for line in self.lines)

    @property
    def confidence(self) -> float:
        if not self.lines:
            return np.nan
        return float(np.average([line[3] for line in self.lines], weights=[len(line[2]) for line in self.lines]))


def transcribe_all(
    recordings: Sequence[Recording], stored: StoredRecognizer, output: Path | None = None, jobs: int | None = None
) -> list[Transcription]:
    """With an `output` folder, finished work is kept there. The cores share one copy of the model."""
    progress = Progress(output / STATE / "transcribed" if output else None)
    common = fingerprint(stored.key, _HEARING.models().folder.checksum)
    keys = [fingerprint(common, content_key(untranscribed(recording))) for recording in recordings]
    done = {n: Transcription(**json.loads(work)) for n, key in enumerate(keys) if (work := progress.get(key))}
    pending = [n for n in range(len(recordings)) if n not in done]

    def keep(place: int, transcription: Transcription) -> None:
        done[pending[place]] = transcription
        if transcription.status != "failed":
            progress.put(keys[pending[place]], json.dumps(vars(transcription)).encode())

    if pending:
        each = partial(transcribe_one, stored.recognizer, cores(jobs))
        try:
            run_parallel(each, [recordings[n] for n in pending], 1, "Transcribing", keep=keep)
        finally:
            forget_audio()
    progress.keep_only(set(keys))
    return [done[n] for n in range(len(recordings))]


def transcribe_one(recognizer: Recognizer, threads: int, recording: Recording) -> Transcription:
    import torch

    torch.set_num_threads(threads)
    try:
        part = excerpt(untranscribed(recording))
        pieces, duration = speech_pieces(part.recording, threads)
        readings = [(piece.segment, recognizer.read(piece)) for piece in pieces]
    except Exception as error:  # whatever is wrong with one recording must not stop the rest
        return Transcription("failed", failure(error).messages)
    lines = [
        (round(part.offset + s.start, 2), round(part.offset + s.end, 2), r.text, round(r.confidence, 3))
        for s, r in readings
        if r.text
    ]
    if not lines:
        return Transcription("unscored", ["No words were recognised." if pieces else NO_SPEECH], [], duration)
    warnings = []
    if lost := sum(segment.duration for segment, reading in readings if not reading.text):
        warnings.append(f"No words were recognised in {lost:.1f} s that sound like speech.")
    result = Transcription("ok", warnings, lines, duration)
    if result.confidence < DOUBTFUL:
        warnings.append("The recogniser is unsure: expect most words to be wrong.")
    return result


def speech_pieces(recording: Recording, threads: int = 1) -> tuple[list[Piece], float]:
    """The chosen speaker's speech, and the seconds in which it was looked for."""
    prepared = prepare(untranscribed(recording), _HEARING)
    with using_cores(threads):
        frames = _HEARING.models().for_language(prepared.language).score_spectrogram(prepared.spectrogram)
    allowed, quality = frames.spectrogram.chosen.copy(), assess(prepared.audio, frames)
    for other in recording.others:
        allowed[Segment(other.start, other.end).frames] = False
    code = recording.language if prepared.stand_in else prepared.language.code
    pieces = cut(prepared.audio.samples, frames, allowed, prepared.language, code) if quality.has_speech else []
    return pieces, round(float(allowed.sum()) * FRAME, 2)


def untranscribed(recording: Recording) -> Recording:
    """A recogniser is never shown the transcript."""
    return replace(recording, turns=(), phones="", labels=None)


def reference_words(recording: Recording) -> list[str]:
    """The plain words of a transcript that can be learnt from or scored against. RecordingError if there is none."""
    if is_draft(recording.turns):
        raise RecordingError(f"Its transcript is still marked {DRAFT}.")
    if not (words := spoken_words("\n".join(turn.text for turn in recording.turns), recording)):
        raise RecordingError("There is no transcript.")
    return words


def spoken_words(text: str, recording: Recording) -> list[str]:
    try:
        language = _HEARING.language(recording.language)
    except PhonanomalyError:
        return plain_words(text, _HEARING.language("en"), recording.language)
    return plain_words(text, language)
