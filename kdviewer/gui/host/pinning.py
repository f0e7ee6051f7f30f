"""Pinning the visible curves, under a label that names the values changed."""

from dataclasses import replace

from kdviewer.gui.host.page_view import PageView
from kdviewer.gui.store import Store
from kdviewer.gui.widgets.control import show_value
from kdviewer.pages.settings import DEFAULTS, AppSettings
from kdviewer.params.declare import declaration
from kdviewer.workspace.pins import pin_curves


def pin(store: Store, view: PageView) -> None:
    state = store.state
    controls, settings = view.controls(), state.settings
    changed = [p for p in (*controls.main, *controls.more) if settings.get(p) != DEFAULTS.get(p)]
    values = [
        f"{declaration(AppSettings, p).label} = {show_value(settings.get(p))}" for p in changed
    ]
    label = f"Pin: {', '.join(values) or 'defaults'}"
    made = pin_curves(state.page, label, view.grid.figures)
    if made.curves:
        store.push(replace(state, pins=(*state.pins, made)), "Pin")
    else:
        store.refused.emit("There are no curves here to pin.")


def clear_pins(store: Store) -> None:
    kept = tuple(each for each in store.state.pins if each.page != store.state.page)
    store.push(replace(store.state, pins=kept), "Clear pins")
