"""The images and values behind a page, in words, for pins and exports."""

from collections.abc import Iterable

from kdviewer.features.attributes import KINDS
from kdviewer.pages.catalog import PAGES
from kdviewer.pages.settings import AppSettings
from kdviewer.params.declare import declaration, show_value
from kdviewer.workspace.state import State

_ORIGINS = {"image": "this image", "samples": "the samples", "model": "the model"}


def values_in_use(state: State, paths: Iterable[str]) -> dict[str, str]:
    """By label: what the page reads, and then the parameters at `paths`."""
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
    for path in dict.fromkeys(paths):
        label, value = declaration(AppSettings, path).label, state.settings.get(path)
        text = KINDS[value].label if value in KINDS else show_value(value)
        values[path if label in values else label] = text
    return values
