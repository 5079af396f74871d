"""How the commands that train or apply a model show their results."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 30


def name_failures(recordings: "pd.DataFrame") -> None:
    for row in recordings[recordings["status"] == "failed"].itertuples():
        print(f"{row.recording} (failed): {row.message}")


def count_recordings(recordings: "pd.DataFrame") -> None:
    """Name each recording that failed, and count the rest by their reasons."""
    name_failures(recordings)
    for message, count in recordings.loc[recordings["status"] == "unscored", "message"].value_counts().items():
        print(f"Left out: {count}. {message}")
    used = recordings[recordings["status"] == "ok"]
    print(f"Recordings used: {len(used)} of {len(recordings)}, with warnings on {(used['message'] != '').sum()}.")


def warn(cautions: Iterable[str]) -> None:
    for caution in cautions:
        print(f"Caution: {caution}")


def show(*tables: "pd.DataFrame") -> None:
    """Each table that is not empty, between blank lines."""
    for table in tables:
        if len(table):
            print(f"\n{table.to_string(index=False, na_rep='', float_format='{:.3f}'.format, max_rows=_MOST_ROWS)}")
    print()
