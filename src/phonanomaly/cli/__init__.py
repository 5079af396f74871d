"""Thin commands over the Python API. Each is imported only when it is asked for."""

import io
import os
import signal
import sys

from cyclopts import App, CycloptsError, MissingArgumentError

from phonanomaly import __version__
from phonanomaly.core.errors import PhonanomalyError
from phonanomaly.parallel import collect_garbage_seldom

app = App(name="phonanomaly", help="Align, flag and measure the phones of disordered speech.", version=__version__)
train = App(name="train", help="Train a model on your own recordings.")
evaluate = App(name="evaluate", help="Score a model against your own references.")
app.command("phonanomaly.cli.analyze:analyze", name="analyze")
app.command("phonanomaly.cli.study:study", name="study")
app.command("phonanomaly.cli.align:align", name="align")
app.command("phonanomaly.cli.prosody:prosody", name="prosody")
app.command("phonanomaly.cli.classifier:classify", name="classify")
train.command("phonanomaly.cli.train_aligner:train_aligner", name="aligner")
train.command("phonanomaly.cli.train_detector:train_detector", name="detector")
train.command("phonanomaly.cli.classifier:train", name="classifier")
evaluate.command("phonanomaly.cli.classifier:evaluate", name="classifier")
app.command("phonanomaly.cli.commands:recognize", name="recognize")
train.command("phonanomaly.cli.commands:train", name="commands")
evaluate.command("phonanomaly.cli.commands:evaluate", name="commands")
app.command("phonanomaly.cli.check:check", name="check")
evaluate.command("phonanomaly.cli.evaluate_alignment:evaluate", name="alignment")
evaluate.command("phonanomaly.cli.evaluate_detector:evaluate", name="detector")
app.command("phonanomaly.cli.recognizer:transcribe", name="transcribe")
train.command("phonanomaly.cli.recognizer:train", name="recognizer")
evaluate.command("phonanomaly.cli.recognizer:evaluate", name="recognizer")
app.command(train)
app.command(evaluate)


def main() -> None:
    """Exit with 0 when nothing failed, 1 when some recordings did, 2 when nothing could start."""
    collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it cannot spell every name
        sys.stdout.reconfigure(errors="replace")
    app.suppress_keyboard_interrupt = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary copies of the speech are removed
    try:
        status = app(exit_on_error=False, result_action="return_value")
    except CycloptsError as error:
        if isinstance(error, MissingArgumentError) and "--output" in str(error):
            print("Name a folder for the results, as in: -o results", file=sys.stderr)
        status = 2
    except PhonanomalyError as error:
        print(f"Error: {error}", file=sys.stderr)
        status = 2
    except BrokenPipeError:  # the output went to a program such as head, which has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except KeyboardInterrupt:
        print("Stopped. Nothing is half-written; run the same command again to go on.", file=sys.stderr)
        status = 130
    sys.exit(status or 0)
