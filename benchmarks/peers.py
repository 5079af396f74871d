"""Other aligners on the WAV files of a manifest, on all cores. benchmarks/speed.py times this as a whole process.

python benchmarks/peers.py pocketsphinx MANIFEST
python benchmarks/peers.py mfa MANIFEST MODEL.zip
"""

import csv
import os
import re
import subprocess
import sys
import tempfile
import wave
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import pocketsphinx

CORES = os.cpu_count() or 1
Row = dict[str, str]


def by_pocketsphinx(rows: list[Row]) -> None:
    """A phone alignment takes it two passes."""
    decoder = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
    for row in rows:
        with wave.open(row["audio"]) as file:
            sound = file.readframes(file.getnframes())
        with suppress(RuntimeError):  # it found no alignment
            decoder.set_align_text(" ".join(filter(decoder.lookup_word, row["text"].lower().split())))
            for second in (False, True):
                if second:
                    decoder.set_alignment()
                decoder.start_utt()
                decoder.process_raw(sound, full_utt=True)
                decoder.end_utt()


def by_mfa(rows: list[Row], model: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for n, row in enumerate(rows):
            (folder := home / "corpus" / row["speaker"]).mkdir(parents=True, exist_ok=True)
            (folder / f"{n}.wav").symlink_to(row["audio"])
            (folder / f"{n}.lab").write_text(row["text"])
        lexicon = Path(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict")).read_text()
        (home / "words.dict").write_text(re.sub(r"(?m)^(\S+?)(\(\d\))? ", "\\1\t", lexicon))
        call = ["mfa", "align", home / "corpus", home / "words.dict", model, home / "aligned", "-j", str(CORES)]
        subprocess.run(call, env=os.environ | {"MFA_ROOT_DIR": str(home / "root")}, check=True)


def main(peer: str, manifest: str, model: str = "") -> None:
    with Path(manifest).open(encoding="utf-8") as file:
        rows = [row | {"audio": str(Path(manifest).absolute().parent / row["audio"])} for row in csv.DictReader(file)]
    if peer == "mfa":
        by_mfa(rows, model)
    else:
        with ProcessPoolExecutor(min(CORES, len(rows))) as pool:
            list(pool.map(by_pocketsphinx, [rows[n::CORES] for n in range(min(CORES, len(rows)))]))


if __name__ == "__main__":
    main(*sys.argv[1:])
