"""Phones and the inventory of a language."""

from dataclasses import dataclass

#: The study's categories (Laaridh, Fredouille and Meunier, 2016).
CATEGORIES = ("plosive", "fricative", "nasal_consonant", "liquid", "oral_vowel", "nasal_vowel", "other")
#: The detector's categories: one SVM each.
GROUPS = ("unvoiced_consonant", "voiced_consonant", "oral_vowel", "nasal_vowel")


@dataclass(frozen=True, slots=True)
class Phone:
    """One unit of an inventory, and of the acoustic model built on it."""

    symbol: str  # as in the lexicon, without stress
    ipa: str
    manner: str  # plosive, affricate, fricative, nasal, liquid, glide or vowel
    voiced: bool
    place: str = ""  # consonants: bilabial, labiodental, dental, alveolar, postalveolar, palatal, velar...
    nasal: bool = False
    height: str = ""  # vowels: close, close-mid, mid, open-mid or open
    backness: str = ""  # vowels: front, central or back
    rounded: bool = False

    @property
    def is_vowel(self) -> bool:
        return self.manner == "vowel"

    @property
    def category(self) -> str:
        """One of CATEGORIES. Affricates and glides are "other"."""
        if self.is_vowel:
            return "nasal_vowel" if self.nasal else "oral_vowel"
        if self.manner == "nasal":
            return "nasal_consonant"
        return self.manner if self.manner in CATEGORIES else "other"

    @property
    def group(self) -> str:
        """One of GROUPS."""
        if self.is_vowel:
            return self.category
        return "voiced_consonant" if self.voiced else "unvoiced_consonant"


@dataclass(frozen=True)
class Inventory:
    """The phones of one language."""

    language: str
    phones: tuple[Phone, ...]
