"""Result tables as CSV and as an Excel workbook. Both are built a column at a time, each distinct value once."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phonanomaly.core import PhonanomalyError
from phonanomaly.corpus.table import FORMULA_GUARD
from phonanomaly.corpus.text import decode_text
from phonanomaly.export.xml_text import DECLARATION, unused, xml_text
from phonanomaly.storage.atomic import replacing

#: Columns that read_output takes for text, whatever they hold.
TEXT_COLUMNS = frozenset(
    {"recording", "id", "audio", "speaker", "session", "language", "style", "task", "sex", "group", "status", "message"}
    | {"word", "phone", "ipa", "category", "heard", "text", "predicted", "command", "measure", "passage"}
)
#: Excel's limits.
SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_CHUNK = 50_000  # rows in memory as text

# As numbers are written, here or by Excel. 007 is not one.
_NUMBER = re.compile(r"-?((0|[1-9]\d*)(\.\d+)?([eE][+-]\d+)?|inf)", re.ASCII)
_FORMULA = re.compile(r"'+[=+\-@\t\r]|[=+\-@\t\r].", re.DOTALL)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s+$')
_HEADING = re.compile(r'"(?:[^"]|"")*"|[^",;\t\r\n]+')
_XMLNS = "http://schemas.openxmlformats.org"


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """UTF-8 with the mark that Excel needs. Numbers have up to 12 digits, and true and false are 1 and 0.

    Text that Excel would run as a formula gets an apostrophe. A column of text that looks like numbers has its name in
    quotation marks, which other readers ignore.
    """
    names = [
        _quote(_guard(str(name))) if _passes_for_numbers(str(name), column) else _csv_text(str(name))
        for name, column in frame.items()
    ]
    with (
        replacing(Path(path)) as partial,
        partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        file.write(",".join(names) + "\n")
        for rows in _chunks(frame, str, _csv_text, "" if len(names) > 1 else '""'):
            file.write("\n".join(map(",".join, rows)) + "\n")


def read_output(path: Path) -> pd.DataFrame:
    """The table that write_csv was given, even if Excel has saved it since. Blanks are NaN in numbers, "" in text."""
    text = decode_text(Path(path))
    header = text.partition("\n")[0]
    delimiter = max(",;\t", key=re.sub(r'"[^"]*"', "", header).count)
    try:
        frame = pd.read_csv(io.StringIO(text), sep=delimiter, dtype=object, na_filter=False, index_col=False)
    except ValueError as error:
        raise PhonanomalyError(f"{path} is damaged ({str(error).strip()}). Run the analysis again.") from error
    headings = _HEADING.findall(header)
    marked = {
        heading[1:-1] for heading in headings if heading.startswith('"') and not _NEEDS_QUOTES.search(heading[1:-1])
    }
    if marked & TEXT_COLUMNS:  # another program has quoted them all
        marked = set()
    if header.endswith("\r"):  # Excel has saved it, with any rows that were cleared
        frame = frame[(frame != "").any(axis=1)]
    columns = {
        FORMULA_GUARD.sub("", name): _typed(column, name in TEXT_COLUMNS or name in marked, delimiter != ",")
        for name, column in frame.items()
    }
    return pd.DataFrame(columns)


def write_workbook(path: Path, frames: Mapping[str, pd.DataFrame]) -> None:
    """A sheet for each table, continued on "name (2)" past Excel's last row. Text is stored as text, never as formulas.

    The XML is written directly, since the spreadsheet libraries take longer over a table of phones than its analysis.
    """
    taken: set[str] = set()
    sheets = {
        unused(re.sub(r"[\[\]:*?/\\']", " ", name).strip() or "table", taken, 31): frame.iloc[n : n + SHEET_ROWS - 1]
        for name, frame in (frames or {"": pd.DataFrame()}).items()
        for n in range(0, max(1, len(frame)), SHEET_ROWS - 1)
    }
    parts: dict[str, Iterable[str]] = {name: [xml] for name, xml in _package(list(sheets)).items()}
    parts |= {f"xl/worksheets/sheet{n}.xml": _sheet(frame) for n, frame in enumerate(sheets.values(), 1)}
    huge = any(frame.size > 10**7 for frame in sheets.values())  # may pass the 2 GB of a plain zip
    with replacing(Path(path)) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, pieces in parts.items():
            with book.open(name, "w", force_zip64=huge) as part:
                for piece in chain([DECLARATION], pieces):
                    part.write(piece.encode())


def _chunks(
    frame: pd.DataFrame, number: Callable[[str], str], text: Callable[[str], str], blank: str
) -> Iterator[Iterator[tuple[str, ...]]]:
    """The rows, many at a time, with each cell in the form that `number`, `text` or `blank` gives it."""

    def cell(value: Any) -> str:
        if isinstance(value, int | np.integer | np.bool_):
            return number(str(int(value)))
        if isinstance(value, float | np.floating):
            return (number if np.isfinite(value) else text)(f"{float(str(value)) + 0:.12g}")
        return text(str(value)) if value != "" else blank

    def cells(column: pd.Series) -> list[str]:
        codes, values = pd.factorize(column)
        if values.dtype.kind == "f" and np.isfinite(array := np.asarray(values)).all():
            form = ".12g" if array.itemsize > 4 else ".7g"
            distinct = [number(format(value, form)) for value in (array + 0).tolist()]  # + 0 makes -0 into 0
        else:
            distinct = list(map(cell, values))
        return np.array([*distinct, blank], dtype=object)[codes].tolist()

    for start in range(0, len(frame) if len(frame.columns) else 0, _CHUNK):
        yield zip(*(cells(column) for _, column in frame.iloc[start : start + _CHUNK].items()), strict=True)


def _csv_text(text: str) -> str:
    return _quote(_guard(text)) if _NEEDS_QUOTES.search(text) else _guard(text)


def _guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _passes_for_numbers(name: str, column: pd.Series) -> bool:
    if name in TEXT_COLUMNS or pd.api.types.is_numeric_dtype(column):
        return False
    values = column.dropna().unique()
    is_text = len(values) > 0 or column.dtype != object
    return is_text and all(isinstance(value, str) and (not value or _NUMBER.fullmatch(value)) for value in values)


def _typed(column: pd.Series, is_text: bool, decimal_comma: bool) -> pd.Series:
    codes, distinct = pd.factorize(column.fillna(""))
    texts = distinct.tolist()
    numbers = [text.replace(",", ".") for text in texts] if decimal_comma else texts
    if is_text or not all(map(_NUMBER.fullmatch, filter(None, numbers))):
        return pd.Series(np.array([FORMULA_GUARD.sub("", text) for text in texts], dtype=object)[codes], dtype=str)
    values = np.array([float(number or "nan") for number in numbers])
    whole = len(values) > 0 and (abs(values) < 2**53).all() and (values == values.round()).all()
    return pd.Series((values.astype(np.int64) if whole else values)[codes])


def _sheet(frame: pd.DataFrame) -> Iterator[str]:
    def text(value: str, style: int = 0) -> str:
        # Excel reads _x0041_ as a character's code.
        plain = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value[:_CELL_CHARACTERS])
        return f'<c t="inlineStr" s="{style}"><is><t xml:space="preserve">{xml_text(plain)}</t></is></c>'

    widths = "".join(
        f'<col min="{n}" max="{n}" width="{max(12, len(str(name)) + 3)}" customWidth="1"/>'
        for n, name in enumerate(frame.columns, 1)
    )
    yield (
        f'<worksheet xmlns="{_XMLNS}/spreadsheetml/2006/main"><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"{widths and f'<cols>{widths}</cols>'}<sheetData>"
        f"<row>{''.join(text(str(name), 1) for name in frame.columns)}</row>"
    )
    for rows in _chunks(frame, "<c><v>{}</v></c>".format, text, "<c/>"):
        yield f"<row>{'</row><row>'.join(map(''.join, rows))}</row>"
    yield "</sheetData></worksheet>"


def _package(sheets: list[str]) -> dict[str, str]:
    """The files that tell Excel what a workbook holds (ECMA-376). Style 1 is bold."""
    main, relations = f"{_XMLNS}/spreadsheetml/2006/main", f"{_XMLNS}/officeDocument/2006/relationships"
    parts = [*((f"worksheets/sheet{n}.xml", "worksheet") for n in range(1, len(sheets) + 1)), ("styles.xml", "styles")]

    def related(targets: list[tuple[str, str]]) -> str:
        links = "".join(
            f'<Relationship Id="rId{n}" Type="{relations}/{kind}" Target="{target}"/>'
            for n, (target, kind) in enumerate(targets, 1)
        )
        return f'<Relationships xmlns="{_XMLNS}/package/2006/relationships">{links}</Relationships>'

    types = "".join(
        f'<Override PartName="/xl/{target}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for target, kind in [("workbook.xml", "sheet.main"), *parts]
    )
    names = "".join(f'<sheet name="{xml_text(x)}" sheetId="{n}" r:id="rId{n}"/>' for n, x in enumerate(sheets, 1))
    font = '<sz val="11"/><name val="Calibri"/>'
    return {
        "[Content_Types].xml": f'<Types xmlns="{_XMLNS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": related([("xl/workbook.xml", "officeDocument")]),
        "xl/_rels/workbook.xml.rels": related(parts),
        "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{relations}">'
        f"<bookViews><workbookView/></bookViews><sheets>{names}</sheets></workbook>",
        "xl/styles.xml": f'<styleSheet xmlns="{main}"><fonts><font>{font}</font><font><b/>{font}</font></fonts>'
        '<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
        "<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>"
        '<cellXfs><xf xfId="0"/><xf xfId="0" fontId="1" applyFont="1"/></cellXfs>'
        '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
    }
