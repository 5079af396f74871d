"""The recordings in a folder, and what the names of its subfolders say about them."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from phonanomaly.core import PhonanomalyError
from phonanomaly.corpus.entry import Entry
from phonanomaly.corpus.files import AUDIO, Finder, walk
from phonanomaly.corpus.layouts import describe_known
from phonanomaly.corpus.table import TABLES
from phonanomaly.corpus.transcripts import TRANSCRIPTS
from phonanomaly.corpus.values import STYLES, fold

# Folder names that are no speaker's.
_GROUPS = ("patients", "controls", "témoins", "contrôles", "healthy", "dysarthric")
_CONTAINERS = ("audio", "audios", "wav", "wavs", "sounds", "clips", "data", "recordings", "enregistrements")
_STYLE_FOLDERS = STYLES.keys() - {"lu", "lue"}  # also people's names and initials
_SESSION = re.compile(r"(session|visit|visite|séance)[ _-]?\d[\d_]*")
_TWICE = (
    "Another file beside it differs only in its extension. If they hold the same sound, as a video and its WAV do, "
    "take one away, or this speech counts twice."
)

DOCUMENTS = (".docx", ".doc", ".odt", ".rtf")
# Texts that are nobody's transcript, or that `layouts` reads.
_ABOUT = ("readme", "license", "licence", "lisezmoi")
_TORGO_TEXTS = re.compile(r"prompts|Notes")


def read_folder(root: Path, finder: Finder, speakers: Container[str], exclude: Path | None) -> list[Entry]:
    """`speakers` are those of the speaker table, whose folders are recognised at any depth."""
    files = list(walk(root, exclude))
    entries = [file_entry(file, root, finder, speakers) for file in files if file.suffix.lower() in AUDIO]
    if not entries:
        raise PhonanomalyError(f"There are no recordings in {root}. Audio files end in: {', '.join(AUDIO)}.")
    manifests = [file for file in files if fold(file.stem) == "manifest" and file.suffix.lower() in TABLES]
    copies = Counter(entry.name for entry in entries)

    def noted(entry: Entry) -> Entry:
        notes = list(entry.notes)
        if manifests and not entry.beside:
            notes.append(f"The folder was read without {manifests[0]}. To use that manifest, give it as the input.")
        if copies[entry.name] > 1:
            notes.append(_TWICE)
        return replace(entry, searched=True, notes=tuple(notes))

    return [noted(entry) for entry in describe_known(entries, files)]


def file_entry(file: Path, root: Path, finder: Finder, speakers: Container[str] = ()) -> Entry:
    within = file.relative_to(root)
    guesses = {"group": fold(root.name)} if fold(root.name) in _GROUPS else {}
    candidates = []
    for part in within.parts[:-1]:
        name = fold(part)
        if part in speakers:
            candidates.append(part)
        elif name in _GROUPS:
            guesses["group"] = name
        elif name in _STYLE_FOLDERS:
            guesses["style"] = STYLES[name]
        elif _SESSION.fullmatch(name):
            guesses["session"] = part
        elif name not in _CONTAINERS:
            candidates.append(part)
    if named := [part for part in candidates if part in speakers] or candidates:
        guesses["speaker"] = named[0]
    elif file.stem in speakers:
        guesses["speaker"] = file.stem
    return Entry(file, within.with_suffix("").as_posix(), root, root, guesses=guesses, beside=finder.transcripts(file))


def tell_apart(entries: Sequence[Entry]) -> list[Entry]:
    """The speakers of patients/01 and controls/01 are two people."""
    groups = defaultdict(set)
    for entry in entries:
        if {"speaker", "group"} <= entry.guesses.keys():
            groups[fold(entry.guesses["speaker"])].add(entry.guesses["group"])

    def apart(entry: Entry) -> Entry:
        speaker, group = entry.guesses.get("speaker", ""), entry.guesses.get("group")
        if group and len(groups[fold(speaker)]) > 1:
            return replace(entry, guesses={**entry.guesses, "speaker": f"{group}/{speaker}"})
        return entry

    return [apart(entry) for entry in entries]


def unused_transcripts(root: Path, used: Container[Path]) -> list[Path]:
    """The transcripts in a folder, and the word processor's files meant as such, that are not among those `used`."""
    return [
        file
        for file in walk(root)
        if file.suffix.lower() in (*TRANSCRIPTS, *DOCUMENTS)
        and file.resolve() not in used
        and not fold(file.stem).startswith(_ABOUT)
        and not _TORGO_TEXTS.fullmatch(file.parent.name)
    ]
