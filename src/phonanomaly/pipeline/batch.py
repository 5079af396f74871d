"""Examine many recordings, adapting to each speaker where the model does."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from phonanomaly.acoustics import AcousticModel
from phonanomaly.acoustics.gmm import GmmModel
from phonanomaly.alignment.adaptation import adapt
from phonanomaly.core import SAMPLE_RATE, PhonanomalyError, Recording
from phonanomaly.parallel import run_parallel
from phonanomaly.pipeline.excerpts import excerpt, forget_audio, is_part
from phonanomaly.pipeline.listening import prepare
from phonanomaly.pipeline.outcome import Outcome, examine, failure
from phonanomaly.pipeline.settings import Settings
from phonanomaly.storage.output_folder import STATE
from phonanomaly.storage.progress import Progress, fingerprint

if TYPE_CHECKING:
    from phonanomaly.cluster import Cluster

Voice = tuple[str, str]  # speaker and language


def examine_all(
    recordings: Sequence[Recording],
    settings: Settings,
    output: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    sounds: bool = False,
) -> list[Outcome]:
    """Each recording's outcome, in order. With an `output` folder, finished work is kept there and reused.

    With `sounds`, workers on this machine also write the report's sound, which saves decoding it again.
    """
    report = output.absolute() if output and sounds and not scheduler else None
    recordings = [_portable(recording) for recording in recordings]
    progress, keys = Progress(output / STATE / "done" if output else None), _keys(recordings, settings)
    outcomes = {n: Outcome(**json.loads(done)) for n, key in enumerate(keys) if (done := progress.get(key))}
    seconds = {n: _seconds(recording) for n, recording in enumerate(recordings) if n not in outcomes}
    pending = _in_order(recordings, seconds)

    def keep(place: int, work: bytes) -> None:
        n = pending[place]
        outcomes[n] = Outcome(**json.loads(work))
        if outcomes[n].status != "failed":
            progress.put(keys[n], work)

    label = "Analysing" if settings.detector or settings.prosody else "Aligning"
    try:
        with _cluster(scheduler, [recordings[n] for n in pending], settings) as cluster:
            models = adapted_models(recordings, settings, jobs, {_voice(recordings[n]) for n in pending}, cluster)
            tasks = [(recordings[n], models.get(_voice(recordings[n]))) for n in pending]
            run_parallel(
                partial(_examine, settings, report), tasks, jobs, label, cluster, keep, [seconds[n] for n in pending]
            )
    finally:
        forget_audio()
    progress.keep_only(set(keys))
    return [outcomes[n] for n in range(len(recordings))]


def adapted_models(
    recordings: Sequence[Recording],
    settings: Settings,
    jobs: int | None,
    wanted: set[Voice] | None = None,
    cluster: "Cluster | None" = None,
) -> dict[Voice, AcousticModel | None]:
    """A GMM for each speaker and language. The neural model is not adapted."""
    voices = defaultdict(list)
    for recording in sorted(recordings, key=lambda r: (_file(r), r.start, r.id)) if _adapts(settings) else ():
        if wanted is None or _voice(recording) in wanted:
            voices[_voice(recording)].append(recording)
    groups, label = list(voices.values()), "Adapting to each speaker"
    seconds = [sum(map(_seconds, group)) for group in groups]
    models = run_parallel(partial(_adapt, settings), groups, jobs, label, cluster, seconds=seconds)
    return dict(zip(voices, models, strict=True))


def content_key(recording: Recording) -> str:
    """A fingerprint of a recording's sound and of all that is said about it, except its name and metadata."""
    r = recording
    sound = r.audio if isinstance(r.audio, Path) else hashlib.sha256(r.audio.samples.tobytes()).hexdigest()
    source = None if isinstance(r.audio, Path) else (r.audio.source_rate, r.audio.channel, r.audio.clipping)
    described = r.turns, r.phones, r.labels, r.language, r.sex, r.task, r.channel, r.start, r.end, r.others, r.problem
    return fingerprint(sound, source, described)


