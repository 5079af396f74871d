"""Options that the classifier's, the commands' and the recogniser's verbs share."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from phonanomaly.cli.options import CorpusOptions
from phonanomaly.core import PhonanomalyError

NewModel = Annotated[Path, Parameter(alias="-o", help="A new folder for the model.")]
OptionalOutput = Annotated[Path | None, Parameter(alias="-o", help="A folder for the results, if they are to be kept.")]
Where = Annotated[
    tuple[str, ...],
    Parameter(negative="", help="Use only the recordings with COLUMN=VALUE, such as speaker=P01. May be repeated."),
]


def parse_where(given: tuple[str, ...]) -> dict[str, str]:
    where = {}
    for condition in given:
        column, _, value = condition.partition("=")
        if not (column and value):
            raise PhonanomalyError("Write --where as COLUMN=VALUE, such as --where task=sentence.")
        if column in where:
            raise PhonanomalyError("Name a column once in --where, with commas: --where task=sentence,word.")
        where[column] = value
    return where


def without_lexicon(corpus: CorpusOptions) -> dict[str, Any]:
    if corpus.lexicon:
        raise PhonanomalyError("A trained recogniser needs no lexicon. Leave out --lexicon.")
    return {name: value for name, value in vars(corpus).items() if name != "lexicon"}
