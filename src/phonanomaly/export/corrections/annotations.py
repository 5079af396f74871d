"""TextGrids that experts made before, with their own tier, codes and boundaries."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from phonanomaly.core import PhonanomalyError, Tier
from phonanomaly.core.listing import some
from phonanomaly.corpus import read_tiers
from phonanomaly.corpus.values import fold
from phonanomaly.export.corrections.spans import REVIEWED, Spans
from phonanomaly.export.tiers import Columns, omission_times

ABNORMAL_CODES, NORMAL_CODES = ("1", "x", "abnormal"), ("0", "ok", "normal")


def read_codes(abnormal: Sequence[str], normal: Sequence[str]) -> dict[str, float]:
    """Codes that are given take the place of the usual ones, for both meanings."""
    if both := {*map(fold, abnormal)} & {*map(fold, normal)}:
        raise PhonanomalyError(f"A code cannot be both abnormal and normal: {some(sorted(both))}.")
    usual = dict.fromkeys(() if abnormal else ABNORMAL_CODES, 1.0) | dict.fromkeys(() if normal else NORMAL_CODES, 0.0)
    return usual | dict.fromkeys(map(fold, abnormal), 1.0) | dict.fromkeys(map(fold, normal), 0.0)


def read_annotations(
    files: Mapping[Path, Sequence[str]], name: str, codes: Mapping[str, float], phones: Mapping[str, Columns]
) -> tuple[dict[str, tuple[np.ndarray, np.ndarray]], list[str]]:
    """By recording, a label for each phone that is marked and which phones were reviewed; and notes.

    `files` gives each file's recordings: several, if they are parts of one sound.
    """
    notes = []
    grids = {path: read_tiers(path) for path, owners in files.items() if owners}
    tiers = {path: tier for path, grid in grids.items() if (tier := _find(grid, name))}
    if not tiers:
        found = some(tier.name for grid in grids.values() for tier in grid)
        raise PhonanomalyError(f'None of the annotations has a tier "{name}". Give --annotation-tier one of: {found}.')
    _require_known(tiers, codes)
    # Experts who mark normal phones say what they have heard. Others leave it blank.
    explicit = any(codes[fold(mark.text)] == 0 for tier in tiers.values() for mark in tier.intervals)
    labels, unused = {}, defaultdict(list)
    for path, owners in files.items():
        spans = {owner: _spans(phones[owner]) for owner in owners if owner in phones}
        if path not in tiers or not spans:
            unused[f'with no tier "{name}"' if spans else "of no aligned recording"].append(path.name)
            continue
        marks, matched = tiers[path].intervals, set()
        for owner, own in spans.items():
            values = np.full(len(own.starts), np.nan)
            for mark in marks:
                value = codes[fold(mark.text)]
                rows = own.meant(mark) if value else own.covered(mark)
                values[rows] = np.fmax(values[rows], value)
                if len(rows) or (own.overlaps(mark) >= 0).any():
                    matched.add(mark)
            reviewed = own.reviewed(grids[path])
            if reviewed is None:
                reviewed = own.placed if marks and not explicit else np.zeros(len(values), bool)
                if not marks:
                    unused[f"with no mark, and no tier {REVIEWED} to say that all is normal"].append(path.name)
            labels[owner] = values, reviewed
        if marks and not matched:
            raise PhonanomalyError(f"No mark in {path} lies on a phone of {some(spans)}. Is it of another recording?")
        if astray := [f"{mark.start:.2f} s" for mark in marks if mark not in matched and codes[fold(mark.text)]]:
            notes.append(f"{path.name} has marks that lie on no phone, at {some(astray)}.")
    return labels, notes + [f"Annotations {why} give no labels: {some(names)}." for why, names in unused.items()]


def _find(tiers: Sequence[Tier], name: str) -> Tier | None:
    return next((tier for tier in tiers if fold(tier.name) == fold(name)), None)


def _require_known(tiers: Mapping[Path, Tier], codes: Mapping[str, float]) -> None:
    marks = [(mark.text.strip(), path) for path, tier in tiers.items() for mark in tier.intervals]
    if unknown := {text: path for text, path in reversed(marks) if fold(text) not in codes}:
        abnormal, normal = (some(code for code, value in codes.items() if value == meant) for meant in (1, 0))
        named = some(f'"{text}" ({path.name})' for text, path in sorted(unknown.items()))
        raise PhonanomalyError(
            f"Unknown codes in the annotations: {named}. Abnormal is {abnormal}; normal is {normal}. "
            "Give yours with --abnormal-code and --normal-code."
        )


def _spans(phones: Columns) -> Spans:
    starts = np.array(omission_times(phones))
    return Spans(starts, np.fmax(starts, phones["end"]))
