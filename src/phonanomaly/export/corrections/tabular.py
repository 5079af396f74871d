"""Labels from tables: the corrections that the report saves, and a manifest's `expert_scores`."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from phonanomaly.core import PhonanomalyError
from phonanomaly.core.listing import some
from phonanomaly.corpus import is_missing, parse_number
from phonanomaly.corpus.table import read_rows
from phonanomaly.corpus.values import bare, cell_text, fold
from phonanomaly.export.tiers import Columns

FORMAT = 1
SCORES = "expert_scores"
#: The columns of a corrections file, after `format`. The last may be empty or absent.
COLUMNS = ("recording", "phone_index", "word", "phone", "abnormal", "audio_checksum")
_BEST = 2  # the score of a phone that is right


def corrections_files(output: Path) -> list[Path]:
    """Those in an output folder, the oldest first."""
    return sorted(output.glob("corrections*.csv"), key=lambda path: (path.stat().st_mtime_ns, path))


def correction_rows(path: Path) -> list[dict[str, str]]:
    """The rows that give a verdict."""
    rows = read_rows(path, "recording")
    for row in rows:
        if (parse_number(row.get("format", "")) or FORMAT) > FORMAT:
            raise PhonanomalyError(f"{path} was saved by a later version of phonanomaly. Upgrade to read it.")
        row.setdefault("audio_checksum", "")
        if missing := [column for column in COLUMNS if column not in row]:
            raise PhonanomalyError(f"{path} is not a corrections file: it lacks the columns {some(missing)}.")
    return [row for row in rows if not is_missing(row["abnormal"])]


def read_corrections(
    path: Path, phones: Mapping[str, Columns], checksums: Mapping[str, str]
) -> tuple[dict[tuple[str, int], float], list[str]]:
    """Labels by recording and phone index, and warnings about those that no longer fit the sound or the phones."""
    labels: dict[tuple[str, int], float] = {}
    replaced, absent, stale, owners = [], [], [], sole_owners(checksums)
    for row in correction_rows(path):
        name, index, value = row["recording"], parse_number(row["phone_index"]), parse_number(row["abnormal"])
        item = f'{name}: {row["phone"]} in "{row["word"]}"'
        if index is None or index < 0 or index % 1 or value is None or value not in (0, 1):
            raise PhonanomalyError(
                f'In {path}, the row for {item} has phone_index "{row["phone_index"]}" and abnormal '
                f'"{row["abnormal"]}". They must be a whole number, and 0 or 1.'
            )
        if row["audio_checksum"] != checksums.get(name):  # the file may have been moved or renamed
            name = owners.get(row["audio_checksum"], name)
        if name not in phones:
            absent.append(name)
        elif not _is_there(row, phones[name], int(index)):
            stale.append(item)
        elif row["audio_checksum"] not in ("", checksums[name]):
            replaced.append(name)
        elif labels.setdefault((name, int(index)), value) != value:
            raise PhonanomalyError(f"In {path}, two rows disagree on {item}. Delete one.")
    warnings = []
    if replaced:
        warnings.append(
            f"The corrections of {some(replaced)} in {path.name} are not used, since the sound has changed. "
            "If it is the same speech, empty their audio_checksum cells."
        )
    if absent:
        warnings.append(
            f"The corrections of {some(absent)} in {path.name} are not used, since no aligned recording has that name "
            "or sound. Add the recording to the input, or delete those rows."
        )
    if stale:
        warnings.append(
            f"Stale corrections in {path.name}, whose phone is no longer there: {some(stale)}. "
            "Review those phones again in the report, and delete the old rows."
        )
    return labels, warnings


def sole_owners(checksums: Mapping[str, str]) -> dict[str, str]:
    """The recording of each checksum that only one has."""
    counts = Counter(checksums.values())
    return {checksum: name for name, checksum in checksums.items() if checksum and counts[checksum] == 1}


def read_scores(recordings: pd.DataFrame, phones: Mapping[str, Columns]) -> dict[str, np.ndarray]:
    """By recording, graded labels: 0 for a phone that is right, up to 1 for one that is wrong."""
    labels = {}
    for name, cell in zip(recordings["recording"], recordings[SCORES], strict=True):
        texts = cell_text(cell).replace("|", " ").split()
        if name not in phones or is_missing(cell_text(cell)):
            continue
        scores = np.array([parse_number(text) for text in texts], float)
        if wrong := [t for t, score in zip(texts, scores, strict=True) if not (0 <= score <= _BEST or is_missing(t))]:
            raise PhonanomalyError(f"The {SCORES} of {name} must run from 0 (wrong) to 2 (right), not: {some(wrong)}.")
        if len(scores) != len(phones[name]["phone"]):
            raise PhonanomalyError(
                f"{name} has {len(scores)} {SCORES} and {len(phones[name]['phone'])} phones. "
                "Give the phones that were scored in the manifest's phones column."
            )
        labels[name] = 1 - scores / _BEST
    return labels


def _is_there(row: Mapping[str, str], phones: Columns, index: int) -> bool:
    if index >= len(phones["phone"]):
        return False
    symbols = fold(phones["phone"][index]), fold(phones["ipa"][index])
    return bare(row["word"]) == bare(phones["word"][index]) and fold(row["phone"]) in symbols
