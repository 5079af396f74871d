"""Corpora of awkward shapes, cut from any transcribed English speech by our own alignment."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile

import phonanomaly
from phonanomaly.core import SAMPLE_RATE
from phonanomaly.corpus import read_audio

COMMANDS = 20
Phrase = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """The speech is repeated as often as needed."""

    recordings: list[tuple[Any, np.ndarray, pd.DataFrame]]  # a row of recordings.csv, its samples and its words

    @classmethod
    def of(cls, manifest: Path) -> "Source":
        found = phonanomaly.align(manifest)
        words = dict(list(found.words.query("status == 'spoken'").groupby("recording")))
        rows = found.recordings.query("status == 'ok'").itertuples()
        return cls([(row, read_audio(Path(row.audio)).samples, words[row.recording]) for row in rows])

    def phrases(self, size: int) -> Iterator[Phrase]:
        for row, samples, words in itertools.cycle(self.recordings):
            for first in range(0, len(words), size):
                part = words[first : first + size]
                start, end = (round(SAMPLE_RATE * t) for t in (max(part.start.min() - 0.03, 0), part.end.max() + 0.03))
                yield {"audio": samples[start:end], "text": " ".join(part.word), "speaker": row.speaker, "sex": row.sex}

    def word(self, folder: Path) -> Path:
        return _write(folder, [next(phrase for phrase in self.phrases(1) if len(phrase["text"]) > 5)])

    def short(self, folder: Path, files: int) -> Path:
        """Three words each, spread over all the speakers. Their commands are arbitrary, and serve only for timing."""
        phrases = (phrase for phrase in self.phrases(3) if len(phrase["audio"]) > 0.4 * SAMPLE_RATE)
        step = max(1, sum(len(words) for *_, words in self.recordings) // (3 * files))
        chosen = itertools.islice(phrases, 0, files * step, step)
        return _write(folder, [phrase | {"command": f"c{n % COMMANDS}"} for n, phrase in enumerate(chosen)])

    def long(self, folder: Path, hours: float) -> Path:
        folder.mkdir()
        texts, phrases = [], self.phrases(999)
        with soundfile.SoundFile(folder / "long.wav", "w", SAMPLE_RATE, 1) as file:
            while file.frames < hours * 3600 * SAMPLE_RATE:
                phrase = next(phrases)
                file.write(np.pad(phrase["audio"], 3000))
                texts.append(phrase["text"])
        (folder / "long.txt").write_text(".\n".join(texts), encoding="utf-8")
        (folder / "manifest.csv").write_text("audio\nlong.wav\n", encoding="utf-8")
        return folder / "manifest.csv"


def _write(folder: Path, phrases: list[Phrase]) -> Path:
    folder.mkdir()
    for n, phrase in enumerate(phrases):
        soundfile.write(folder / f"{n}.wav", np.pad(phrase["audio"], 1600), SAMPLE_RATE)
    table = pd.DataFrame(phrases).assign(audio=[f"{n}.wav" for n in range(len(phrases))])
    table.to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"
