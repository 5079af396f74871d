"""The recordings in a folder, and what the names of its subfolders say about them."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from phonanomaly.core import PhonanomalyError
from phonanomaly.corpus.entry import Entry
from phonanomaly.corpus.files import AUDIO, Finder, walk
from phonanomaly.corpus.layouts import describe_known
from phonanomaly.corpus.names import is_numbered_session, is_session, task_named
from phonanomaly.corpus.table import TABLES
from phonanomaly.corpus.transcripts import TRANSCRIPTS
from phonanomaly.corpus.values import STYLES, fold

# Folder names that are no speaker's.
_GROUPS = ("patients", "controls", "témoins", "contrôles", "healthy", "dysarthric")
_CONTAINERS = ("audio", "audios", "wav", "wavs", "sounds", "clips", "data", "recordings", "enregistrements")
_STYLE_FOLDERS = STYLES.keys() - {"lu", "lue"}  # also people's names and initials
_TIME_POINT = re.compile(r"t[ _-]?\d")  # T1, unless it is the first témoin
_CODE = re.compile(r"[tsv][ _-]?\d+")  # a session inside a speaker's folder, and elsewhere a speaker
_INITIALS = ("aaa", "aah", "ahh", "mpt", "held")  # tasks that may also be a speaker's name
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
    sounds = [file for file in files if file.suffix.lower() in AUDIO]
    sessions = _session_folders(sounds, root)
    entries = [file_entry(file, root, finder, speakers, sessions) for file in sounds]
    if not entries:
        raise PhonanomalyError(f"There are no recordings in {root}. Audio files end in: {', '.join(AUDIO)}.")
    manifests = [file for file in files if fold(file.stem) == "manifest" and file.suffix.lower() in TABLES]
    copies, owner = Counter(entry.name for entry in entries), _owner(root, entries)

    def noted(entry: Entry) -> Entry:
        notes = list(entry.notes)
        if manifests and not entry.beside:
            notes.append(f"The folder was read without {manifests[0]}. To use that manifest, give it as the input.")
        if copies[entry.name] > 1:
            notes.append(_TWICE)
        return replace(entry, searched=True, owner=owner, notes=tuple(notes))

    return [noted(entry) for entry in describe_known(entries, files)]


def file_entry(
    file: Path, root: Path, finder: Finder, speakers: Container[str] = (), sessions: Container[tuple[str, ...]] = ()
) -> Entry:
    """`sessions` are the folders, by their parts within `root`, that are sessions even above any speaker's."""
    within, beside = file.relative_to(root), finder.transcripts(file)
    guesses = {"group": fold(root.name)} if fold(root.name) in _GROUPS else {}
    candidates: list[str] = []
    visits, tasks = [], []
    for depth, part in enumerate(within.parts[:-1], 1):
        name = fold(part)
        if part in speakers:
            candidates.append(part)
        elif name in _GROUPS:
            guesses["group"] = name
        elif name in _STYLE_FOLDERS:
            guesses["style"] = STYLES[name]
        elif within.parts[:depth] in sessions or (candidates and (is_session(part) or _CODE.fullmatch(name))):
            visits.append(part)
        elif (task := task_named(part)) and (candidates or name not in _INITIALS):
            tasks.append(task)
        elif name not in _CONTAINERS:
            candidates.append(part)
    if named := [part for part in candidates if part in speakers] or candidates:
        guesses["speaker"] = named[0]
    elif file.stem in speakers:
        guesses["speaker"] = file.stem
    if visits or is_session(root.name):
        guesses["session"] = unicodedata.normalize("NFC", " ".join(visits) or root.name)
    # With a transcript, "held.wav" is an item of a word list.
    if not beside and (task := ("" if file.stem in speakers else task_named(file.stem)) or "".join(tasks[-1:])):
        guesses["task"] = task
    return Entry(file, within.with_suffix("").as_posix(), root, root, guesses=guesses, beside=beside)


def _session_folders(sounds: Sequence[Path], root: Path) -> set[tuple[str, ...]]:
    """Beside "pre", "post" is a session. Beside "Dupont", it is a person."""
    inside = defaultdict(set)
    for folder in {file.parent for file in sounds}:
        parts = folder.relative_to(root).parts
        for depth, name in enumerate(parts):
            inside[parts[:depth]].add(name)
    found = set()
    for above, names in inside.items():
        grouped = any(fold(name) in _GROUPS for name in (root.name, *above))
        others = {name for name in names if not is_session(name) and (grouped or not _TIME_POINT.fullmatch(fold(name)))}
        found |= {(*above, name) for name in names if not others or is_numbered_session(name)}
    return found


def _owner(root: Path, entries: Sequence[Entry]) -> str:
    """A folder of nothing but sessions is one person's."""
    name = unicodedata.normalize("NFC", Path(os.path.abspath(root)).name)  # noqa: PTH100 (a link keeps its own name)
    guessed = {column for entry in entries if "/" in entry.name for column in entry.guesses}
    personal = fold(name) not in (*_CONTAINERS, *_STYLE_FOLDERS) and not is_session(name)
    return name if personal and "session" in guessed and not guessed & {"speaker", "group"} else ""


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
