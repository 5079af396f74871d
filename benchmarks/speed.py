"""Time every verb, by command line and API, on one word, many short files and one long file.

    python benchmarks/speed.py MANIFEST [--verbs align analyze] [--shapes long] [--hours 10] [--mfa-model ZIP]

MANIFEST is transcribed English speech with `speaker` and `sex` columns. A command is timed as a whole process, and the
API as one call in a process that has already analysed a word. Needs the "benchmarks" extra, and "asr" for Whisper.
"""

import itertools
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import cyclopts
import pandas as pd
import psutil
from shapes import COMMANDS, Source

import phonanomaly

SHAPES = ("word", "short", "long")
#: Each verb's further options. In braces are folders that an earlier verb wrote, and what `main` prepares.
VERBS: dict[str, dict[str, str]] = {
    "check": {},
    "align": {},
    "analyze": {},
    "study": {},
    "prosody": {},
    "evaluate alignment": {"reference": "{align}/textgrids"},
    "evaluate detector": {},
    "train aligner": {},
    "train detector": {},
    "train classifier": {"target": "sex"},
    "evaluate classifier": {"target": "sex"},
    "classify": {"model": "{classifier}"},
    "train commands": {},
    "evaluate commands": {"model": "{commands}"},
    "recognize": {"model": "{commands}"},
    "transcribe": {"model": "{whisper}"},
    "evaluate recognizer": {"model": "{whisper}"},
    "train recognizer": {"model": "{whisper}"},
}
ON_RESULTS = ("study", "evaluate detector")
PEERS = Path(__file__).with_name("peers.py")


def time_process(*call: object) -> str:
    """Seconds, the cores that were busy on average, and the peak memory of all its processes. Empty if it refuses."""
    start, peak, busy = time.perf_counter(), 0, {}
    process = psutil.Popen(list(map(str, call)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            busy |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            process.wait(0.1)
    seconds = time.perf_counter() - start
    figures = f"{seconds:7.1f} s {sum(busy.values()) / seconds:4.1f} cores {peak / 2**30:5.2f} GB"
    return "" if process.returncode else figures


def time_call(verb: str, source: Path, options: dict[str, object], warm_up: Path) -> float:
    phonanomaly.analyze(warm_up)
    function = getattr(phonanomaly, verb.replace(" ", "_"))
    start = time.perf_counter()
    function(source, **options)
    return time.perf_counter() - start


def time_verb(verb: str, source: Path, options: dict[str, object], warm_up: Path | None) -> str:
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    figures = time_process(Path(sys.executable).with_name("phonanomaly"), *verb.split(), source, *flags)
    if not figures or not warm_up:
        return figures or "it cannot take this input"
    with tempfile.TemporaryDirectory() as fresh, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        again = options | {"output": fresh} if "output" in options else options
        return f"{figures}   API {pool.submit(time_call, verb, source, again, warm_up).result():7.2f} s"


def confirm_flags(results: Path) -> None:
    """As if an expert had agreed with every flag, so that `evaluate detector` has labels."""
    phones = pd.read_csv(results / "phones.csv", dtype=str, keep_default_na=False).query("abnormal != ''")
    columns = ["format", "recording", "phone_index", "word", "phone", "abnormal"]
    phones.assign(format=1)[columns].to_csv(results / "corrections.csv", index=False)


def prepare_models(speech: Source, scratch: Path, verbs: Sequence[str]) -> dict[str, object]:
    """A classifier and a recogniser of commands, each of a usual size."""
    models = {"classifier": scratch / "classifier", "commands": scratch / "commands"}
    if "classify" in verbs:
        phonanomaly.train_classifier(speech.short(scratch / "sentences", 300), models["classifier"], target="sex")
    if {"recognize", "evaluate commands"} & set(verbs):
        phonanomaly.train_commands(speech.short(scratch / "takes", COMMANDS), models["commands"])
    return models


def main(
    manifest: Path,
    *,
    verbs: tuple[str, ...] = tuple(VERBS),
    shapes: tuple[str, ...] = SHAPES,
    files: int = 3000,
    hours: float = 1,
    whisper: str = "openai/whisper-small",
    mfa_model: Path | None = None,
    api: bool = True,
) -> None:
    speech = Source.of(manifest)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        corpora = {"word": speech.word(scratch / "word"), "short": speech.short(scratch / "short", files)}
        corpora["long"] = speech.long(scratch / "long", hours)
        models = prepare_models(speech, scratch, verbs) | {"whisper": whisper}
        for shape, verb in itertools.product(shapes, verbs):
            outputs = {name: scratch / f"{shape} {name}" for name in VERBS}
            options: dict[str, object] = {name: own.format_map(outputs | models) for name, own in VERBS[verb].items()}
            if verb not in ("check", "study"):
                options["output"] = outputs[verb]
            if verb == "evaluate detector":
                confirm_flags(outputs["analyze"])
            source = outputs["analyze"] if verb in ON_RESULTS else corpora[shape]
            print(f"{shape:6}{verb:20}{time_verb(verb, source, options, corpora['word'] if api else None)}", flush=True)
            if verb == "align" and shape != "long":  # the peers need a long recording cut into utterances
                for peer in ("pocketsphinx", "mfa") if mfa_model else ("pocketsphinx",):
                    figures = time_process(sys.executable, PEERS, peer, source, mfa_model or "")
                    print(f"{shape:6}{peer:20}{figures or 'it failed'}", flush=True)


if __name__ == "__main__":
    cyclopts.App(default_command=main, default_parameter=cyclopts.Parameter(consume_multiple=True))()
