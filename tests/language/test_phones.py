import itertools

import pytest

from phonanomaly.core import RecordingError
from phonanomaly.language import changed_features, load_language, phone_distance


def symbols(words):
    return [" ".join(slot.symbol for slot in slots) for word in words for slots in word.pronunciations]


def test_phones_fix_the_pronunciation(en):
    script = en.script("The cat.", "DH IY0 | T AE1 T")
    assert [word.text for word in script.words] == ["The", "cat"]
    assert symbols(script.words) == ["DH IY0", "T AE1 T"]


def test_phones_without_matching_text(en):
    assert [word.text for word in en.script("", "ð ə | k æ t |").words] == ["ðə", "kæt"]
    assert [word.text for word in en.script("the cat", "ð ə k æ t").words] == ["the cat"]
    assert "3 words and the phones 2" in en.script("the big cat", "ð ə | k æ t").notes[0]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", "Did you get another butter churn in 1984?"),
        ("fr", "Les amis d'un bon pâtissier"),
        ("ko", "학교에 갑니다"),
    ],
)
def test_ipa_round_trip_keeps_phones_and_allowances(code, text):
    language = load_language(code)
    first = [word.pronunciations[0] for word in language.script(text).words]
    again = language.script(text, " | ".join(" ".join(slot.ipa for slot in slots) for slots in first)).words
    assert [[(s.phone, s.ipa) for s in slots] for slots in first] == [
        [(s.phone, s.ipa) for s in word.pronunciations[0]] for word in again
    ]
    if code == "en":
        assert [word.pronunciations[0] for word in again[:-1]] == first[:-1]


@pytest.mark.parametrize(
    ("code", "label", "symbol"),
    [
        ("en", "ah0", "AH0"), ("en", "ə", "AH0"), ("en", "ɝ", "ER1"), ("en", "t͡ʃ", "CH"), ("en", "ˈiː", "IY1"),
        ("en", "g", "G"), ("en", "tʰ", "T"), ("en", "ɫ", "L"), ("en", "aj", "AY"), ("en", "ʉː", "UW"), ("en", "n̩", "N"),
        ("en", "{", "AE"), ("en", "tS", "CH"), ("en", "r\\", "R"), ("en", "ix", "IH0"),
        ("fr", "R", "ʁ"), ("fr", "a~", "ɑ̃"), ("fr", "9~", "œ̃"), ("fr", "H", "ɥ"), ("fr", "U~/", "ɛ̃"), ("fr", "ʎ", "l"),
    ],
)  # fmt: skip
def test_labels(code, label, symbol):
    assert load_language(code).slot(label).symbol == symbol


def test_an_unknown_label_lists_the_choices(en):
    with pytest.raises(RecordingError, match=r'"QQ" is not a phone.* AA AE'):
        en.script("cat", "K QQ T")


def test_the_whole_file_decides_the_alphabet(en):
    assert en.alphabet_of(["D", "AO1", "G"]) == "lexicon"
    assert en.alphabet_of(["D", "@", "k", "{", "t"]) == "sampa"
    assert en.alphabet_of(["ð", "ə", "d"]) == "ipa"
    assert symbols([en.restore("they", ["D", "eI"], "sampa")]) == ["DH EY1"]
    assert symbols([en.restore("day", ["D", "EY1"])]) == ["D EY1"]


def test_a_restored_phrase_has_allowances_across_words(en):
    get, _ = en.restore_phrase([("get", ["G", "EH1", "T"]), ("out", ["AW1", "T"])])
    assert [allowance.rule for allowance in get.pronunciations[0][2].allowances] == ["flapping"]


@pytest.mark.parametrize(
    ("code", "a", "b", "changed"),
    [
        ("en", "P", "B", ("voicing",)), ("en", "B", "M", ("nasality",)), ("en", "T", "K", ("place",)),
        ("en", "T", "S", ("manner",)), ("en", "IY", "IH", ("vowel quality",)), ("fr", "ɛ", "ɛ̃", ("nasality",)),
        ("fr", "i", "y", ("vowel quality",)), ("en", "P", "Z", ("voicing", "place", "manner")),
    ],
)  # fmt: skip
def test_changed_features(code, a, b, changed):
    phones = {phone.symbol: phone for phone in load_language(code).inventory.phones}
    assert changed_features(phones[a], phones[b]) == changed
    assert phone_distance(phones[a], phones[b]) == pytest.approx(len(changed), abs=0.35)


@pytest.mark.parametrize("code", ["en", "fr", "ko"])
def test_distance_is_symmetric_and_zero_only_for_the_same_phone(code):
    for a, b in itertools.product(load_language(code).inventory.phones, repeat=2):
        assert phone_distance(a, b) == phone_distance(b, a)
        assert (phone_distance(a, b) == 0) == (a == b) == (not changed_features(a, b))


def test_a_vowel_has_no_manner_to_differ_in():
    phones = {phone.symbol: phone for phone in load_language("en").inventory.phones}
    assert changed_features(phones["IY"], phones["Y"]) == ("sound class",)
