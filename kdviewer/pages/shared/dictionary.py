"""The dictionary that the sparse pages share: learned by K-SVD, or read from a file."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from math import isqrt
from pathlib import Path

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats
from kdviewer.core.image import to_grey, to_rgb
from kdviewer.core.sparse.dct import dct_atoms
from kdviewer.core.sparse.ksvd import Iteration, kmeans_error, ksvd_steps, sampled_atoms
from kdviewer.core.sparse.noise import add_noise
from kdviewer.core.sparse.omp import BatchOmp, Pursuit, pursuit_cost
from kdviewer.core.sparse.patches import sample_patches
from kdviewer.core.sparse.tree import TreeOmp
from kdviewer.errors import InputError
from kdviewer.figures.elements import Scale, signed
from kdviewer.figures.mosaic import Mosaic, atom_pictures, mosaic
from kdviewer.io.dataset.layout import find_images
from kdviewer.io.dictionaries import StoredDictionary, read_dictionary, write_dictionary
from kdviewer.io.embedded import readable
from kdviewer.io.image.sources import ImageSource, file_photo, sample_photo
from kdviewer.io.samples import PHOTOS
from kdviewer.io.writing import refuse_overwriting
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.examples import NO_SCRIPT, Examples
from kdviewer.pages.sources import DictionarySource
from kdviewer.params.image import ImageParams
from kdviewer.params.sparse import DictionaryParams
from kdviewer.progress import Progress

_MOST_IMAGES = 100
_MAX_VALUES = 2**27
_MOST_LEARNED_ATOMS = 4096  # Their Gram matrix takes 64 MiB.
_MOST_WORK = 5 * 10**11  # Multiplications in one round


@dataclass(frozen=True)
class Atoms:
    """One iteration's dictionary. As a cache key it is compared by its origin, not its values."""

    training: "DictionaryTraining"
    iteration: int
    size: int
    color: bool
    record: Iteration = field(compare=False)

    def prepared(self, image: Floats) -> Floats:
        return _prepared(image, self.color)

    def scale(self, settings: AppSettings) -> Scale | None:
        if self.color:
            return None
        return signed(1) if settings.view.signed_atoms else Scale(-1, 1, "grey", ("−", "+"))

    @cached
    def pursuit(self, groups: int | None) -> Pursuit:
        atoms = self.record.atoms
        return BatchOmp(atoms) if groups is None else TreeOmp(atoms, groups)

    @cached
    def mosaic(self) -> Mosaic:
        return mosaic(atom_pictures(self.record.atoms, self.size))


@dataclass(frozen=True, eq=False)
class Learned:
    history: tuple[Atoms, ...]
    photos: tuple[ImageSource, ...]
    skipped: int
    n_nonzero: int
    dct_error: float
    kmeans_error: float | None = None

    def on_show(self, inputs: PageInputs) -> Atoms:
        return self.history[min(inputs.settings.or_usual("view.iteration"), len(self.history) - 1)]

    def save(self, path: Path, inputs: PageInputs) -> None:
        """Write the dictionary that the Dictionary page shows."""
        refuse_overwriting(path, inputs.files())
        atoms = self.on_show(inputs)
        shape = atoms.size, 3 if atoms.color else 1
        write_dictionary(path, StoredDictionary(atoms.record.atoms, self.n_nonzero, *shape))


