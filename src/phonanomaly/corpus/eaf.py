"""The tiers of an ELAN file."""

import unicodedata
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from phonanomaly.core import Interval, RecordingError, Tier


def read_eaf(path: Path) -> list[tuple[Tier, str]]:
    """Each tier with its participant, where the file names one."""
    try:
        return _tiers(ElementTree.parse(path).getroot())
    except (ElementTree.ParseError, OSError, LookupError, ValueError, RecursionError) as error:
        raise RecordingError(f"{path.name} is not an ELAN file, or is damaged ({error}).") from error


def _tiers(root: ElementTree.Element) -> list[tuple[Tier, str]]:
    if root.tag != "ANNOTATION_DOCUMENT":
        raise ValueError(f"it starts with <{root.tag}>")
    spans = _annotation_spans(root)
    elements = {element.attrib["TIER_ID"]: element for element in root.iter("TIER")}

    def participant(element: ElementTree.Element) -> str:
        parent = element.get("PARENT_REF")
        return element.get("PARTICIPANT") or (participant(elements[parent]) if parent else "")

    tiers = []
    for name, element in elements.items():
        labels = [
            (spans[note.attrib["ANNOTATION_ID"]], unicodedata.normalize("NFC", note.findtext("ANNOTATION_VALUE", "")))
            for note in element.iterfind("ANNOTATION/*")
        ]
        intervals = tuple(Interval(*span, text) for span, text in sorted(labels) if text.strip())
        tiers.append((Tier(name, intervals), participant(element)))
    return tiers


def _annotation_spans(root: ElementTree.Element) -> dict[str, tuple[float, float]]:
    """Seconds of the recording, by annotation. Those without times share their parent's evenly, as ELAN shows them."""
    media = sorted(root.iter("MEDIA_DESCRIPTOR"), key=lambda medium: "audio" not in medium.get("MIME_TYPE", ""))
    origin = int(media[0].get("TIME_ORIGIN", 0)) if media else 0
    slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    times = {name: (int(value) + origin) / 1000 for name, value in slots.items() if value}
    spans: dict[str, tuple[float, float]] = {}
    for tier in root.iter("TIER"):
        notes = [note.attrib for note in tier.iter("ALIGNABLE_ANNOTATION")]
        following = {note["TIME_SLOT_REF1"]: note["TIME_SLOT_REF2"] for note in notes}
        for first in following.keys() & times.keys():
            chain = [first, following[first]]
            while chain[-1] not in times:
                chain.append(following.pop(chain[-1]))
            if len(chain) > 2:
                times.update(zip(chain, _divide(times[first], times[chain[-1]], len(chain) - 1), strict=True))
        spans |= {n["ANNOTATION_ID"]: (times[n["TIME_SLOT_REF1"]], times[n["TIME_SLOT_REF2"]]) for n in notes}
    # Dependent annotations, by parent and then by tier.
    children: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for number, tier in enumerate(root.iter("TIER")):
        for note in tier.iter("REF_ANNOTATION"):
            children[note.attrib["ANNOTATION_REF"]][number].append(note.attrib["ANNOTATION_ID"])
    parents = list(spans)
    while parents:
        parent = parents.pop()
        for siblings in children.pop(parent, {}).values():
            spans.update(zip(siblings, pairwise(_divide(*spans[parent], len(siblings))), strict=True))
            parents += siblings
    return spans


def _divide(start: float, end: float, parts: int) -> list[float]:
    return [start, end] if parts == 1 else np.linspace(start, end, parts + 1).round(3).tolist()
