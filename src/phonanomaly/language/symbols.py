"""Phone labels in any alphabet, turned into the symbols of one inventory."""

import re
from collections.abc import Iterable, Mapping, Sequence

from phonanomaly.core import RecordingError, Slot
from phonanomaly.language import ipa
from phonanomaly.language.features import nearest_phone
from phonanomaly.language.inventory import PhoneRow

ALPHABETS = ("lexicon", "ipa", "sampa")
_STRESS = {"ˈ": 1, "ˌ": 2}
_MARKS = re.compile("[ˈˌ.‿]")
_LETTER = re.compile(".\u0303?")

Spelt = tuple[str, ...]  # lexicon symbols


class Symbols:
    def __init__(self, rows: Sequence[PhoneRow], stress: bool, aliases: Mapping[str, Mapping[str, str]]) -> None:
        self.phones = tuple(row.phone for row in rows)
        #: A bare slot for each symbol. Where stress is written, each vowel has four: AH, AH0, AH1 and AH2.
        self.slots = {phone.symbol: Slot(phone, phone.symbol, phone.ipa) for phone in self.phones}
        by_ipa: dict[str, Spelt] = {ipa.normalise(phone.ipa): (phone.symbol,) for phone in self.phones}
        for row in (row for row in rows if stress and row.phone.is_vowel):
            for level in (0, 1, 2):
                symbol = f"{row.phone.symbol}{level}"
                narrow = row.unstressed_ipa if row.unstressed_ipa and level == 0 else row.phone.ipa
                self.slots[symbol] = Slot(row.phone, symbol, narrow, level)
                if row.unstressed_ipa and level < 2:
                    by_ipa[ipa.normalise(narrow)] = (symbol,)
        if set(aliases) - set(ALPHABETS):
            raise ValueError(f"aliases belong to one of these alphabets: {', '.join(ALPHABETS)}")
        own = {name: {k: self.check(v) for k, v in aliases.get(name, {}).items()} for name in ALPHABETS}
        self._lexicon = own["lexicon"] | {symbol: (symbol,) for symbol in self.slots}
        self._ipa = {ipa.normalise(label): spelt for label, spelt in own["ipa"].items()} | by_ipa
        self._sampa = own["sampa"]
        self._any_case = all(symbol.isupper() for symbol in self.slots)

    def check(self, text: str) -> Spelt:
        """The symbols that a data file names."""
        if unknown := [symbol for symbol in text.split() if symbol not in self.slots]:
            raise ValueError(f"not in the inventory: {' '.join(unknown)}")
        return tuple(text.split())

    def alphabet_of(self, labels: Iterable[str]) -> str:
        distinct = set(labels)
        return max(ALPHABETS, key=lambda name: sum(self._find(label, name) is not None for label in distinct))

    def slot(self, label: str, alphabet: str = "lexicon") -> Slot:
        """Exactly one slot, though the label may stand for two phones, as a syllabic consonant does."""
        spelt = self.find(label.strip(), alphabet)
        if not spelt:
            raise RecordingError(self.unknown(label))
        slots = {self.slots[symbol].phone: self.slots[symbol] for symbol in spelt}
        if len(slots) > 1:
            phone = ipa.describe(ipa.normalise(label)) or ipa.describe(ipa.from_sampa(label))
            return slots[nearest_phone(phone, slots)] if phone else self.slots[spelt[-1]]
        return self.slots[spelt[0]]

    def unknown(self, label: str) -> str:
        choices = " ".join(phone.symbol for phone in self.phones)
        return f'"{label}" is not a phone of this language. Use IPA, SAMPA or these symbols: {choices}'

    def find(self, label: str, alphabet: str) -> Spelt | None:
        """Try the likely alphabet, then the others."""
        for name in (alphabet, *ALPHABETS):
            if (spelt := self._find(label, name)) is not None:
                return spelt
        return None

    def split(self, label: str, approximate: bool = False) -> Spelt | None:
        """IPA that may hold several phones. `approximate` takes the nearest phone for one that the language lacks."""
        if (whole := self._find(label, "ipa")) is not None:
            return whole
        spelt: Spelt = ()
        for chunk in filter(None, re.split("(?=[ˈˌ])|[.‿]", ipa.normalise(label))):
            rest = chunk.lstrip("ˈˌ")
            found: list[str] = []
            while rest:
                size = next((n for n in range(min(len(rest), 5), 0, -1) if self._is_unit(rest, n)), 0)
                if size:
                    found += self._find(rest[:size], "ipa") or ()
                elif not approximate:
                    return None
                elif phone := ipa.describe(_LETTER.findall(rest)[0]):
                    found.append(nearest_phone(phone, self.phones).symbol)
                rest = rest[size or 1 :]
            spelt += self._stressed(tuple(found), chunk)
        return spelt

    def with_stress(self, symbol: str, level: int | None) -> str:
        stressed = f"{self.slots[symbol].phone.symbol}{level}"
        return stressed if stressed in self.slots and self.slots[stressed].stress is not None else symbol

    def _is_unit(self, text: str, size: int) -> bool:
        ends_a_letter = size == len(text) or ipa.broaden(text[size]) not in ("", "\u0303")
        return ends_a_letter and self._find(text[:size], "ipa") is not None

    def _find(self, label: str, alphabet: str) -> Spelt | None:
        if alphabet == "lexicon":
            return self._lexicon.get(label.upper() if self._any_case and label.isascii() else label)
        if alphabet == "sampa":
            if label in self._sampa:
                return self._sampa[label]
            label = ipa.from_sampa(label)
        plain = ipa.normalise(_MARKS.sub("", label))
        for form in (plain, plain.replace("ː", ""), ipa.broaden(plain)):
            if form in self._ipa:
                return self._stressed(self._ipa[form], label)
        return None

    def _stressed(self, spelt: Spelt, label: str) -> Spelt:
        """Give the label's stress mark, if it has one, to its first vowel."""
        if label[:1] not in _STRESS:
            return spelt
        for i, symbol in enumerate(spelt):
            if self.slots[symbol].phone.is_vowel:
                return (*spelt[:i], self.with_stress(symbol, _STRESS[label[0]]), *spelt[i + 1 :])
        return spelt
