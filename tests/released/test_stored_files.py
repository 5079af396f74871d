"""What users stored with each release still opens, and still gives the same answers.

At a release that changes a format, `python tests/released/test_stored_files.py` adds its archive. Never make an old one
again. The speech is the demo's, which is synthetic. To keep archives small they leave out the encoder while it is the
shipped one: before replacing that, save it here under the name that the failing test gives.
"""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import phonanomaly
from phonanomaly.storage.resources import ACOUSTIC_MODELS, CORPORA

HERE, DEMO = Path(__file__).parent, CORPORA / "demo"
ENCODER = ACOUSTIC_MODELS / "neural/encoder.onnx"
TALK = {"inputs": DEMO / "P03/read-1.opus", "passage": "north-wind", "jobs": 1}
WORDS = {"north": (0.1, 1.4), "disputing": (1.5, 3.0), "traveller": (3.1, 4.8)}


def takes(speaker):
    rows = [(str(DEMO / speaker / "read-1.opus"), word, word, *times) for word, times in WORDS.items()]
    return pd.DataFrame(rows, columns=["audio", "id", "text", "start", "end"])


ANSWERS = {
    "results": lambda folder: phonanomaly.study(folder).speakers[["anomaly_rate", "n_reviewed", "n_corrected"]],
    "aligner": lambda folder: phonanomaly.align(**TALK, model=folder).words[["start", "end"]].median(),
    "detector": lambda folder: phonanomaly.analyze(**TALK, detector=folder).phones[["score", "abnormal"]].mean(),
    "classifier": lambda folder: phonanomaly.classify(**TALK, model=folder).predictions.filter(like="p_"),
    "commands": lambda folder: phonanomaly.recognize(takes("C02"), model=folder, jobs=1).commands.confidence,
}


def answer(name, folder):
    return ANSWERS[name](folder / name).to_numpy(float).ravel().tolist()


@pytest.fixture(scope="module", params=sorted(HERE.glob("*.zip")), ids=lambda archive: archive.stem)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(request.param, folder)
    for index in folder.rglob("model.json"):
        for name, checksum in json.loads(index.read_bytes())["files"].items():
            if not (index.parent / name).exists():
                shipped = hashlib.sha256(ENCODER.read_bytes()).hexdigest() == checksum
                shutil.copy(ENCODER if shipped else HERE / f"encoder-{checksum[:8]}.onnx", index.parent / name)
    return folder


@pytest.mark.parametrize("name", ANSWERS)
def test_it_opens_and_answers_as_it_did(stored, name):
    expected = json.loads((stored / "answers.json").read_bytes())[name]
    assert answer(name, stored) == pytest.approx(expected, abs=1e-9 if name == "results" else 0.03)


def make_archive():
    with tempfile.TemporaryDirectory() as scratch:
        folder, speech = Path(scratch) / "stored", shutil.copytree(DEMO, Path(scratch) / "demo")
        table = pd.read_csv(speech / "manifest.csv")
        table["audio"] = [str(speech / path) for path in table.audio]
        controls, results = table[table.group == "control"], folder / "results"

        phones = phonanomaly.analyze(table.query("speaker == 'P03'")[:2], results, audio=False, figures=False).phones
        marked = phones.dropna(subset="score")[:3].assign(format=1, abnormal=1).astype({"phone_index": int})
        marked[["format", "recording", "phone_index", "word", "phone", "abnormal"]].to_csv(
            results / "corrections.csv", index=False
        )
        grid = max(results.rglob("*.TextGrid"))
        before, flags = grid.read_text("utf-8").split('"anomalies"')
        grid.write_text(f'{before}"anomalies"' + flags.replace('text = ""', 'text = "wrong"', 1), "utf-8")
        shutil.rmtree(results / "report")

        phonanomaly.train_aligner(controls, folder / "aligner", model="gmm", adapt=True)
        phonanomaly.train_detector(controls, folder / "detector")
        phonanomaly.train_classifier(table, folder / "classifier", target="group")
        phonanomaly.train_commands(takes("C01"), folder / "commands")
        copy = shutil.copytree(folder, Path(scratch) / "copy")  # `study` rewrites what it reads
        (folder / "answers.json").write_text(json.dumps({name: answer(name, copy) for name in ANSWERS}))
        for encoder in folder.rglob("encoder.onnx"):
            encoder.unlink()
        shutil.make_archive(HERE / phonanomaly.__version__, "zip", folder)


if __name__ == "__main__":
    make_archive()
