import sys

import pytest
from driving import click, drop, numbers, press
from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QMessageBox

import kdviewer as kd
import kdviewer.pages
from kdviewer.pages.catalog import PAGES, Entry, page_for

NEW_PAGE = """
from kdviewer.figures.elements import Pictures, Tile
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term


def draw(inputs, learned):
    pixels = inputs.working().pixels
    figure = Pictures("Negative", (Tile(1 - pixels),))
    yield Frame({"negative": figure}, (Number("height", "Height", len(pixels)),))


PAGE = Page(
    ("negative",),
    lambda inputs: Controls(()),
    draw,
    lambda settings: Explanation("Photography", (Term("1 - z"),), "Dark is light.", "Open one."),
    lambda inputs, learned: "",
)
"""


@pytest.fixture
def new_page(monkeypatch, tmp_path):
    (tmp_path / "negative.py").write_text(NEW_PAGE)
    monkeypatch.setattr(kdviewer.pages, "__path__", [*kdviewer.pages.__path__, str(tmp_path)])
    monkeypatch.setitem(PAGES, "negative", Entry("Extra", "Negative", "What is dark?", "target"))
    yield
    sys.modules.pop("kdviewer.pages.negative", None)


def test_a_page_is_one_module_and_one_entry(new_page, window, settle):
    action = window.menus.actions["page.negative"]
    assert action in window.menus.menus["view"].actions()
    action.trigger()
    assert settle().grid.figures["negative"].title == "Negative"
    assert window.navigation.buttons["negative"].isChecked()

    drop(window, kd.photo_path("coffee"))
    settle()
    assert numbers(window) == {"height": 200}
    settle("kernels")
    assert "negative" in settle("negative").grid.figures


@pytest.mark.parametrize(
    ("opened", "current", "expected"),
    [
        ("image", "kernels", "descriptors"),
        ("image", "lab", "descriptors"),
        ("image", "hmp", "hmp"),
        ("dictionary", "pursuit", "pursuit"),
        ("dictionary", "hmp", "dictionary"),
        ("folder", "kpca", "lab"),
    ],
)
def test_what_is_opened_leads_to_a_page_that_reads_it(opened, current, expected):
    assert page_for(opened, current) == expected


def test_actions_and_buttons_are_enabled_only_when_they_can_act(window):
    actions, buttons = window.menus.actions, window.menus.buttons
    disabled = {id for id, action in actions.items() if not action.isEnabled()}
    assert disabled >= {"undo", "redo", "clear_pins", "play", "next_step", "save_lesson"}
    assert not buttons["undo"].isEnabled()

    click(buttons["pin"])

    assert {id for id in disabled if actions[id].isEnabled()} == {"undo", "clear_pins"}
    assert (actions["undo"].text(), buttons["undo"].isEnabled()) == ("Undo Pin", True)


def test_shortcuts_are_distinct_and_listed(window, monkeypatch, settle):
    shown = []
    monkeypatch.setattr(QMessageBox, "about", lambda _, __, text: shown.append(text))
    keys = [action.shortcut().toString() for action in window.menus.actions.values()]
    keys = list(filter(None, keys))

    press(window, "Ctrl+/")
    press(window, "Ctrl+2")

    assert len(set(keys)) == len(keys)
    native = [QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in keys]
    assert all(f"<b>{key}</b>" in shown[0] for key in native)
    assert window.store.state.page == "kpca"


def test_menus_that_change_are_filled_anew_each_time(window, settle):
    drop(window, kd.photo_path("coffee"))
    settle()
    recent, export = window.menus.menus["recent"], window.menus.menus["export"]

    for menu in recent, export, recent, export:
        menu.aboutToShow.emit()

    assert [action.text() for action in recent.actions()] == [kd.photo_path("coffee").name]
    assert export.actions()[0] is window.menus.actions["copy_page"]
    assert [action.text() for action in export.actions()].count("Page as PDF…") == 1
