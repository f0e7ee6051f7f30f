"""What became of each image that was scored, as rows for JSON, CSV and tables."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from kdviewer.io.dataset.dataset import Dataset
from kdviewer.lab.splits import Split

Row = dict[str, Any]


def image_rows(
    folder: Dataset, splits: Sequence[Split], predicted: Iterable[int], confidences: Iterable[float]
) -> list[Row]:
    """`predicted` and `confidences` follow the test images, split after split."""
    places = [(number, index) for number, split in enumerate(splits) for index in split.test]
    return [
        {
            "path": str(folder.paths[index]),
            "split": number,
            "truth": folder.classes[folder.labels[index]],
            "label": folder.classes[label],
            "confidence": confidence,
        }
        for (number, index), (label, confidence) in zip(
            places, zip_longest(predicted, confidences), strict=True
        )
    ]