def _adapt(settings: Settings, recordings: Sequence[Recording]) -> AcousticModel | None:
    material, model = [], None
    for recording in recordings:
        with suppress(Exception):  # it is reported when the recording itself is examined
            prepared = prepare(excerpt(recording).recording, settings)
            if prepared.units:
                model = settings.models().for_language(prepared.language)
                material.append((prepared.spectrogram, prepared.units))
    return adapt(model, material) if isinstance(model, GmmModel) else None


def _examine(settings: Settings, sounds: Path | None, task: tuple[Recording, AcousticModel | None]) -> bytes:
    """JSON, so that an outcome is the same whether it is fresh or was kept."""
    recording, model = task
    try:
        return json.dumps(vars(examine(recording, settings, model, sounds))).encode()
    except Exception as error:  # whatever is wrong with one recording must not stop the rest
        return json.dumps(vars(failure(error))).encode()


def _cluster(
    scheduler: str | None, pending: Sequence[Recording], settings: Settings
) -> "AbstractContextManager[Cluster | None]":
    if not scheduler or not pending:
        return nullcontext()
    from phonanomaly.cluster import connect

    files = [Path(_file(r)) for r in pending if _file(r) and not r.problem]
    paths = dict.fromkeys([*(file.parent for file in files), settings.lexicon, Path(settings.model)])
    return connect(scheduler, [path for path in paths if path and path.is_absolute() and path.exists()])


def _portable(recording: Recording) -> Recording:
    """What a worker needs, with paths that mean the same in any working folder."""
    audio, language = recording.audio, Path(recording.language)
    own_data = (language / "phones.csv").is_file() and len(language.parts) > 1
    return replace(
        recording,
        audio=audio.absolute() if isinstance(audio, Path) else audio,
        language=str(language.absolute()) if own_data else recording.language,
        tiers=(),
        metadata={},
    )


def _in_order(recordings: Sequence[Recording], seconds: dict[int, float]) -> list[int]:
    """The longest go first, so that no core is left with one at the end. Parts of one file stay together."""
    per_file: dict[str, float] = defaultdict(float)
    for n, length in seconds.items():
        per_file[_file(recordings[n])] += length
    files = {n: _file(recordings[n]) for n in seconds}
    return sorted(seconds, key=lambda n: (-per_file[files[n]], files[n], recordings[n].channel or 0, -seconds[n]))


def _keys(recordings: Sequence[Recording], settings: Settings) -> list[str]:
    """A fingerprint of all that each outcome depends on."""
    models, accepted = settings.models(), set(settings.accept_mismatch)
    common = fingerprint(
        replace(settings, accept_mismatch=()), settings.lexicon, models.folder.checksum, settings.banks().checksum
    )
    files = {}
    for name in {recording.language for recording in recordings}:
        with suppress(PhonanomalyError):  # it is reported with each recording in that language
            files[name] = fingerprint(models.language(name).files())
    keys = [
        fingerprint(common, content_key(r), files.get(r.language), bool({"all", r.id} & accepted)) for r in recordings
    ]
    if not _adapts(settings):
        return keys
    voices = defaultdict(list)
    for recording, key in zip(recordings, keys, strict=True):
        voices[_voice(recording)].append(key)
    together = {voice: fingerprint(sorted(own)) for voice, own in voices.items()}
    return [fingerprint(key, together[_voice(recording)]) for recording, key in zip(recordings, keys, strict=True)]


def _adapts(settings: Settings) -> bool:
    return settings.models().folder.kind == "gmm"


def _voice(recording: Recording) -> Voice:
    return recording.speaker, recording.language


def _file(recording: Recording) -> str:
    return str(recording.audio) if isinstance(recording.audio, Path) else ""


def _seconds(recording: Recording) -> float:
    """A guess that opens no file."""
    if recording.problem:
        return 0
    if is_part(recording) and recording.end:
        return recording.end - recording.start
    if not isinstance(recording.audio, Path):
        return recording.audio.duration
    packing = 1 if recording.audio.suffix.lower() in (".wav", ".flac") else 8
    with suppress(OSError):
        return recording.audio.stat().st_size * packing / (2 * SAMPLE_RATE)
    return 0
