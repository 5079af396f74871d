"""The `anomalies` tier of a TextGrid or ELAN file that an expert has edited."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from phonanomaly.core import Interval, Tier
from phonanomaly.core.listing import some
from phonanomaly.corpus.values import bare, fold
from phonanomaly.export.corrections.spans import REVIEWED, Spans
from phonanomaly.export.tiers import ANOMALIES, FLAG_LABEL, Columns, duration_stamp, flags_stamp, our_tier

_NORMAL = re.compile(r"(ok|okay|normal|normale|correct|no|non|0)(?![\w.]|\s*(→|->))")
_UNSURE = "?"
_AFRESH = 'For a fresh file to mark, move this one out of the folder and run "study"'


def read_edited(
    tiers: Sequence[Tier], stamps: Sequence[str], phones: Columns, duration: float
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """A label for each phone that is marked, which phones were reviewed, and notes.

    `stamps` are those of the file as it was written, perhaps by an earlier run with another transcript or model.
    """
    labels, nothing = np.full(len(phones["ipa"]), np.nan), np.zeros(len(phones["ipa"]), bool)
    marks, words, segments = (our_tier(tiers, name) for name in (ANOMALIES, "words", "phones"))
    if marks is None or words is None or segments is None:
        return labels, nothing, [f"gives no corrections: it needs the tiers words, phones and {ANOMALIES}"]
    if any(stamp.startswith("duration") for stamp in stamps) and duration_stamp(duration) not in stamps:
        return labels, nothing, [f"is stale: the sound has changed since it was written. {_AFRESH}"]
    spans, changed_words = _place(phones, words.intervals, segments.intervals)
    reviewed, typed = spans.reviewed(tiers), [_typed(mark) for mark in marks.intervals]
    if reviewed is None:
        recorded = any(stamp.startswith("flags") for stamp in stamps)
        if flags_stamp(tiers) in stamps or not (recorded or any(typed)):
            return labels, nothing, [f"shows no correction. To confirm its flags as they are, add a tier {REVIEWED}"]
        reviewed = spans.placed

    symbols = np.array([phones["ipa"], phones["phone"]])
    taken, stale = nothing.copy(), []
    for mark, text in zip(marks.intervals, typed, strict=True):
        # Removing a boundary in Praat joins two labels.
        found = [_take(spans, mark, (symbols == name).any(axis=0), taken) for name in FLAG_LABEL.findall(mark.text)]
        if not found and "→" in mark.text:  # a flag that was reworded
            found = [_take(spans, mark, (symbols == mark.text.partition("→")[0].strip()).any(axis=0), taken)]
        rows = np.concatenate(found) if found else np.empty(0, int)
        if not len(rows) and (text or not _over(mark, segments.intervals)):
            rows = spans.meant(mark)
        value = np.nan if text.startswith(_UNSURE) else float(not _NORMAL.match(text))
        if not len(rows) and value == 1:
            stale.append(f'"{mark.text}" at {mark.start:.2f} s')
        rows = rows if text else rows[reviewed[rows]]
        labels[rows], reviewed[rows] = value, False
    notes = []
    if changed_words:
        notes.append(f"has words that are no longer there in the analysis: {some(changed_words)}. {_AFRESH}")
    if stale:
        notes.append(f"has stale marks, on no present phone: {some(stale)}. {_AFRESH}")
    return labels, reviewed, notes


def _typed(mark: Interval) -> str:
    """What the expert wrote, around or instead of the machine's label."""
    return fold(FLAG_LABEL.sub(" ", mark.text))


def _take(spans: Spans, mark: Interval, candidates: np.ndarray, taken: np.ndarray) -> np.ndarray:
    rows = spans.named(mark, candidates & ~taken)
    taken[rows] = True
    return rows


def _over(mark: Interval, segments: Sequence[Interval]) -> bool:
    """Whether a machine's label still lies on the phone that it names. If not, the expert has moved it."""
    names = set(FLAG_LABEL.findall(mark.text))
    return "∅" in mark.text or any(segment.text in names for segment in _within(segments, mark.start, mark.end))


def _place(phones: Columns, words: Sequence[Interval], segments: Sequence[Interval]) -> tuple[Spans, list[str]]:
    """Where the present phones lie in the file's own time, and those of its words that have no counterpart.

    Words are paired by spelling and overlap, and phones by their order in the word, so boundaries may have moved.
    """
    starts, ends = np.full((2, len(phones["ipa"])), np.nan)
    paired = set()
    for _, group in groupby(range(len(starts)), phones["word_index"].__getitem__):
        rows = list(group)
        if not (said := [row for row in rows if not np.isnan(phones["start"][row])]):
            continue
        start, end, spelling = phones["start"][said[0]], phones["end"][said[-1]], bare(phones["word"][rows[0]])
        same = [word for word in _within(words, start, end) if bare(word.text) == spelling and word not in paired]
        if not same:
            continue
        word = max(same, key=lambda word: min(word.end, end) - max(word.start, start))
        paired.add(word)
        own = [s for s in _within(segments, word.start, word.end) if word.start <= (s.start + s.end) / 2 <= word.end]
        texts = [segment.text.strip() for segment in own]
        names = max(phones["ipa"], phones["phone"], key=lambda names: sum(names[row] in texts for row in rows))
        matcher = SequenceMatcher(None, [names[row] for row in rows], texts, autojunk=False)
        for kind, first, last, other, other_last in matcher.get_opcodes():
            if kind == "delete":
                absent = [row for row in rows[first:last] if row not in said]
                starts[absent] = ends[absent] = own[other - 1].end if other else word.start
            elif kind == "equal":
                for row, segment in zip(rows[first:last], own[other:other_last], strict=True):
                    starts[row], ends[row] = segment.start, segment.end
    lost = [f'"{word.text}" at {word.start:.2f} s' for word in words if word not in paired and word.text[0] != "<"]
    return Spans(starts, ends), lost


def _within(intervals: Sequence[Interval], start: float, end: float) -> Sequence[Interval]:
    """Those that overlap the stretch."""
    first = bisect_right(intervals, start, key=lambda interval: interval.end)
    return intervals[first : bisect_left(intervals, end, key=lambda interval: interval.start)]
