"""One input as it was found, before its transcript is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from phonanomaly.core import Audio


@dataclass(frozen=True, eq=False)
class Entry:
    """A file in a folder and a row of a manifest both come to this: a manifest's cells, by column."""

    audio: Path | Audio
    name: str  # its id, unless another has the same
    origin: Path  # the input that it comes from
    folder: Path  # what the paths in its cells are relative to
    cells: Mapping[str, str] = field(default_factory=dict)
    guesses: Mapping[str, str] = field(default_factory=dict)  # cells from folder names, which a speaker table overrules
    owner: str = ""  # its folder, if that holds only sessions: the speaker, unless one is named
    beside: tuple[Path, ...] = ()  # the transcripts next to its audio, the preferred one first
    searched: bool = False  # it was found by searching the folder `origin`
    problem: str = ""
    notes: tuple[str, ...] = ()
