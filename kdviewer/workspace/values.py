"""The images and values behind a page, in words, for pins and exports."""

from collections.abc import Mapping

from kdviewer.features.attributes import KINDS
from kdviewer.figures.elements import Figure, Pictures
from kdviewer.pages.catalog import PAGES, load_page
from kdviewer.pages.page import Controls
from kdviewer.pages.settings import DEFAULTS, AppSettings
from kdviewer.params.declare import declaration, show_value
from kdviewer.workspace.state import State

_ORIGINS = {"image": "this image", "samples": "the samples", "model": "the model"}


def values_in_use(
    state: State, controls: Controls, figures: Mapping[str, Figure], only_telling: bool = False
) -> dict[str, str]:
    """By label. `only_telling` leaves out the lesser controls that are at their defaults."""
    others = [*controls.more, *["image.max_size"] * ("image" in PAGES[state.page].reads)]
    if not PAGES[state.page].own_widget and (playback := load_page(state.page).playback):
        others.append(playback.path)
    if only_telling:
        others = [path for path in others if state.settings.get(path) != DEFAULTS.get(path)]
    values = _sources(state)
    for path in dict.fromkeys([*controls.main, *others]):
        label, value = declaration(AppSettings, path).label, state.settings.get(path)
        text = KINDS[value].label if value in KINDS else show_value(value)
        values[path if label in values else label] = text
    tiles = (tile for each in figures.values() if isinstance(each, Pictures) for tile in each.tiles)
    for box in (box for tile in tiles for box in tile.boxes if box.move and box.label):
        values.setdefault(f"Patch {box.label}", f"({box.top:.0f}, {box.left:.0f})")
    return values


def _sources(state: State) -> dict[str, str]:
    entry, inputs, values = PAGES[state.page], state.page_inputs, {}
    model = inputs.followed if entry.follows_model else None
    if "model" in entry.reads:
        trained = f"{inputs.settings.classify.method} on {inputs.labelled.folder.name}"
        values["Model"] = inputs.model.name if inputs.model else trained
    elif model:
        values["Model"] = model.name
    if "image" in entry.reads:
        is_known = inputs.has_own_photo or "model" not in entry.reads
        values["Image"] = inputs.photo.name if is_known else "the first shown"
    if "second" in entry.reads:
        values["Second image"] = inputs.second_photo.name if inputs.second_photo else "automatic"
    if "dictionary" in entry.reads:
        source = inputs.dictionary
        values["Atoms from"] = source.path.name if source.path else _ORIGINS[source.origin]
    if "folder" in entry.reads:
        values["Images"] = inputs.labelled.folder.name
    return values
