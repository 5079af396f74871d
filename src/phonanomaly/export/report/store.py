"""Data as scripts: a page opened from disk may load those, and no other kind of file."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

from phonanomaly.core import PhonanomalyError
from phonanomaly.storage.atomic import replacing

#: The report's folder within the output folder.
FOLDER = "report"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def encode(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def write_file(path: Path, *parts: bytes) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        file.writelines(parts)


def write_script(path: Path, *json_parts: bytes) -> None:
    write_file(path, b"deliver(", *json_parts, b");\n")


def put(folder: Path, value: object) -> str:
    """Store a value under the name of its content, so that an unchanged one is not written again."""
    content = encode(value)
    name = digest(content)
    if not (path := folder / f"{name}.js").exists():
        write_script(path, content)
    return name


def keep_only(folder: Path, names: Collection[str]) -> None:
    """Delete the folder's other files, and the folder if that empties it."""
    if not folder.is_dir():
        return
    try:
        for path in list(folder.iterdir()):
            if path.name not in names and path.is_file():
                path.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()
    except OSError as error:
        raise PhonanomalyError(f"Cannot remove {error.filename} from the report: {error.strerror}.") from error
