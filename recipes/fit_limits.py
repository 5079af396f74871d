"""Derive the limits that tell a wrong transcript or language from a poor speaker: python recipes/fit_limits.py SPEECH

It uses the training speakers whom the encoder never heard: learners as they are, and readers both as they are and made
to sound severely dysarthric. Paste what it prints into the modules that it names.
"""

import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cyclopts
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from speech import first_of_each_speaker, librispeech, speechocean

from phonanomaly.acoustics.frames import Frames, Spectrogram
from phonanomaly.alignment.aligner import Unit, align, best_path
from phonanomaly.alignment.emissions import emission_scores
from phonanomaly.alignment.graph import STRICT
from phonanomaly.alignment.mismatch import has_fitting_words, whole_text_evidence
from phonanomaly.alignment.search import frame_fit
from phonanomaly.core import FRAME, SAMPLE_RATE, AlignedWord, Recording, RecordingError, Segment, Word
from phonanomaly.pipeline.listening import Heard, listen
from phonanomaly.pipeline.settings import Settings
from phonanomaly.pipeline.training import gather
from phonanomaly.pipeline.wrong_language import confidence_as
from phonanomaly.training.channel import degrade
from phonanomaly.training.examples import impaired
from phonanomaly.training.planting import plant_errors

#: The share of these hard cases whose right text may be doubted.
FALSE_ALARMS = 0.005
CIRCUMSTANCES = ["constant", "confidence", "few", "slow"]
_MARGIN = 0.1  # seconds around the words that are cut out


def versions(heard: Heard, words: list[AlignedWord], healthy: bool, random: np.random.Generator) -> Iterator[tuple]:
    """These words' spectrogram and script: as said and, for a healthy reader, slowed, distorted and full of errors."""
    start, end = max(words[0].segment.start - _MARGIN, 0), words[-1].segment.end + _MARGIN
    samples = heard.prepared.audio.samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
    written = [word for unit in heard.prepared.units for word in unit.words]
    yield "as said", Spectrogram.of(samples), tuple(written[word.index] for word in words)
    if healthy:
        bels, _ = impaired(degrade(samples, float(samples.std()), random), words, start, random, severity=0.9)
        errors = plant_errors(words, heard.prepared.language, random.uniform(0.2, 0.8), random)
        yield "impaired", Spectrogram(bels, np.ones(len(bels), bool)), errors.words


def trials(settings: Settings, recording: Recording, other_text: str, healthy: bool) -> list[dict]:
    """A phrase and a word of the recording, each with its own text and with as many words of another."""
    heard, random = listen(recording, settings), np.random.default_rng(zlib.crc32(recording.id.encode()))
    phrase = heard.alignment.words[: random.integers(4, 15)]
    if any(word.status != "spoken" for word in phrase):
        raise RecordingError("It was not read as written.")
    language, models, rows = heard.prepared.language, settings.models(), []
    foreign = next(models.language(code) for code in models.languages if code != language.code)
    others = language.script(other_text).words
    for words in (list(phrase), [max(phrase, key=lambda word: len(word.phones))]):
        wrong = others[: len(words)] if len(words) > 1 else (max(others[:5], key=size),)
        for kind, spectrogram, right in versions(heard, words, healthy, random):
            frames = heard.model.score_spectrogram(spectrogram)
            for is_right, script in ((True, right), (False, wrong)):
                unit = Unit(script, Segment(0, len(frames.hidden) * FRAME))
                row = {"kind": kind, "healthy": healthy, "phrase": len(words) > 1, "right": is_right}
                row |= evidence(heard, frames, unit)
                if is_right and len(words) > 1:
                    row["as_foreign"] = confidence_as(foreign, models, frames, unit)
                rows.append(row)
    return rows


def evidence(heard: Heard, frames: Frames, unit: Unit) -> dict:
    alignment = align(frames, [unit], heard.model)
    ratio, circumstances = whole_text_evidence(frames, [unit], alignment)
    scores = emission_scores(frames, frames.log_posteriors)
    forced, speech = best_path(frames, unit.words, scores, STRICT), frames.speech()
    return {
        "ratio": ratio,
        **dict(zip(CIRCUMSTANCES, circumstances, strict=True)),
        "fitting": has_fitting_words(frames, alignment),
        "cost": -frame_fit(forced.states, scores)[speech].mean() if forced and speech.any() else np.nan,
    }


def size(word: Word) -> int:
    return len(word.pronunciations[0])


def mismatch_limit(table: pd.DataFrame) -> np.ndarray:
    """The line that best parts right from wrong texts, moved until it doubts hardly any right one.

    For slow speech it is set on the impaired copies alone, or nearly all its false alarms would be patients'.
    """
    tested = table[~table.fitting & np.isfinite(table.ratio)]
    fitted = LogisticRegression(C=100, class_weight="balanced").fit(tested[["ratio", *CIRCUMSTANCES[1:]]], tested.right)
    limit = np.array([0, *-fitted.coef_[0, 1:3] / fitted.coef_[0, 0], 0])
    excess = (table.ratio - table[CIRCUMSTANCES] @ limit).where(~table.fitting, -1)
    right = table.right & np.isfinite(table.ratio) & ((table.slow == 0) | (table.kind == "impaired"))
    usual, slow = excess[right].groupby(table.slow).quantile(1 - FALSE_ALARMS)
    limit[0], limit[-1] = usual, slow - usual
    return limit.round(2)


def extra_cost(table: pd.DataFrame) -> float:
    """Per frame, the cost at which a phrase as it was said is as likely to be the wrong text as the right one."""
    phrases = table[table.phrase & (table.kind == "as said")].dropna(subset="cost")
    fitted = LogisticRegression(C=100).fit(phrases[["cost"]], phrases.right)
    return round(float(-fitted.intercept_[0] / fitted.coef_[0, 0]), 1)


def language_limits(table: pd.DataFrame) -> tuple[float, float]:
    """The confidence that nearly all readers reach in their own language, and that hardly any reach in another."""
    right = table.dropna(subset="as_foreign")
    likely = right.confidence[right.healthy & (right.kind == "as said")].quantile(FALSE_ALARMS)
    contenders = (right.slow == 0) & (right.as_foreign >= (1 + right.confidence) / 2)
    return round(likely, 2), round(right.as_foreign.where(contenders, 0).quantile(1 - FALSE_ALARMS), 2)


def main(speech: Path, *, model: str = "neural", jobs: int | None = None) -> None:
    settings = Settings(model, accept_mismatch=("all",))
    recordings = [*first_of_each_speaker(librispeech(speech).unheard, 60), *speechocean(speech).unheard]
    arguments = [(recordings[n - 7].turns[0].text, not own.phones) for n, own in enumerate(recordings)]
    found, _ = gather(partial(trials, settings), recordings, jobs, "Trying", arguments)
    table = pd.DataFrame([row for rows in found for row in rows])
    limit, (likely, sure) = mismatch_limit(table), language_limits(table)
    doubted = ~table.fitting & (table.ratio >= table[CIRCUMSTANCES] @ limit)
    print("Called a mismatch:", doubted.groupby([table.kind, table.phrase, table.right]).mean().unstack().round(3))
    print(f"alignment/mismatch.py: _LIMIT = np.array({limit.tolist()})")
    print(f"alignment/emissions.py: EXTRA_COST = {extra_cost(table)}")
    print(f"pipeline/wrong_language.py: _LIKELY, _SURE = {likely}, {sure}")


if __name__ == "__main__":
    cyclopts.run(main)
