"""How two phones differ, within a language or between two."""

from collections.abc import Iterable

from phonanomaly.core import Phone
from phonanomaly.language.ipa import BACKNESS, HEIGHTS, PLACES, broaden

FEATURES = ("voicing", "nasality", "place", "manner", "vowel quality", "sound class")


def phone_distance(a: Phone, b: Phone) -> float:
    """0 for the same sound, about 1 for one changed feature, and more for several."""
    return sum(_differences(a, b).values())


def changed_features(a: Phone, b: Phone) -> tuple[str, ...]:
    """Those of FEATURES in which the phones differ."""
    differences = _differences(a, b)
    return tuple(feature for feature in FEATURES if differences.get(feature))


def nearest_phone(phone: Phone, candidates: Iterable[Phone]) -> Phone:
    return min(candidates, key=lambda other: (round(phone_distance(phone, other), 6), other.category != phone.category))


def _differences(a: Phone, b: Phone) -> dict[str, float]:
    if a.ipa == b.ipa:
        return {}
    found = {"voicing": float(a.voiced != b.voiced), "nasality": float(a.nasal != b.nasal)}
    if a.is_vowel and b.is_vowel:
        found["vowel quality"] = (
            _along(HEIGHTS, a.height, b.height, step=0.15)
            + _along(BACKNESS, a.backness, b.backness, step=0.3)
            + 0.7 * (a.rounded != b.rounded)
            + 0.7 * (_offglide(a) != _offglide(b))
        )
    elif a.is_vowel or b.is_vowel:
        found["sound class"] = 2.5 if {a.manner, b.manner} & {"glide", "liquid"} else 4.0
    else:
        found["place"] = _along(PLACES, a.place, b.place, step=0.1)
        found["manner"] = float(_stricture(a) != _stricture(b))
    if not any(found.values()):  # a contrast that the features do not hold, such as aspiration or r-colouring
        return {"vowel quality" if a.is_vowel else "manner": 0.6}
    return found


def _along(scale: tuple[str, ...], a: str, b: str, step: float) -> float:
    if a == b:
        return 0.0
    return 0.7 + step * abs(scale.index(a) - scale.index(b)) if a and b else 1.0


def _offglide(vowel: Phone) -> str:
    return broaden(vowel.ipa).replace("\u0303", "")[1:]


def _stricture(consonant: Phone) -> str:
    """A nasal is a stop with the velum lowered, so /b/ and /m/ differ in nasality alone."""
    return "plosive" if consonant.manner == "nasal" else consonant.manner
