import re

import pytest
from driving import click, enter, press
from PyQt6.QtCore import QPoint, QUrl
from PyQt6.QtGui import QTextTable

from kdviewer.gui.manual.reader import ManualReader, manual_pages
from kdviewer.gui.manual.text import MANUAL, anchor_of
from kdviewer.gui.theme import look, theme
from kdviewer.pages.catalog import PAGES


@pytest.fixture
def reader(window):
    press(window, "F1")
    return window.findChild(ManualReader)


def top_line(reader):
    return reader.text.cursorForPosition(QPoint(40, 24)).block().text()


def test_f1_opens_the_section_of_the_page_on_show(window, settle, reader, qtbot, qapp):
    def press_in_window(keys):
        window.activateWindow()  # Qt counts it as active already, while its reader is.
        qtbot.waitUntil(lambda: qapp.activeWindow() is window)
        press(window, keys)

    assert (reader.page, top_line(reader)) == ("pages.md", "Kernels")
    assert {anchor_of(entry.title) for entry in PAGES.values()} <= set(reader.text.headings())

    press(reader, "Esc")
    assert reader.isHidden()
    settle("kpca")
    press_in_window("F1")
    assert top_line(reader) == "KPCA"
    press_in_window("Shift+F1")
    assert top_line(reader) == "Glossary"
    assert any(isinstance(f, QTextTable) for f in reader.text.document().rootFrame().childFrames())


def test_a_link_leads_on_and_back_returns(reader):
    reader.go("pages.md#emk")
    link = reader.text.document().find("model", reader.text.textCursor())
    link.setPosition(link.position() - 2)

    click(reader.text.viewport(), reader.text.cursorRect(link).center())
    assert top_line(reader) == "Classify"
    reader.contents.setCurrentRow(list(manual_pages()).index("teaching.md"))
    assert top_line(reader) == "Teaching"
    click(reader.back)
    assert top_line(reader) == "Classify"
    click(reader.back)
    assert top_line(reader) == "EMK"


def test_every_link_leads_to_a_heading_and_every_page_fits_the_width(reader):
    reader.resize(1100, 600)
    anchors = {}
    for name in manual_pages():
        reader.go(name)
        anchors[name] = {"", *reader.text.headings()}
        assert reader.text.document().size().width() <= reader.text.viewport().width(), name

    for name in anchors:
        for link in re.findall(r"\]\(([^):]+)\)", (MANUAL / name).read_text("utf-8")):
            url = QUrl(link)
            if not link.endswith(".png"):
                assert url.fragment() in anchors[url.path() or name], (name, link)


def test_a_link_to_another_file_is_not_followed(reader):
    reader.go("../README.md")

    assert reader.page == "pages.md"
    assert "not in this manual" in reader.outcome.text()


def test_find_goes_on_through_the_other_pages(reader):
    enter(reader.search, "local binary pattern")
    assert reader.page != "pages.md"
    assert reader.text.textCursor().selectedText().lower() == "local binary pattern"
    found_in = reader.page

    enter(reader.search, "no such words")
    assert (reader.page, reader.outcome.text()) == (found_in, "Not found")


def test_links_follow_the_theme_and_the_place_is_kept(reader):
    look().choose("dark")

    assert top_line(reader) == "Kernels"
    link = reader.text.document().find("glossary")
    assert link.charFormat().foreground().color() == theme().color("accent")
