"""What the name of a folder or a file says about a session or a task."""

import re
from datetime import date

from phonanomaly.corpus.values import plain

#: In the order of time.
STAGES = ("baseline|base|initial", "pre|before|avant", "mid|during|pendant", "post|after|apres", "follow ?up|suivi")
_STAGE = re.compile(rf"({'|'.join(STAGES)}) ?(op|test|tx|therap(y|ie)|treatment|traitement|reeducation|surgery)? ?")
_NUMBERED = re.compile(r"(session|visite?|seance|bilan|week|semaine|month|mois|time ?point) ?\d[\d ]*")
_MONTHS = (
    *("jan(uary|v|vier)?", "feb(ruary)?|fev(r|rier)?", "mar(ch|s)?", "apr(il)?|avr(il)?", "may|mai", "june?|juin"),
    *("july?|juil(let)?", "aug(ust)?|aout", "sep(t|tember|tembre)?", "oct(ober|obre)?", "nov(ember|embre)?"),
    "dec(ember|embre)?",
)
_DATE = re.compile(
    rf"(19|20)\d\d ?\d\d ?\d\d|\d{{4}}( \d\d?){{1,2}}|\d\d? \d\d? (\d\d){{1,2}}"
    rf"|(\d\d?(st|nd|rd|th|er)? ?)?({'|'.join(_MONTHS)})( ?\d\d?(st|nd|rd|th)?)? ?\d{{4}}"
)
_TASKS = {
    "ddk": re.compile(r"\b(ddk|diadocho\w*|pa ?ta ?ka|puh ?tuh ?kuh|([ptk]a)( ?\2){2,})\d*\b"),
    # "Held" and "tenue" are also ordinary words, so they count only beside codes and numbers.
    "vowel": re.compile(
        r"\b(a{3,}h*|aah+|ahh+|mpt|(sustained|held) (vowels?|a|ah)|sustained phonation|voyelles? tenues?)\d*\b"
        r"|^((\w|\w*\d) )*(vowels?|voyelles?|sustained|held|tenue)\d*( (\w|\w*\d))*$"
    ),
}


def words_of(name: str) -> str:
    """In lower case and without accents, with one space for any punctuation."""
    return " ".join(re.findall(r"[^\W_]+", plain(name)))


def is_numbered_session(name: str) -> bool:
    """Such as "Visit 2", which nobody is called."""
    return bool(_NUMBERED.fullmatch(words_of(name)))


def is_session(name: str) -> bool:
    """A numbered visit, a date, or a stage such as "post-op 6 months". A person too may be called Post."""
    words = words_of(name)
    if stage := _STAGE.match(words):
        words = words[stage.end() :]
        if re.fullmatch(r"(\d+ ?(m|months?|mois|w|weeks?|semaines?)?)?", words):
            return True
    return is_numbered_session(words) or (bool(_DATE.fullmatch(words)) and any(dates_in(words)))


def dates_in(name: str) -> tuple[date | None, date | None]:
    """The date in a name as it is read in Europe and in America. They differ for 03/04/2026."""
    if not (found := re.search(rf"\b(?:{_DATE.pattern})\b", words_of(name))):
        return None, None
    numbers = re.findall(r"\d+", re.sub(r"^(\d{4}) ?(\d\d) ?(\d\d)$", r"\1 \2 \3", found[0]))
    if month := next((n for n, names in enumerate(_MONTHS, 1) if re.search(names, found[0])), None):
        numbers = [numbers[-1], str(month), *numbers[:-1]]
    first, second, third = map(int, [*numbers, "1"][:3])
    if len(numbers[0]) == 4:
        return _date(first, second, third), _date(first, second, third)
    year = third if third > 99 else 2000 + third
    return _date(year, second, first), _date(year, first, second)


def task_named(name: str) -> str:
    """ "vowel" or "ddk" where the name leaves no doubt, and otherwise nothing."""
    words = words_of(name)
    found = [task for task, pattern in _TASKS.items() if pattern.search(words)]
    return found[0] if len(found) == 1 else ""


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
