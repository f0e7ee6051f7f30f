"""Parameters of the image features built on patch descriptors, their classifier and its test."""

import re
from typing import Literal

from kdviewer.params.declare import AUTO, Auto, Group, parameter

EncoderName = Literal["kmeans", "cksvd", "fourier", "bow"]
SvmKernel = Literal["linear", "laplacian", "intersection"]

_MOST_SEED = 2**31 - 1
_RELATIVE_GAMMA = (
    "Sharpness of the kernel between descriptors, in units of one over their mean squared distance."
)


class WordsParams(Group):
    count: int | Auto = parameter(
        AUTO,
        "Words",
        "Basis size: k-means centres of the training descriptors, or random waves.",
        1,
        5000,
        log=True,
        slider_high=1000,
        paper=1000,
        usual=1000,
    )
    samples: int = parameter(
        100, "Samples per word", "Training descriptors drawn for each word.", 1, 500, log=True
    )
    dimensions: int = parameter(
        64,
        "Word dimensions",
        "Words lie within this many principal axes of the descriptors. Fewer are faster.",
        1,
        10_000,
        slider_high=200,
        paper=200,
    )
    seed: int = parameter(
        0, "Sampling seed", "Chooses what words are learned from.", 0, _MOST_SEED, slider_high=20
    )


class EmkParams(Group):
    encoder: EncoderName = parameter(
        "kmeans",
        "Set feature",
        "EMK on k-means words, on words refined by CKSVD or on random waves; or a bag of words.",
        paper="cksvd",
    )
    gamma: float = parameter(1.5, "EMK γ", _RELATIVE_GAMMA, 0.01, 100, log=True)
    iterations: int = parameter(
        10, "CKSVD steps", "Gradient steps that refine the words.", 1, 200, slider_high=50
    )
    pyramid: int | Auto = parameter(
        AUTO, "Pyramid", "Cells per side in the finest grid, above 1×1 and 2×2.", 1, 8, usual=4
    )
    soft: bool = parameter(
        True, "Soft cells", "Share each patch between the nearest pyramid cells.", paper=False
    )
    power: float = parameter(
        0.3, "Signed power", "Each feature x becomes sign(x)·|x|^power.", 0.05, 1, paper=1.0
    )


class HkdesParams(Group):
    layers: int = parameter(2, "Layers", "Layers of descriptors, counting the patches.", 2, 4)
    gamma: float = parameter(2.0, "Descriptor γ", _RELATIVE_GAMMA, 0.01, 100, log=True)
    gamma_p: float = parameter(
        8.0, "Place γ", "Sharpness of the kernel between patch centres.", 0.01, 100, log=True
    )
    grid_p: int = parameter(5, "Place grid", "Basis points along each side of the image.", 1, 10)
    n_components: int = parameter(
        4000, "Image dimension", "Length of an image's descriptor.", 1, 20_000, log=True
    )
    weighted: bool = parameter(
        False,
        "Weigh patches",
        "Weigh each patch by its mean gradient or deviation, as the papers do.",
        paper=True,
    )
    whitening: float = parameter(
        0.25,
        "Component whitening",
        "For classifying, each component is divided by its eigenvalue to this power.",
        0,
        0.5,
        paper=0.0,
    )


class FisherParams(Group):
    components: int | Auto = parameter(
        AUTO, "Gaussians", "Components of the mixture.", 1, 1024, log=True, usual=256
    )
    dimensions: int = parameter(
        64, "Fisher dimensions", "Principal axes of the descriptors that are kept.", 1, 256
    )
    power: float = parameter(
        0.5, "Fisher power", "Each feature x becomes sign(x)·|x|^power.", 0.05, 1
    )


class SvmParams(Group):
    kernel: SvmKernel = parameter(
        "linear", "SVM kernel", "How two images' features are compared.", paper="laplacian"
    )
    c: float | Auto = parameter(
        AUTO,
        "SVM C",
        "Cost of a training error, for features of unit total variance.",
        0.001,
        10_000,
        log=True,
        usual=10.0,
    )
    gamma: float = parameter(
        1.0,
        "Laplacian γ",
        "Sharpness of the Laplacian kernel, in units of one over the mean training distance.",
        0.01,
        100,
        log=True,
    )
    color_weight: float = parameter(
        0.3,
        "Colour weight",
        "What colour descriptors count for in a joined kernel, where gradient ones count 1.",
        0.001,
        100,
        log=True,
        paper=1.0,
    )
    fisher_weight: float = parameter(
        0.5,
        "Fisher weight",
        "What Fisher vectors count for in a joined kernel.",
        0.001,
        100,
        log=True,
    )
    hmp_weight: float = parameter(
        2.0, "HMP weight", "What HMP's features count for in a joined kernel.", 0.001, 100, log=True
    )


def _group_rule(value: object) -> str:
    try:
        rule = re.compile(value).pattern if isinstance(value, str) else ""
    except re.error:
        rule = ""
    if not rule:
        raise ValueError("auto, none or a regular expression")
    return word if (word := rule.strip().lower()) in (AUTO, "none") else rule


class Grouping(Group):
    """Which images show the same thing, and so stay on one side of every split."""

    groups: str = parameter(
        AUTO,
        "Groups",
        "What stays on one side of a split: auto finds groups, none joins only identical images, "
        "and a regular expression joins the paths in which it matches the same text.",
        text=_group_rule,
    )


class Splitting(Grouping):
    """How a folder is divided into training and test images."""

    train_per_class: int | Auto = parameter(
        AUTO,
        "Training images per class",
        "Training images of each class; auto takes 70%, or all of train/.",
        1,
        10**7,
        log=True,
        slider_high=500,
        usual=30,
    )
    test_per_class: int | Auto = parameter(
        AUTO,
        "Test images per class",
        "Most test images of each class; auto takes all that remain.",
        1,
        10**7,
        log=True,
        slider_high=500,
        usual=50,
    )
    splits: int = parameter(1, "Splits", "Random splits to average over.", 1, 100, slider_high=10)
    seed: int = parameter(
        0,
        "Split seed",
        "Seed of the first split; the next count up.",
        0,
        _MOST_SEED,
        slider_high=20,
    )
