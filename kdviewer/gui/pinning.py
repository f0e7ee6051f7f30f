"""Pinning the curves on show, under a label made from the page's main values."""

from dataclasses import replace

from kdviewer.gui.page_view import PageView
from kdviewer.gui.store import Store
from kdviewer.gui.widgets.control import show_value
from kdviewer.params import Settings
from kdviewer.params.declare import declaration
from kdviewer.workspace.pins import pin_curves

_VALUES_NAMED = 3


def pin(store: Store, view: PageView) -> None:
    state = store.state
    values = [
        f"{declared.label} {show_value(state.settings.get(path))}"
        for path in view.controls().main
        if not (declared := declaration(Settings, path)).choices
    ]
    made = pin_curves(state.page, "Pinned: " + ", ".join(values[:_VALUES_NAMED]), view.grid.figures)
    if made.curves:
        store.push(replace(state, pins=(*state.pins, made)), "Pin")
    else:
        store.refused.emit("There are no curves here to pin.")


def clear_pins(store: Store) -> None:
    kept = tuple(each for each in store.state.pins if each.page != store.state.page)
    store.push(replace(store.state, pins=kept), "Clear pins")
