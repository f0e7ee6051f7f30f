"""The stages between a model's pixels and its scores, each with the page that shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kdviewer.features.attributes import KINDS
from kdviewer.features.encoded import EncodedDescriptors
from kdviewer.features.encoders.emk import EmkEncoder
from kdviewer.features.encoders.hierarchy import HierarchyEncoder
from kdviewer.pages.shared.model import LoadedModel


@dataclass(frozen=True)
class Stage:
    name: str
    help: str
    page: str
    figure: str  # The one to bring to the front
    changes: Mapping[str, Any] = field(default_factory=dict)


def stages_of(loaded: LoadedModel, shown_kind: str) -> list[list[Stage]]:
    """A chain for the kernel descriptors and one for HMP, if the model has them."""
    parts = [part for part, _ in loaded.parts()]
    described = [p for p in parts if isinstance(p, EncodedDescriptors) and p.kind in KINDS]
    chains = [_kernel_chain(described, shown_kind)] if described else []
    if loaded.hmp():
        chains.append(
            [
                Stage("Atoms", "The small patterns that the model learned", "dictionary", "atoms"),
                Stage("Codes", "How a patch becomes a sum of a few atoms", "pursuit", "sum"),
                Stage("Pooling", "How the codes become one feature", "hmp", "pooling"),
            ]
        )
    return chains


def _kernel_chain(parts: list[EncodedDescriptors], shown_kind: str) -> list[Stage]:
    kind = next((part.kind for part in parts if part.kind == shown_kind), parts[0].kind)
    encoders, own = {part.encoder for part in parts if part.kind == kind}, {"view.kind": kind}
    chain = [
        Stage("Pixels", "What each pixel is compared by", "descriptors", "attributes", own),
        Stage("Patches", "How a patch becomes a short descriptor", "kpca", "", own),
    ]
    if EmkEncoder in encoders:
        chain.append(Stage("Words", "The typical patches that it learned", "emk", "maps", own))
        chain.append(Stage("Pyramid", "How words are pooled by region", "emk", "cells", own))
    if HierarchyEncoder in encoders:
        chain.append(Stage("Second layer", "How patches become one descriptor", "hkdes", "", own))
    return chain
