"""The model in use: read from its file, or trained on one of the Lab's splits."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache

from kdviewer.core.arrays import Arrays
from kdviewer.features.auto import resolve_auto
from kdviewer.features.extractor import FeatureExtractor
from kdviewer.features.hmp import HmpFeatures, HmpModel
from kdviewer.features.methods import parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io.changes import stamp_of
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.lab.familiar.memory import Example
from kdviewer.lab.model import Model
from kdviewer.lab.model_file import load_model
from kdviewer.lab.splits import Split
from kdviewer.lab.training import training_steps
from kdviewer.lab.verdicts import find_example
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.sources import ModelFile, ModelRecipe, ModelSource
from kdviewer.progress import Steps, finish
from kdviewer.tuning.data import Data
from kdviewer.tuning.trials import Candidate

# Not in the shared cache, where a large model would push out all else.
_loaded: LRUCache[Hashable, "LoadedModel"] = LRUCache(2)
_lock = Lock()


@dataclass(frozen=True, eq=False)
class LoadedModel:
    source: ModelSource
    model: Model
    dataset: Dataset | None = None
    split: Split | None = None

    @cached_property
    def held_out(self) -> list[Path]:
        return (
            [self.dataset.paths[i] for i in self.split.test] if self.dataset and self.split else []
        )

    @cached_property
    def truths(self) -> dict[Path, str]:
        if (dataset := self.dataset) is None:
            return {}
        return {p: dataset.classes[k] for p, k in zip(dataset.paths, dataset.labels, strict=True)}

    def find(self, example: Example, folder: Path | None) -> Path | None:
        return find_example(self.model, example, [folder] if folder else [])

    def examples(self, count: int, folder: Path | None) -> dict[Path, str]:
        """Training images from across the classes, as far as they are at hand."""
        memory = self.model.memory
        known = sorted(memory.examples if memory else (), key=lambda each: str(each.label))
        chosen = (known[k] for k in np.linspace(0, len(known) - 1, count, dtype=int) if known)
        return {path: str(each.label) for each in chosen if (path := self.find(each, folder))}

    def hmp(self) -> HmpModel | None:
        own = (learned for part, learned in self.parts() if isinstance(part, HmpFeatures))
        return next((HmpModel.from_arrays(self.model.params.hmp, each) for each in own), None)

    def parts(self) -> list[tuple[FeatureExtractor, Arrays]]:
        """Each extractor, with what it has learned."""
        model = self.model
        return list(zip(parts_of(model.method, model.params), model.learned, strict=True))

    def changes_to(self, settings: AppSettings) -> dict[str, Any]:
        """The changes that give the pages this model's settings."""
        shown, own = resolve_auto(settings), self.model.params
        paths = (p for p in paths_used(self.model.method) if not p.startswith("svm."))
        differing = {path: own.get(path) for path in paths if own.get(path) != shown.get(path)}
        # What `auto` chose for reading the set would not suit the next image.
        return {
            path: value
            for path, value in differing.items()
            if not (path.startswith("image.") and settings.get(path) == "auto")
        }


def model_source(inputs: PageInputs) -> ModelSource:
    """The model that the Classify page uses."""
    if inputs.model:
        return inputs.model
    candidate = Candidate.of(inputs.settings.classify.method, inputs.settings)
    return ModelRecipe(candidate.method, candidate.items, inputs.labelled)


def loading_steps(source: ModelSource) -> Steps[LoadedModel]:
    """The model, made again only if its file or its images have changed."""
    if isinstance(source, ModelFile):
        key: Hashable = source, stamp_of(source.path)
        return _recall(key) or _keep(key, LoadedModel(source, load_model(source.path)))
    images = source.images
    data = yield from Data.steps(images.folder, images.holdout, images.labels)
    if known := _recall(key := (source, data.stamp)):
        return known
    splits = data.validation
    split = data.reserved if source.split == "test" else splits[source.split % len(splits)]
    params = MethodParams().updated(dict(source.values))
    model = yield from training_steps(data.folder, source.method, params, split.train)
    return _keep(key, LoadedModel(source, model, data.folder, split))


def loaded_model(source: ModelSource) -> LoadedModel:
    return finish(loading_steps(source))


def _recall(key: Hashable) -> LoadedModel | None:
    with _lock:
        return _loaded.get(key)


def _keep(key: Hashable, loaded: LoadedModel) -> LoadedModel:
    with _lock:
        return _loaded.setdefault(key, loaded)
