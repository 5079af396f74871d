"""Change across a speaker's sessions, and whether it exceeds the noise of measurement."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from phonanomaly.anomaly.intervals import Z, t_quantile
from phonanomaly.anomaly.rates import SPEAKER, Units
from phonanomaly.corpus.names import STAGES, dates_in, words_of

_FEWEST_RETESTS = 3
_SAME_TEXT = 0.8  # the share of their words that two sessions have in common


def session_changes(units: Units, controls: Collection[str]) -> pd.DataFrame:
    """A row for each session of the speakers who have several with a rate. `controls` names healthy speakers."""
    if units.recordings["session"].nunique() < 2:
        return pd.DataFrame()
    sessions = Units(units.recordings, units.phones, (*SPEAKER, "session"))
    table = sessions.rates().assign(words=units.phones["word"].groupby(sessions.of_phone).unique())
    table = table[(table["session"] != "") & (table["n_judged"] > 0)]
    table = table[table.duplicated(list(SPEAKER), keep=False)]
    if not len(table):
        return pd.DataFrame()
    table = in_time_order(table, units.recordings)

    drifts = {key: _drift(own) for key, own in table[table["speaker"].isin(controls)].groupby(["language", "style"])}
    drift = np.array([drifts.get(key, np.nan) for key in zip(table["language"], table["style"], strict=True)])
    series = table.groupby(list(SPEAKER))[["session", "anomaly_rate", "anomaly_rate_low", "anomaly_rate_high"]]
    previous = series.shift()
    first = series.transform("first").where(previous["session"].notna(), axis=0)
    vocabularies = [{word.casefold() for word in words} for words in table.pop("words")]
    alike = [len(old & new) / len(old | new) >= _SAME_TEXT for old, new in pairwise(vocabularies)]
    return table.assign(
        previous=previous["session"].fillna(""),
        same_text=pd.Series([np.nan, *alike], dtype=float).where(previous["session"].notna()),
        **_change(previous, table, drift),
        **{f"{name}_from_first": values for name, values in _change(first, table, drift).items()},
        noise_from=np.where(np.isnan(drift), "sampling", "sampling and controls' sessions"),
    )


def in_time_order(table: pd.DataFrame, recordings: pd.DataFrame) -> pd.DataFrame:
    """Rows by speaker, language, style and session. What has no session comes first."""
    met = recordings.groupby("speaker")["session"].unique()
    orders = {speaker: ["", *in_order([name for name in names if name])] for speaker, names in met.items()}
    places = [orders[speaker].index(session) for speaker, session in zip(table.speaker, table.session, strict=True)]
    return table.assign(place=places).sort_values([*SPEAKER, "place"], ignore_index=True).drop(columns="place")


def in_order(sessions: Sequence[str]) -> list[str]:
    """By date, stage (pre, post) or number (visit 2, visit 10) where the names say; otherwise as given."""
    if orders := date_orders(sessions):
        return orders[0] if len(orders) == 1 else list(sessions)
    names = {session: words_of(session) for session in sessions}
    numbers = {session: [int(n) for n in re.findall(r"\d+", name)] for session, name in names.items()}
    stages = {
        session: next((n for n, stage in enumerate(STAGES) if re.match(stage, name)), -1)
        for session, name in names.items()
    }
    if -1 not in stages.values():
        return sorted(sessions, key=lambda session: (stages[session], numbers[session]))
    stems = {re.split(r"\d", name)[0].strip() for name in names.values()}
    ambiguous = any(re.search(r"(?<![\d/.-])\d\d?[/.-]\d\d", session) for session in sessions)  # 03/04, of no year
    return sorted(sessions, key=numbers.__getitem__) if len(stems) == 1 and not ambiguous else list(sessions)


def date_orders(sessions: Sequence[str]) -> list[list[str]]:
    """None unless all are dates, and two if it matters whether the day or the month comes first."""
    readings = [dates for dates in zip(*map(dates_in, sessions), strict=True) if all(dates)]
    orders = {tuple(session for _, session in sorted(zip(dates, sessions, strict=True))) for dates in readings}
    return [list(order) for order in orders]


def _change(before: pd.DataFrame, after: pd.DataFrame, drift: np.ndarray) -> dict[str, pd.Series]:
    """The sampling noise is that of Newcombe's interval for a difference of proportions."""
    old, new = before["anomaly_rate"], after["anomaly_rate"]
    up = (after["anomaly_rate_low"] - new) ** 2 + (before["anomaly_rate_high"] - old) ** 2
    down = (after["anomaly_rate_high"] - new) ** 2 + (before["anomaly_rate_low"] - old) ** 2
    mean = (old + new) / 2
    noise = np.sqrt(up.where(new > old, down) + 4 * mean * (1 - mean) * np.nan_to_num(drift) ** 2)
    exceeds = ((new - old).abs() > noise).astype(float).where(old.notna())
    return {"change": new - old, "noise": noise, "exceeds_noise": exceeds}


def _drift(controls: pd.DataFrame) -> float:
    """The 95% limit of change between healthy sessions that sampling does not explain, on the arcsine scale."""
    df = len(controls) - controls["speaker"].nunique()
    if df < _FEWEST_RETESTS:
        return np.nan
    angle, low, high = (np.arcsin(np.sqrt(controls[f"anomaly_rate{end}"])) for end in ("", "_low", "_high"))
    within = ((angle - angle.groupby(controls["speaker"]).transform("mean")) ** 2).sum() / df
    return float(t_quantile(df) * np.sqrt(2 * max(0, within - (((high - low) / (2 * Z)) ** 2).mean())))
