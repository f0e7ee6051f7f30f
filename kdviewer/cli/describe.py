"""`kdviewer describe`: dense descriptors of image files, as .npz."""

import sys
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated
from zipfile import ZipFile

import numpy as np
from rich.console import Console
from rich.progress import track

from kdviewer.cli.flags import Flags, WorkspaceFlag, given, resolve
from kdviewer.cli.report import ForceFlag
from kdviewer.errors import InputError
from kdviewer.features.attributes import Kind
from kdviewer.features.params import DescriptorParams
from kdviewer.io.dataset.names import counted
from kdviewer.io.outputs import DESCRIPTORS
from kdviewer.io.writing import atomic_write
from kdviewer.params.image import ImageParams


class _Options(DescriptorParams):
    image: ImageParams = ImageParams()


def describe(
    *images: Path,
    out: Path,
    kind: Kind = "gradient",
    force: ForceFlag = False,
    workspace: WorkspaceFlag = None,
    flags: Annotated[_Options | None, Flags] = None,
) -> None:
    """Write the dense kernel descriptors of images to a .npz file.

    The file holds descriptors_0, descriptors_1, ... as (rows, cols, dimensions), and their paths.
    Images keep their size, unless --image.max_size or a workspace gives one. A dim image is
    brightened, as in the window.

    Parameters
    ----------
    images
        Image files, or folders of them.
    out
        The file to write.
    kind
        The pixel attribute.
    """
    from kdviewer.features.auto import resolve_auto
    from kdviewer.features.descriptors import DescriptorSpec
    from kdviewer.io.dataset.layout import find_images
    from kdviewer.io.image.sources import load_image

    params = resolve_auto(resolve(_Options, flags, workspace))
    paths = find_images(images)
    if not paths:
        raise InputError("No image was given or found.")
    DESCRIPTORS.check(out, [*paths, *filter(None, [workspace])], force)
    descriptor = DescriptorSpec.of(kind, params)
    descriptor.check()
    full_size, notes = not (workspace or "image.max_size" in given(flags)), Counter[str]()
    console = Console(stderr=True)
    # An .npz is a zip of .npy files, so each image's array is written and then forgotten.
    with atomic_write(out) as file, ZipFile(file, "w") as archive, ThreadPoolExecutor(1) as writer:
        writing: list[Future[None]] = []

        def add(name: str, array: np.ndarray) -> None:
            # In a thread, because Ctrl-C within an entry would leave the archive unable to close.
            if writing:  # The next image is described meanwhile.
                writing.pop().result()
            writing.append(writer.submit(write, name, array))

        def write(name: str, array: np.ndarray) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)

        shown = track(
            paths, "Describing", console=console, disable=not console.is_terminal, transient=True
        )
        for index, path in enumerate(shown):
            image = load_image(path, params.image, full_size)
            notes.update(image.notes)
            try:
                descriptors = descriptor.describe(image.pixels)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            add(f"descriptors_{index}", descriptors)
        add("paths", np.array([str(path) for path in paths]))
        writing.pop().result()
    for note, count in notes.items():
        print(f"Note: {note[:-1]} ({counted(count, 'image')}).", file=sys.stderr)
    print(f"Wrote the {kind} descriptors of {counted(len(paths), 'image')} to {out}")
