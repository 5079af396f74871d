"""Tiers as Praat and ELAN need them: whole-number times, and no two labels at once."""

from phonanomaly.core import Tier

Lane = list[tuple[int, int, str]]


def lanes(tier: Tier, ticks_per_second: int, shortest: int) -> list[tuple[str, Lane]]:
    """The tier by name, and "name (2)" and so on for labels that overlap, so that none is lost or moved.

    An interval of no length is given `shortest` ticks.
    """
    spans = [(round(i.start * ticks_per_second), round(i.end * ticks_per_second), i.text) for i in tier.intervals]
    found: list[Lane] = [[]]
    for start, end, text in sorted(spans, key=lambda span: span[0]):
        lane = next((lane for lane in found if not lane or lane[-1][1] <= start), None)
        if lane is None:
            lane = []
            found.append(lane)
        lane.append((start, end if end > start else start + shortest, text))
    return [(f"{tier.name} ({n})" if n > 1 else tier.name, lane) for n, lane in enumerate(found, 1)]
