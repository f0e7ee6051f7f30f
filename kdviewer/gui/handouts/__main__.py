"""The window's exports run here, so that their theme and their work leave the window alone.

The arguments are a lesson, a `Handout` as JSON, and the PDF. It prints each page's number.
"""

import json
import sys
from pathlib import Path

from kdviewer.errors import USERS_ERRORS, message_for
from kdviewer.gui.offscreen import start_offscreen
from kdviewer.workspace.lessons.file import open_lesson
from kdviewer.workspace.lessons.handout import Handout

if __name__ == "__main__":
    lesson, wishes, pdf = map(Path, sys.argv[1:])
    handout = Handout(**json.loads(wishes.read_bytes()))
    try:
        start_offscreen(handout.theme)
        from kdviewer.gui.handouts.document import write_handout

        write_handout(pdf, open_lesson(lesson), handout, lambda done: print(done, flush=True))
    except USERS_ERRORS as error:
        sys.exit(message_for(error).removeprefix(f"{lesson}: "))
