import pandas as pd
import pytest

from phonanomaly.core import PhonanomalyError
from phonanomaly.corpus import join_speakers, read_corpus, read_speakers

TABLE = "Speaker;Style;Sex;Group;Severity;ID\n7;Read;femme;ALS;1,5;a\n7;spontaneous;;;2;a\nP2;;H;control;;b\n"


def test_the_join_is_on_speaker_and_style(files):
    rows = ["007,read", "007,Spontaneous", "007,", "007,sung", "p2,read", "P3,read"]
    manifest = "audio,speaker,style\n" + "".join(f"a.wav,{row}\n" for row in rows)
    root = files({"a.wav": None, "m.csv": manifest, "s.csv": TABLE})
    recordings = read_corpus(root / "m.csv", speakers=root / "s.csv")
    assert [(r.speaker, r.sex, r.metadata["group"], r.metadata["severity"]) for r in recordings] == [
        ("007", "F", "ALS", "1.5"),
        ("007", "F", "ALS", "2"),
        ("007", "F", "ALS", ""),
        ("007", "F", "ALS", ""),
        ("p2", "M", "control", ""),
        ("P3", "", "", ""),
    ]
    assert [r.notes for r in recordings] == [
        (),
        (),
        ("s.csv has several rows for speaker 007. Give the recording's style or session.",),
        ("s.csv has no row for speaker 007 with style sung.",),
        (),
        ("Speaker P3 is not in s.csv.",),
    ]
    assert recordings[0].metadata["speaker_id"] == "a"


def test_the_table_finds_speakers_at_any_depth_and_overrules_folder_names(files):
    root = files({"patients/Lyon/P1/a.wav": None, "patients/P2.wav": None})
    table = pd.DataFrame({"speaker": ["P1", "P2"], "group": "ALS", "age": [61, None], "language": "French"})
    assert [(r.speaker, r.language, r.metadata) for r in read_corpus(root, speakers=table)] == [
        ("P2", "french", {"group": "ALS", "age": ""}),
        ("P1", "french", {"group": "ALS", "age": "61"}),
    ]


def test_a_row_for_one_session_overrules_the_general_one():
    table = read_speakers(pd.DataFrame({"speaker": "P1", "session": [2, None], "severity": [3, 1], "age": [None, 60]}))
    joined, warnings = join_speakers(pd.DataFrame({"speaker": "P1", "style": "", "session": ["1", "2", ""]}), table)
    assert joined[["severity", "age"]].to_numpy().tolist() == [["1", "60"], ["3", "60"], ["1", "60"]]
    assert not warnings


def test_duplicates_and_contradictions_are_refused_by_name(files):
    root = files(
        {"a.wav": None, "m.csv": "audio,speaker,sex\na.wav,P2,F\n", "s.csv": TABLE, "d.csv": TABLE + "p2;;;;;"}
    )
    with pytest.raises(PhonanomalyError, match=r"Speaker p2 has two rows in d.csv"):
        read_speakers(root / "d.csv")
    with pytest.raises(PhonanomalyError, match=r'Speaker P2 has sex "M" in s.csv but "F"'):
        read_corpus(root / "m.csv", speakers=root / "s.csv")


def test_a_join_names_who_is_missing(files):
    table = read_speakers(files({"s.csv": TABLE}) / "s.csv")
    recordings = pd.DataFrame({"speaker": ["007", "P9"], "style": "read", "session": ""})
    joined, warnings = join_speakers(recordings, table)
    assert joined[["severity", "sex"]].to_numpy().tolist() == [["1.5", "F"], ["", ""]]
    assert warnings == ["Speaker P9 is not in s.csv."]
