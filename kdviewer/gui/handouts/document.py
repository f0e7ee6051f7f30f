"""Playing a lesson in a window of its own, and writing a page for each stop."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QBuffer, QIODevice, QPoint, QRect

from kdviewer.gui.export.painting import painting, pdf_writer
from kdviewer.gui.handouts.pages import A4, SLIDE, paint_paper, paint_slide
from kdviewer.gui.handouts.scenes import scenes_at
from kdviewer.gui.offscreen import offscreen_window
from kdviewer.gui.theme import theme
from kdviewer.io.writing import atomic_write, check_writable, refuse_overwriting
from kdviewer.workspace.lessons.handout import Handout
from kdviewer.workspace.lessons.steps import Lesson


def write_handout(
    path: Path, lesson: Lesson, handout: Handout, report: Callable[[int], object] = id
) -> None:
    """`report` is told how many pages are done."""
    stops, size = handout.stops(lesson), SLIDE if handout.kind == "slides" else A4
    refuse_overwriting(path, lesson.files())
    check_writable(path)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = pdf_writer(buffer, size)
    writer.setTitle(lesson.title)
    with (
        offscreen_window(lesson.shot_at(lesson.stops[0]).state) as (window, settle),
        painting(writer) as painter,
    ):
        for done, scene in enumerate(scenes_at(window, settle, lesson, stops)):
            if done:
                writer.newPage()
                painter.fillRect(QRect(QPoint(), size), theme().color("surface"))
            if handout.kind == "slides":
                paint_slide(painter, lesson, scene)
            else:
                paint_paper(painter, lesson, scene, handout.predictions, is_first=not done)
            report(done + 1)
    with atomic_write(path) as file:
        file.write(buffer.data().data())
