"""Hierarchical kernel descriptors as a scikit-learn transformer."""

from kdviewer.estimators.arguments import group_of
from kdviewer.estimators.sets import SetTransformer
from kdviewer.features.encoders import (
    Encode,
    Sets,
    check_hierarchy,
    hierarchy_features,
    learn_layers,
)
from kdviewer.pages.settings import DEFAULTS
from kdviewer.params.recognition import HkdesParams, WordsParams


class HierarchicalDescriptor(SetTransformer):
    """A kernel descriptor of the whole image, whose pixels are its patch descriptors.

    Parameters
    ----------
    layers : layers of descriptors, counting the patches; middle ones describe windows
    n_words : the basis size of the kernel between descriptors
    gamma : that kernel's γ, in units of one over the descriptors' mean squared distance
    gamma_p, grid_p : the γ of the kernel between patch centres, and its basis points a side
    n_components : the descriptor's length; components past the numerical rank are zero
    weighted : weigh each patch by its mean pixel weight, as the papers do
    whitening : each component is divided by its eigenvalue to this power; 0 keeps the kernel
    samples_per_word, word_dimensions, random_state : as for `EMK`

    Attributes
    ----------
    vocabularies_ : the words of each layer above the patches
    """

    def __init__(
        self,
        layers: int = DEFAULTS.hkdes.layers,
        *,
        n_words: int = DEFAULTS.or_usual("words.count"),
        gamma: float = DEFAULTS.hkdes.gamma,
        gamma_p: float = DEFAULTS.hkdes.gamma_p,
        grid_p: int = DEFAULTS.hkdes.grid_p,
        n_components: int = DEFAULTS.hkdes.n_components,
        weighted: bool = DEFAULTS.hkdes.weighted,
        whitening: float = DEFAULTS.hkdes.whitening,
        samples_per_word: int = DEFAULTS.words.samples,
        word_dimensions: int = DEFAULTS.words.dimensions,
        random_state: int = DEFAULTS.words.seed,
    ) -> None:
        self.layers = layers
        self.n_words = n_words
        self.gamma = gamma
        self.gamma_p = gamma_p
        self.grid_p = grid_p
        self.n_components = n_components
        self.weighted = weighted
        self.whitening = whitening
        self.samples_per_word = samples_per_word
        self.word_dimensions = word_dimensions
        self.random_state = random_state

    def _fit(self, sets: Sets) -> None:
        words, hkdes = group_of(self, WordsParams), group_of(self, HkdesParams)
        check_hierarchy(words, hkdes)
        self.vocabularies_ = learn_layers(sets, self._learn_words(sets), words, hkdes)

    def _encoder(self) -> Encode:
        return hierarchy_features(self.vocabularies_, group_of(self, HkdesParams))
