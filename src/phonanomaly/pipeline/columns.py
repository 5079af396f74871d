"""Choose recordings by the columns of the user's tables."""

from collections.abc import Iterable, Mapping, Sequence

from phonanomaly.core import PhonanomalyError, Recording
from phonanomaly.core.listing import some
from phonanomaly.corpus import column_name, parse_number
from phonanomaly.corpus.values import fold
from phonanomaly.severity.labels import sort_labels

#: The value that each column must hold, or several parted by commas.
Where = Mapping[str, str | float] | None

_FIELDS = ("speaker", "language", "sex", "style", "task", "session", "passage")


def filter_recordings(recordings: Sequence[Recording], where: Where) -> list[Recording]:
    for column, wanted in (where or {}).items():
        values = read_column(recordings, column)
        allowed = {fold(tidy_value(each)) for each in str(wanted).split(",")}
        recordings = [each for each, value in zip(recordings, values, strict=True) if fold(value) in allowed]
        if not recordings:
            raise no_such_value(column, wanted, values)
    return list(recordings)


def read_column(recordings: Sequence[Recording], column: str) -> list[str]:
    rows = [{field: getattr(r, field) for field in _FIELDS} | dict(r.metadata) for r in recordings]
    values = [tidy_value(row.get(column_name(column), "")) for row in rows]
    if not any(values):
        columns = ", ".join(sorted({name for row in rows for name, value in row.items() if value}))
        raise PhonanomalyError(
            f'No recording has a value for "{column}". Give it in the manifest or with --speakers. '
            f"The columns with values are: {columns}."
        )
    return values


def tidy_value(value: str) -> str:
    """Spreadsheets write one number as 2, 2.0 or 2,0."""
    number = parse_number(value)
    return value.strip() if number is None else f"{number:.12g}"


def no_such_value(column: str, wanted: object, values: Iterable[str]) -> PhonanomalyError:
    held = some(sort_labels(filter(None, values)))
    return PhonanomalyError(f'No recording has {column} "{wanted}". The column holds: {held}.')
