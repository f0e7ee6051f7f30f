"""The page's slow work: get the model, then label a folder or the images that it has not seen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from kdviewer.errors import InputError
from kdviewer.io.changes import Stamp, stamp_of
from kdviewer.io.dataset.layout import find_images, find_unread, skipping_notes
from kdviewer.lab.verdicts import Verdict, labelling_steps
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.shared.model import LoadedModel, loading_steps, model_source
from kdviewer.pages.sources import ModelSource
from kdviewer.progress import Progress, mapped_steps


@dataclass(frozen=True, eq=False)
class Labelled:
    """A model, and its verdicts so far."""

    loaded: LoadedModel
    folder: Path | None
    paths: list[Path]
    verdicts: Mapping[Path, Verdict] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    is_complete: bool = False

    @cached_property
    def least_sure_first(self) -> list[Path]:
        return sorted(self.verdicts, key=lambda path: _sureness(self.verdicts[path]))

    @cached_property
    def accuracy(self) -> float | None:
        """The mean over classes, on the images that were held out from training."""
        if self.folder or not (self.is_complete and self.verdicts):
            return None
        truths = np.array([self.loaded.truths[path] for path in self.verdicts])
        labels = np.array([verdict.label for verdict in self.verdicts.values()])
        return float(np.mean([np.mean(labels[truths == name] == name) for name in set(truths)]))


@dataclass(frozen=True)
class Labelling:
    source: ModelSource
    folder: Path | None
    rereads = True

    @classmethod
    def of(cls, inputs: PageInputs) -> "Labelling":
        return cls(model_source(inputs), inputs.to_label)

    def steps(self) -> Iterator[tuple[Progress, Labelled | None]]:
        loaded = yield from mapped_steps(lambda step: (step, None), loading_steps(self.source))
        paths = find_images(self.folder) if self.folder else loaded.held_out
        if self.folder and not paths:
            raise InputError(f"There are no images in {self.folder}.")
        stamps, known = {path: stamp_of(path) for path in paths}, _known(loaded, self.folder)
        verdicts = {p: known[p, stamps[p]] for p in paths if (p, stamps[p]) in known}
        done, skipped = len(verdicts), find_unread(self.folder) if self.folder else []
        notes = skipping_notes(skipped, self.folder)
        for step, found in labelling_steps(loaded.model, [p for p in paths if p not in verdicts]):
            known.update({(path, stamps[path]): each for path, each in found.verdicts.items()})
            verdicts = verdicts | dict(found.verdicts)
            notes = [*skipping_notes([*skipped, *found.skipped], self.folder), *found.notes]
            so_far = Labelled(loaded, self.folder, paths, verdicts, tuple(notes))
            yield Progress(step.stage, done + step.done, len(paths)), so_far if verdicts else None
        ordered = {path: verdicts[path] for path in paths if path in verdicts}
        yield Progress("Labelling"), Labelled(loaded, self.folder, paths, ordered, (*notes,), True)


@lru_cache(1)
def _known(loaded: LoadedModel, folder: Path | None) -> dict[tuple[Path, Stamp], Verdict]:
    """Verdicts are added to this, so that labelling resumes where it was stopped."""
    return {}


def _sureness(verdict: Verdict) -> float:
    """A model without probabilities is as sure as its best class leads the next."""
    return verdict.confidence or float(np.ptp(np.sort(verdict.scores)[-2:]))
