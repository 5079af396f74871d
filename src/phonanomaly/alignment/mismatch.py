"""Whether a transcript belongs to a recording.

A severely affected speaker fits the right text badly, so a poor fit proves nothing. But they fit a random text
worse still. The test is therefore the misfit of the words as a share of the misfit of random phones.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from phonanomaly.acoustics.frames import STATES, Frames
from phonanomaly.alignment.aligner import Unit, slow_pace
from phonanomaly.alignment.emissions import emission_scores
from phonanomaly.alignment.viterbi import NULL, viterbi
from phonanomaly.core import AlignedWord, Alignment, Phone

_BEYOND_DOUBT = 0.95  # the confidence at which a complete reading needs no test
#: Of the circumstances, from recipes/fit_limits.py: a constant, the confidence, 1 / √phones, and being slow.
_LIMIT = np.array([0.23, 0.79, 0.13, 0.14])
_DECOYS = 8
_RUN = 30  # words tested at a time


def mismatch(frames: Frames, units: Sequence[Unit], alignment: Alignment) -> str:
    """Why the transcript seems not to belong, or "" if it may."""
    if has_fitting_words(frames, alignment):
        return ""
    if sum(len(unit.words) for unit in units) <= 2 * _RUN:
        ratio, circumstances = whole_text_evidence(frames, units, alignment)
        if ratio < circumstances @ _LIMIT:
            return ""
    return "The transcript fits the sound little better than random words would."


def has_fitting_words(frames: Frames, alignment: Alignment) -> bool:
    """Words that the search was free to pick out fit well by chance, so they must clear a high bar."""
    if all(word.status == "spoken" for word in alignment.words) and (alignment.confidence or 0) >= _BEYOND_DOUBT:
        return True
    speech = frames.speech()
    for run in sorted(_runs(alignment), key=len, reverse=True)[:10]:
        segments = [word.segment for word in run if word.segment]
        phones = [phone.slot.phone for word in run for phone in word.phones]
        span = slice(segments[0].frames.start, segments[-1].frames.stop)
        if _misfit_ratio(frames, span, speech, phones) < 1 - 2 / np.sqrt(len(phones)):
            return True
    return False


def whole_text_evidence(frames: Frames, units: Sequence[Unit], alignment: Alignment) -> tuple[float, np.ndarray]:
    """The misfit ratio of all the words, and what its limit depends on.

    Clear speech that is something else has a low confidence, and a few phones give a noisy ratio.
    """
    phones = [phone.slot.phone for _, phone in alignment.phones()]
    span = slice(units[0].segment.frames.start, units[-1].segment.frames.stop)
    circumstances = 1, alignment.confidence or 0, 1 / np.sqrt(len(phones)), bool(slow_pace(alignment.words))
    return _misfit_ratio(frames, span, frames.speech(), phones), np.array(circumstances)


def _misfit_ratio(frames: Frames, span: slice, speech: np.ndarray, phones: Sequence[Phone]) -> float:
    """Near 0 for a clear reading of these phones, and near 1 for any other text."""
    scores = emission_scores(frames, frames.log_posteriors[span][speech[span]])
    if not len(scores):
        return np.inf
    scores = np.repeat(scores, -(-STATES * len(phones) // len(scores)), axis=0)  # each state needs a frame
    vowels = np.array([phone.is_vowel for phone in frames.phones])
    odds = np.exp(frames.log_priors[:-1]).reshape(-1, STATES).sum(axis=1, dtype=float)
    asked, random = np.array([frames.phones.index(phone) for phone in phones]), np.random.default_rng(0)
    consonant, vowel = (
        random.choice(len(odds), (_DECOYS, len(asked)), p=odds * kind / (odds @ kind)) for kind in (~vowels, vowels)
    )
    decoys = np.where(vowels[asked], vowel, consonant)
    return _misfit(scores, asked) / np.mean([_misfit(scores, decoy) for decoy in decoys])


def _misfit(scores: np.ndarray, phones: np.ndarray) -> float:
    """Of the best path through a plain chain of these phones."""
    states = np.add.outer(STATES * phones, np.arange(STATES)).ravel()
    emissions, offsets = np.append([NULL, NULL], states), np.append([0, 0], np.arange(len(states) + 1))
    arcs = np.ones(len(states), np.int32), np.zeros(len(states), np.float32)
    transitions = np.zeros((scores.shape[1], 2), np.float32)
    return -viterbi(scores, transitions, emissions.astype(np.int32), offsets.astype(np.int32), *arcs, False)[1]


def _runs(alignment: Alignment) -> Iterator[list[AlignedWord]]:
    """Words said one after the other, with nothing skipped or added."""
    for spoken, group in groupby(alignment.words, lambda word: word.status == "spoken"):
        words = list(group) if spoken else []
        yield from (words[first : first + _RUN] for first in range(0, len(words), _RUN))
