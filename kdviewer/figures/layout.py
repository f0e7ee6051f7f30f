"""Where a page's figures go.

A layout is rows of figure keys. A repeated key spans cells, and `key:3` stands for three. The
figures of `a|b|c` share their cells: side by side where there is room, and otherwise as tabs,
with the first ones in front.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

Share = tuple[float, float]  # Of the height and of the width
_LEAST_HEIGHT, _LEAST_WIDTH = 230, 400  # Pixels for a card, with its title, axes and tabs


def layout_cells(layout: Sequence[str]) -> list[list[str]]:
    words = ([word.partition(":") for word in line.split()] for line in layout)
    return [[key for key, _, count in line for _ in range(int(count or 1))] for line in words]


def figure_keys(layout: Sequence[str]) -> list[str]:
    cells = (cell for line in layout_cells(layout) for cell in line)
    return list(dict.fromkeys(key for cell in cells for key in cell.split("|")))


def fitted_layout(layout: Sequence[str], height: float) -> Sequence[str]:
    """If shared cells would be too low, the first figure stands beside all the others."""
    cells = np.array(layout_cells(layout))
    shared = {cell for cell in cells.ravel().tolist() if "|" in cell}
    shares = [(cells == cell).any(axis=1).mean() for cell in shared]
    if len(cells) == 1 or all(share * height >= _LEAST_HEIGHT for share in shares):
        return layout
    first, *others = figure_keys(layout)
    return (f"{first} {'|'.join(others)}",)


def layout_of_few(keys: Sequence[str], height: float, width: float) -> Sequence[str]:
    """In a row. In a high window, the second and third of three stand one above the other."""
    if len(keys) == 3 and height / 2 > max(_LEAST_HEIGHT, width / 4):
        return [f"{keys[0]}:3 {other}:2" for other in keys[1:]]
    return [" ".join(keys)] if keys else []


def share_room(
    keys: Sequence[str], height: float, width: float
) -> Iterator[tuple[list[str], Share, Share]]:
    """As many places as fit, each with its figures and its top left and bottom right corners."""
    fitting = product(
        range(1, max(1, int(height // _LEAST_HEIGHT)) + 1),
        range(1, max(1, int(width // _LEAST_WIDTH)) + 1),
    )
    rows, cols = max(
        (shape for shape in fitting if shape[0] * shape[1] <= len(keys)),
        key=lambda shape: (shape[0] * shape[1], min(height / shape[0], width / shape[1])),
    )
    for index in range(rows * cols):
        row, col = divmod(index, cols)
        yield (
            list(keys[index :: rows * cols]),
            (row / rows, col / cols),
            ((row + 1) / rows, (col + 1) / cols),
        )
