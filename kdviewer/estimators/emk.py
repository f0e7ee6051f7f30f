"""Efficient match kernels as a scikit-learn transformer."""

from kdviewer.estimators.arguments import group_of
from kdviewer.estimators.sets import SetTransformer
from kdviewer.features.encoders import Encode, Sets, emk_features, refine_words
from kdviewer.pages.settings import DEFAULTS
from kdviewer.params.recognition import EmkParams, Encoder


class EMK(SetTransformer):
    """One feature vector an image, from its set of patch descriptors, over a spatial pyramid.

    Parameters
    ----------
    encoder : "kmeans", "cksvd" or "fourier" for the basis of an EMK, or "bow" for a bag of words
    n_words : the basis size
    gamma : the kernel's γ, in units of one over the descriptors' mean squared distance
    pyramid : cells a side in the finest grid, which comes after 1×1 and 2×2
    soft : share each patch between the nearest cells
    power : each feature x becomes sign(x)·|x|^power before the row is scaled to unit length
    iterations : CKSVD's gradient steps
    samples_per_word : training descriptors drawn for each word
    word_dimensions : the words lie within this many principal axes of the descriptors
    random_state : the seed

    Attributes
    ----------
    vocabulary_ : the `words`, and the `spread` of the training descriptors
    """

    def __init__(
        self,
        encoder: Encoder = DEFAULTS.emk.encoder,
        *,
        n_words: int = DEFAULTS.or_usual("words.count"),
        gamma: float = DEFAULTS.emk.gamma,
        pyramid: int = DEFAULTS.or_usual("emk.pyramid"),
        soft: bool = DEFAULTS.emk.soft,
        power: float = DEFAULTS.emk.power,
        iterations: int = DEFAULTS.emk.iterations,
        samples_per_word: int = DEFAULTS.words.samples,
        word_dimensions: int = DEFAULTS.words.dimensions,
        random_state: int = DEFAULTS.words.seed,
    ) -> None:
        self.encoder = encoder
        self.n_words = n_words
        self.gamma = gamma
        self.pyramid = pyramid
        self.soft = soft
        self.power = power
        self.iterations = iterations
        self.samples_per_word = samples_per_word
        self.word_dimensions = word_dimensions
        self.random_state = random_state

    def _fit(self, sets: Sets) -> None:
        emk = group_of(self, EmkParams)
        self.vocabulary_ = self._learn_words(sets)
        if emk.encoder == "cksvd":
            self.vocabulary_ = refine_words(sets, self.vocabulary_, emk, self.random_state)

    def _encoder(self) -> Encode:
        return emk_features(self.vocabulary_, group_of(self, EmkParams), self.random_state)
