"""The command line: one module per command, each loaded only when it runs."""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App, CycloptsError

from kdviewer.errors import USERS_ERRORS, message_for, root_cause
from kdviewer.io.ending import INTERRUPTED, INTERRUPTED_STATUS, prompt_interrupts

_COMMANDS = {
    "render": "Draw pages, single figures or a lesson's slides to files, with no display.",
    "describe": "Write the dense kernel descriptors of images to a .npz file.",
    "evaluate": "Score a method on a folder of labelled images.",
    "sweep": "Find the best settings for a folder of labelled images.",
    "train": "Train a method on a folder of labelled images, and save the model.",
    "predict": "Label images with a saved model.",
}

app = App(
    name="kdviewer",
    suppress_keyboard_interrupt=False,
    help="Explore kernel descriptors and hierarchical matching pursuit.",
)
for _name, _summary in _COMMANDS.items():
    app.command(f"kdviewer.cli.{_name}:{_name}", name=_name, help=_summary)

app.command(
    "kdviewer.cli.show:show", name="show", help="Open the window, with parameters as flags."
)


@app.default
def _window(path: Path | None = None, /) -> None:
    """Open the window.

    Parameters
    ----------
    path
        An image, a folder of labelled images, a workspace or a lesson to open in the window.
    """
    from kdviewer.gui.app import run

    run(path)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and status 1, never a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe has no γ.
    atexit.register(gc.freeze)  # Collecting numba's objects would delay the exit by 0.2 s.
    try:
        with prompt_interrupts():
            app(arguments, result_action="return_none", exit_on_error=False, print_error=False)
        print(end="", flush=True)
    except CycloptsError as error:
        sys.exit(f"kdviewer: {_flag_problem(error)}")
    except USERS_ERRORS as error:
        if _is_dead_pipe(error):  # The reader, such as `head`, has had enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again.
            sys.exit(1)
        sys.exit(f"kdviewer: {message_for(error)}")
    except (KeyboardInterrupt, SystemError) as error:
        if not isinstance(root_cause(error), KeyboardInterrupt):  # numba wraps one in SystemErrors.
            raise
        print(INTERRUPTED, file=sys.stderr)
        sys.exit(INTERRUPTED_STATUS)


def _is_dead_pipe(error: Exception) -> bool:
    codes = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)
    return isinstance(error, OSError) and error.errno in codes and not error.filename


def _flag_problem(error: CycloptsError) -> str:
    from pydantic import ValidationError

    from kdviewer.params.declare import first_problem

    cause = error.__cause__
    return f"--{first_problem(cause)}" if isinstance(cause, ValidationError) else str(error)
