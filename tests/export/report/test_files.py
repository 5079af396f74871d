"""What the report's folder holds."""

import base64
import json
import shutil

import numpy as np
import pandas as pd
import soundfile

import phonanomaly
from phonanomaly.core import SAMPLE_RATE


def delivered(path):
    return json.loads(path.read_text().removeprefix("deliver(").removesuffix(");\n"))


def index(output):
    return pd.DataFrame(delivered(output / "report/data/study.js")["recordings"]).set_index("recording")


def samples_of(output, recording):
    row = index(output).loc[recording]
    chunks = [delivered(output / f"report/sound/{row.audio_checksum}-{n}.js") for n in range(row.chunks)]
    return np.frombuffer(b"".join(map(base64.b64decode, chunks)), "<i2")


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


def test_the_sound_is_the_analysed_part_and_nothing_more(output, manifest):
    original = soundfile.read(manifest.with_name("P06.wav"))[0][round(3.25 * SAMPLE_RATE) : round(27.5 * SAMPLE_RATE)]
    assert index(output).chunks["part"] == 2
    np.testing.assert_allclose(samples_of(output, "part"), 32767 * original / abs(original).max(), atol=1.01)


def test_without_audio_no_sound_and_no_path_is_left(output, manifest):
    phonanomaly.study(output, audio=False)
    assert sorted(path.name for path in (output / "report").iterdir()) == ["assets", "data", "index.html"]
    data = "".join(path.read_text() for path in (output / "report/data").iterdir())
    for private in ("clinic files", manifest.parents[1].name, output.parent.name, "1950-02-03"):
        assert private not in data
    assert "lost.wav" in index(output).message["lost"]


def test_removed_sound_comes_back_the_same(output):
    before = {name: samples_of(output, name) for name in ("patient", "part")}
    phonanomaly.study(output, audio=False)
    phonanomaly.study(output, audio=True)
    for name, samples in before.items():
        np.testing.assert_array_equal(samples_of(output, name), samples)


def test_unchanged_sound_and_pages_are_not_written_again(output):
    sounds, pages = stamps(output / "report/sound"), stamps(output / "report/data")
    phonanomaly.study(output)
    assert stamps(output / "report/sound") == sounds
    assert stamps(output / "report/data").keys() == pages.keys()


def test_a_file_changed_since_the_analysis_is_never_played_under_its_old_marks(manifest, tmp_path):
    audio, output = shutil.copy(manifest.with_name("C01.wav"), tmp_path), tmp_path / "results"
    phonanomaly.analyze(audio, output, audio=False)
    assert not (output / "report/sound").exists()
    samples, rate = soundfile.read(audio)
    soundfile.write(audio, samples[::-1], rate)
    phonanomaly.study(output, audio=True)
    assert index(output).chunks["C01"] == 0


def test_a_recording_taken_out_of_the_study_leaves_nothing(output, manifest):
    kept = pd.read_csv(manifest).query("id == 'C01'").assign(audio=str(manifest.with_name("C01.wav")))
    phonanomaly.analyze(kept, output)
    assert len(stamps(output / "report/sound")) == 1
    assert "clocks" not in "".join(path.read_text() for path in (output / "report/data").iterdir())


def test_samples_given_in_memory_can_be_heard(manifest, tmp_path):
    samples, rate = soundfile.read(manifest.with_name("C01.wav"))
    name = phonanomaly.analyze((samples, rate), tmp_path).recordings.recording[0]
    assert np.corrcoef(samples_of(tmp_path, name), samples)[0, 1] > 0.99999


def test_controls_give_the_range_of_each_measure(output, findings):
    (controls,) = delivered(output / "report/data/study.js")["controls"]
    pitches = findings.prosody.set_index("recording").f0_median[["C01", "C03", "C05"]]
    assert (controls["sex"], controls["n"]) == ("F", 3)
    np.testing.assert_allclose(controls["ranges"]["f0_median"], sorted(pitches))
