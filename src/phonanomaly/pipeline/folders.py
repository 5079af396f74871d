"""Hold a folder while a command fills it with results or with a new model."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from phonanomaly.core import PhonanomalyError
from phonanomaly.storage.atomic import remove_partials
from phonanomaly.storage.model_folder import is_model, require_free
from phonanomaly.storage.output_folder import STATE, claim
from phonanomaly.storage.progress import Progress

_TRAINING = ".training"


@contextmanager
def results_folder(folder: Path | None, command: str, given: Sequence[object], files: Sequence[str]) -> Iterator[None]:
    """`given` are the command's inputs, and `files` what it writes besides the tables that `claim` knows."""
    if not folder:
        yield
        return
    taken = [name for name in files if (folder / name).exists()]
    if taken and not (folder / "run.json").exists():  # `claim` checks whose run.json it is
        raise PhonanomalyError(f"{folder} already holds {', '.join(taken)}. Choose another folder.")
    inputs = [each for item in given for each in (item if isinstance(item, list | tuple) else [item])]
    with claim(folder, command, [Path(each) for each in inputs if isinstance(each, str | Path)]):
        yield


def progress_in(output: Path | None, stage: str) -> Progress:
    """Where a stage keeps its finished work. Without an output folder, none is kept."""
    return Progress(output / STATE / stage if output else None)


@contextmanager
def new_model(folder: Path) -> Iterator[Progress]:
    """A training that was stopped is taken up again. What it kept on the way goes once the model is saved."""
    work = folder / _TRAINING
    if is_model(folder) or not work.is_dir():
        require_free(folder)
    with claim(work, "train"):
        remove_partials(folder)
        try:
            yield progress_in(work, "done")
        except PhonanomalyError:
            if not (work / STATE / "done").exists():  # it was refused before any work
                shutil.rmtree(work, ignore_errors=True)
            raise
    shutil.rmtree(work)
