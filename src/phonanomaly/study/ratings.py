"""Severity and other ratings as numbers, from columns as people fill them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from phonanomaly.anomaly.rates import Units, share
from phonanomaly.core import PhonanomalyError
from phonanomaly.core.listing import some
from phonanomaly.corpus import is_missing, parse_number
from phonanomaly.corpus.values import STYLES, plain

SEVERITY = "severity"
SEVERITY_NAMES = (SEVERITY, "severite")
#: Without accents. As a group these mean controls, and as a severity 0.
HEALTHY = {"control", "controle", "ctrl", "hc", "healthy", "healthy control", "normal", "typical", "temoin", "sain"}
_NONE = dict.fromkeys((*HEALTHY, "none", "absent", "absente", "aucun", "aucune", "normale"), 0.0)
_SCALES = (
    {
        **_NONE,
        **dict.fromkeys(("very mild", "tres leger", "tres legere"), 0.5),
        **dict.fromkeys(("mild", "slight", "leger", "legere"), 1.0),
        **dict.fromkeys(("moderate", "modere", "moderee", "moyen", "moyenne"), 2.0),
        **dict.fromkeys(("severe", "grave"), 3.0),
        **dict.fromkeys(("very severe", "profound", "tres severe", "profond", "profonde"), 4.0),
    },
    {**_NONE, "very low": 1.0, "low": 2.0, "medium": 3.0, "mid": 3.0, "high": 4.0},
)
_WORDS = "normal, mild, moderate, severe, profound, their French forms, or very low, low, medium, high"
_TOP = 4  # numbers may stand among words only on the words' own scale


def rating_columns(columns: Sequence[str], name: str) -> list[str]:
    """The column of that name or, failing it, those of several raters or styles: name_1, name_ann, name_read."""
    stem = f"(?:{'|'.join(SEVERITY_NAMES)})" if name == SEVERITY else re.escape(plain(name))
    whole = [column for column in columns if re.fullmatch(stem, plain(column))]
    return whole or [column for column in columns if re.fullmatch(rf"{stem}(\d+|\W.+)", plain(column))]


def rate_recordings(recordings: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.Series, list[str]]:
    """Each recording's mean over raters, and notes on how it was read."""
    notes, raters = [], []
    for column in columns:
        values, note = _numbers(recordings, column)
        styles = {STYLES[word] for word in column.split("_") if word in STYLES}
        raters.append(values.where(recordings["style"].isin(styles)) if styles else values)
        notes += note
    if len(columns) > 1:
        notes.append(f"The rating is the mean of {', '.join(columns)}. A column named after a style serves only that.")
    return pd.concat(raters, axis=1).mean(axis=1), notes


def read_rating(units: Units, columns: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Each speaker row's mean over its recordings, and notes on how it was read."""
    recordings = units.recordings
    ratings, notes = rate_recordings(recordings, columns)
    if (ratings.groupby(units.of_recording).nunique() > 1).any():
        notes.append(f"Where {columns[0]} varies within a speaker and style, it is averaged by judged phones.")
    # Weighted as the rate is. The tiny weight serves speakers who have no rate.
    weights = (recordings["n_judged"].fillna(0) + 1e-12) * ratings.notna()
    sums = np.bincount(units.of_recording, weights * ratings.fillna(0))
    return share(sums, np.bincount(units.of_recording, weights)).round(9), notes


def grade_of(word: str) -> float | None:
    """The severity that a word stands for, on whichever scale has it."""
    return next((grade for scale in _SCALES if (grade := _grade(word, scale)) is not None), None)


def _numbers(recordings: pd.DataFrame, column: str) -> tuple[pd.Series, list[str]]:
    cells = recordings[column].fillna("").astype(str)
    given = [text for text in cells.unique() if not is_missing(text)]
    numbers = {text: number for text in given if (number := parse_number(text)) is not None}
    words = [text for text in given if text not in numbers]
    scale = max(_SCALES, key=lambda scale: sum(_grade(text, scale) is not None for text in words))
    grades = {text: grade for text in words if (grade := _grade(text, scale)) is not None}
    off_scale = any(grades.values()) and not all(0 <= number <= _TOP for number in numbers.values())
    if unknown := [text for text in words if text not in grades or off_scale]:
        named = some(f'"{text}" ({recordings["speaker"][cells == text].iloc[0]})' for text in unknown)
        raise PhonanomalyError(f"The column {column} has unknown values: {named}. Use numbers, or else {_WORDS}.")
    reading = ", ".join(f"{text} = {grade:g}" for text, grade in sorted(grades.items(), key=lambda item: item[1]))
    return cells.map(numbers | grades).astype(float), [f"In {column}, {reading}."] if grades else []


def _grade(text: str, scale: dict[str, float]) -> float | None:
    """ "Mild to moderate" lies half-way."""
    if (whole := plain(text).replace("-", " ")) in scale:
        return scale[whole]
    parts = re.split(r"[ -](?:to|a)[ -]| ?[-–/] ?", plain(text))
    return sum(scale[part] for part in parts) / 2 if len(parts) == 2 and set(parts) <= set(scale) else None
