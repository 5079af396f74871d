"""ELAN annotation files (EAF 3.0)."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from phonanomaly.core import Audio, Tier
from phonanomaly.export.lanes import lanes

# The schema requires a date. A fixed one keeps the files of two runs identical.
_OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<ANNOTATION_DOCUMENT AUTHOR="phonanomaly" DATE="1970-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0" '
    'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    'xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">'
)
_CLOSING = (
    '<LINGUISTIC_TYPE GRAPHIC_REFERENCES="false" LINGUISTIC_TYPE_ID="default-lt" TIME_ALIGNABLE="true"/>\n'
    "</ANNOTATION_DOCUMENT>\n"
)
_MEDIA = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg"}
#: XML 1.0 cannot hold these, even escaped.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# xml.sax.saxutils would do this, but brings urllib and ssl to every run.
_ENTITIES = str.maketrans({character: f"&#{ord(character)};" for character in '&<>"\n\r\t'})


def eaf_text(tiers: Sequence[Tier], audio: Path | Audio | None, folder: Path) -> str:
    """For a file in `folder`, linked to `audio` if that is a file.

    ELAN counts milliseconds from 0, has no points, and wants distinct names.
    """
    times: list[int] = []
    body = []
    names: set[str] = set()
    for name, lane in (named for tier in tiers for named in lanes(tier, 1000, 1)):
        body.append(f'<TIER LINGUISTIC_TYPE_REF="default-lt" TIER_ID="{_unused(_escape(name) or "tier", names)}">')
        for start, end, text in lane:
            if end > 0:
                times += max(0, start), end
                body.append(
                    f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{len(times) // 2}" '
                    f'TIME_SLOT_REF1="ts{len(times) - 1}" TIME_SLOT_REF2="ts{len(times)}">'
                    f"<ANNOTATION_VALUE>{_escape(text)}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
                )
        body.append("</TIER>")
    slots = sorted(enumerate(times, 1), key=lambda slot: slot[1])
    lines = [
        _OPENING,
        '<HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">',
        *([_media(audio, folder)] if isinstance(audio, Path) else []),
        f'<PROPERTY NAME="lastUsedAnnotationId">{len(times) // 2}</PROPERTY>',
        "</HEADER>\n<TIME_ORDER>",
        *(f'<TIME_SLOT TIME_SLOT_ID="ts{number}" TIME_VALUE="{time}"/>' for number, time in slots),
        "</TIME_ORDER>",
        *body,
        _CLOSING,
    ]
    return "\n".join(lines)


def _escape(text: str) -> str:
    return _FORBIDDEN.sub("\ufffd", text).translate(_ENTITIES)


def _unused(name: str, taken: set[str]) -> str:
    """The name, numbered if it is among those taken, to which it is then added. Case makes no difference."""
    number, candidate = 1, name
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name} ({number})"
    taken.add(candidate.casefold())
    return candidate


def _media(audio: Path, folder: Path) -> str:
    links = f'MEDIA_URL="{audio.resolve().as_uri()}"'
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        relative = Path(os.path.relpath(audio.resolve(), folder.resolve())).as_posix()
        links += f' RELATIVE_MEDIA_URL="{"" if relative.startswith("../") else "./"}{quote(os.fsencode(relative))}"'
    return f'<MEDIA_DESCRIPTOR {links} MIME_TYPE="{_MEDIA.get(audio.suffix.lower(), "audio/*")}"/>'