@dataclass(frozen=True)
class DictionaryTraining:
    params: DictionaryParams
    source: DictionarySource
    photo: ImageSource | None  # Only where it is learned from
    reading: ImageParams
    examples: Examples  # The followed model, if the atoms are its own
    noisy: tuple[ImageSource, float] | None = None  # A photo that may be seen only with this noise

    def steps(self) -> Iterator[tuple[Progress, Learned | None]]:
        params, start = self.params, None
        yield from self.examples.steps()
        if self.source.is_fixed:
            params, start = self._stored()
        channels = 3 if params.color else 1
        _check_size(params, params.patch_size**2 * channels, learns=start is None)
        candidates, images = self._candidates(), {}
        for done, photo in enumerate(candidates):
            if self.source.origin == "folder":
                yield Progress("Reading images", done, len(candidates)), None
            try:
                working = ImageRef(photo, self.reading)
                working.require_patch(params.patch_size)
                images[photo] = _prepared(working.pixels, params.color)
                if sigma := self.noise_on(photo):
                    images[photo] = add_noise(images[photo], sigma).clip(0, 1)
            except InputError:
                if not images and photo is candidates[-1]:
                    raise
        signals = sample_patches(
            list(images.values()), params.patch_size, params.n_patches, params.seed
        )
        cosines = dct_atoms(params.n_atoms, params.patch_size, channels)
        if start is None:
            start = (
                cosines
                if params.init == "dct"
                else sampled_atoms(signals, params.n_atoms, params.seed)
            )
        records = ksvd_steps(signals, start, params.n_nonzero, params.iterations, params.update)
        first = next(records)
        with_dct = (
            first if start is cosines else next(ksvd_steps(signals, cosines, params.n_nonzero, 0))
        )
        learned = Learned(
            (), tuple(images), len(candidates) - len(images), params.n_nonzero, with_dct.error
        )
        for index, record in enumerate(chain([first], records)):
            atoms = Atoms(self, index, params.patch_size, params.color, record)
            learned = replace(learned, history=(*learned.history, atoms))
            yield Progress("K-SVD", index, params.iterations), learned
        yield Progress("k-means, for comparison"), learned
        error = kmeans_error(signals, params.n_atoms)
        yield Progress("k-means, for comparison"), replace(learned, kmeans_error=error)

    def noise_on(self, photo: ImageSource) -> float:
        return self.noisy[1] if self.noisy and self.noisy[0].path == photo.path else 0

    def _candidates(self) -> list[ImageSource]:
        if self.photo:
            return [self.photo]
        if self.source.path is None:
            return [sample_photo(name) for name in PHOTOS]
        paths = [path for path in find_images([self.source.path]) if path.exists()]
        if not paths:
            raise InputError(f"There are no images in {self.source.path}.")
        return [file_photo(path) for path in paths[:: -(-len(paths) // _MOST_IMAGES)]]

    def _stored(self) -> tuple[DictionaryParams, Floats]:
        """Ready-made atoms, and parameters that fit them and learn nothing."""
        path = self.source.path
        stored = (
            read_dictionary(readable(path, self.source.data))
            if path
            else _first_layer(self.examples)
        )
        count, length = stored.atoms.shape
        size = stored.patch_size or isqrt(length)
        if size**2 * (stored.channels or 1) != length:
            raise InputError(f"The atoms of {self.source.path} are not known to be square patches.")
        values = {
            "n_atoms": count,
            "patch_size": size,
            "color": stored.channels == 3,
            "iterations": 0,
        }
        return self.params.updated(values), stored.atoms


def dictionary_training(inputs: PageInputs) -> DictionaryTraining:
    source, settings = inputs.dictionary, inputs.settings
    photo = inputs.photo if source.origin == "image" or source.is_fixed else None
    reading = (
        settings.image.reading
        if source.origin == "folder"
        else inputs.working(photo or sample_photo(PHOTOS[0])).params
    )
    examples = Examples.of(inputs) if source.origin == "model" else Examples()
    return DictionaryTraining(settings.dictionary, source, photo, reading, examples)


def noisy_training(inputs: PageInputs) -> DictionaryTraining:
    """Atoms that had seen the clean photo would flatter its denoising."""
    training, sigma = dictionary_training(inputs), inputs.settings.pursuit.noise
    if sigma == 0 or inputs.dictionary.is_fixed:
        return training
    return replace(training, noisy=(inputs.photo, sigma))


def _first_layer(examples: Examples) -> StoredDictionary:
    if not ((loaded := examples.loaded) and (hmp := loaded.hmp())):
        raise InputError("No model with atoms is in use. Choose another dictionary.")
    plan, atoms = hmp.networks[0].architecture, hmp.networks[0].dictionaries[0]
    return StoredDictionary(atoms, plan.n_nonzero[0], plan.patch_size, plan.channels)


def _prepared(image: Floats, color: bool) -> Floats:
    return to_rgb(image) if color else to_grey(image)


def _check_size(params: DictionaryParams, length: int, learns: bool) -> None:
    if learns and params.n_atoms > _MOST_LEARNED_ATOMS:
        raise InputError(
            f"The window learns at most {_MOST_LEARNED_ATOMS:,} atoms, not {params.n_atoms:,}. "
            "Lower Atoms, or learn them with kd.KSVD and open the saved dictionary."
        )
    n_nonzero = min(params.n_nonzero, params.n_atoms, length)
    if params.n_patches * pursuit_cost(params.n_atoms, length, n_nonzero) > _MOST_WORK:
        raise InputError(
            f"Coding {params.n_patches:,} patches with {n_nonzero:,} of {params.n_atoms:,} atoms "
            "each would take too long. Lower Training sparsity or Training patches."
        )
    rows = max(params.n_patches, params.n_atoms * (params.iterations + 1))
    if rows * length > _MAX_VALUES:
        raise InputError(
            f"{params.n_patches:,} patches of {length:,} values, with {params.n_atoms:,} atoms for "
            f"each of {params.iterations:,} iterations, are too much to hold. Lower one of them."
        )


def learning_code(inputs: PageInputs, learned: Learned, atoms: Atoms) -> str:
    """Python that leaves these atoms in `atoms`, and their training patches in `patches`."""
    if inputs.dictionary.origin == "model":
        raise InputError(NO_SCRIPT)
    params, convert = inputs.settings.dictionary, "kd.to_rgb" if atoms.color else "kd.to_grey"
    images = "".join(
        f"    {convert}({scripts.image_code(ImageRef(photo, atoms.training.reading))}),\n"
        for photo in learned.photos
    )
    noising = "".join(
        f"noise = np.random.default_rng(0).standard_normal(images[{index}].shape, np.float32)\n"
        f"images[{index}] = np.clip(images[{index}] + {sigma!r} * noise, 0, 1)\n"
        for index, photo in enumerate(learned.photos)
        if (sigma := atoms.training.noise_on(photo))
    )
    sampling = f"size={atoms.size}, count={params.n_patches}, seed={params.seed}"
    if inputs.dictionary.origin == "file":
        ksvd = scripts.call("kd.KSVD.load", str(inputs.dictionary.path))
    else:
        names = {"max_iter": atoms.iteration, "update": params.update, "init": params.init}
        fresh = scripts.call(
            "kd.KSVD", params.n_atoms, params.n_nonzero, **names, random_state=params.seed
        )
        ksvd = f"{fresh}.fit(patches)"
    return (
        f"images = [\n{images}]\n{noising}"
        f"patches = kd.sample_patches(images, {sampling})\n"
        f"atoms = {ksvd}.components_"
    )
