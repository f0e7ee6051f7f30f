"""Pinning the page as it is shown, and clearing its pins."""

from dataclasses import replace

from kdviewer.gui.host.page_view import PageView
from kdviewer.gui.store import Store
from kdviewer.workspace.pins import pin_page


def pin(store: Store, view: PageView) -> None:
    if view.is_out_of_date or not view.grid.figures:
        store.refused.emit("The figures are not ready to be pinned.")
        return
    made = pin_page(store.state.page, view.grid.figures, view.numbers, view.values())
    store.push(replace(store.state, pins=(*store.state.pins, made)), "Pin")


def clear_pins(store: Store) -> None:
    kept = tuple(each for each in store.state.pins if each.page != store.state.page)
    store.push(replace(store.state, pins=kept), "Clear pins")
