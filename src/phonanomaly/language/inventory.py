"""phones.csv: the phones of a language. Features that the table does not give are read off the IPA chart."""

import csv
import unicodedata
from dataclasses import dataclass, replace
from typing import Any

from phonanomaly.core import Phone
from phonanomaly.corpus.table import delimiter_of
from phonanomaly.language import ipa

_YES_OR_NO = {"yes": True, "no": False}
_FEATURES: dict[str, dict[str, Any]] = {
    "manner": {name: name for name in ipa.MANNERS},
    "place": {name: name for name in ipa.PLACES},
    "height": {name: name for name in ipa.HEIGHTS},
    "backness": {name: name for name in ipa.BACKNESS},
    "voiced": _YES_OR_NO,
    "nasal": _YES_OR_NO,
    "rounded": _YES_OR_NO,
}
_COLUMNS = ("ipa", "symbol", "unstressed_ipa", "nearest", *_FEATURES, "example")


@dataclass(frozen=True)
class PhoneRow:
    phone: Phone
    unstressed_ipa: str
    nearest: str  # "en:K", or empty


def parse_inventory(text: str) -> list[PhoneRow]:
    """Raises ValueError, which the caller completes with the file's name."""
    header, *lines = text.strip().split("\n")
    delimiter = delimiter_of(header, "ipa")
    columns = [name.strip('" ').lower() for name in header.split(delimiter)]
    if "ipa" not in columns or set(columns) - {*_COLUMNS, ""}:
        raise ValueError(f"the first line must name the columns: ipa, and any of {', '.join(_COLUMNS[1:])}")
    rows = [
        _row({name: cell.strip() for name, cell in zip(columns, cells, strict=False) if cell.strip()})
        for cells in csv.reader(lines, delimiter=delimiter)
        if "".join(cells).strip()
    ]
    for names in ([row.phone.symbol for row in rows], [row.phone.ipa for row in rows]):
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"listed more than once: {' '.join(repeated)}")
    if not any(row.phone.is_vowel for row in rows):
        raise ValueError("it lists no vowel")
    return rows


def _row(cells: dict[str, str]) -> PhoneRow:
    label = ipa.normalise(cells.get("ipa", ""))
    symbol = unicodedata.normalize("NFC", cells.get("symbol", label))
    if not label or len(symbol.split()) > 1:
        raise ValueError(f"each row needs one IPA label and at most one symbol: {', '.join(cells.values())}")
    features = {}
    for name, choices in _FEATURES.items():
        if name in cells:
            if cells[name].lower() not in choices:
                raise ValueError(f'the {name} of {symbol} is "{cells[name]}". Choose from: {", ".join(choices)}')
            features[name] = choices[cells[name].lower()]
    phone = ipa.describe(label)
    if phone is None:
        if not {"manner", "voiced"} <= features.keys():
            raise ValueError(f'"{label}" is not on the IPA chart. Correct it, or fill its manner and voiced columns')
        phone = Phone(symbol, label, **features)
    phone = replace(phone, symbol=symbol, ipa=unicodedata.normalize("NFC", label), **features)
    return PhoneRow(phone, cells.get("unstressed_ipa", ""), cells.get("nearest", ""))
