"""Hierarchical kernel descriptors as a scikit-learn transformer."""

from kdviewer.core.encoding.codebook import Codebook
from kdviewer.estimators.base import DEFAULTS, Seed, SetTransformer
from kdviewer.features.encoders.base import unpack
from kdviewer.features.encoders.hierarchy import HierarchyEncoder
from kdviewer.params.declare import Auto


class HierarchicalDescriptor(SetTransformer):
    """A kernel descriptor of the whole image, whose pixels are its patch descriptors.

    Parameters
    ----------
    layers : int, default=2
        Layers of descriptors, counting the patches. Middle ones describe windows of the image.
    n_words : int or "auto", default=1000
        The size of the basis for descriptors. "auto" follows the number of training images.
    gamma : float, default=2.0
        The γ of the kernel between descriptors, in units of one over their mean squared distance.
    gamma_p : float, default=8.0
        The γ of the kernel between patch centres.
    grid_p : int, default=5
        That kernel's basis points along each side of the image.
    n_components : int, default=4000
        The descriptor's length. Components past the numerical rank are zero.
    weighted : bool, default=False
        Weigh each patch by its mean pixel weight, as the papers do.
    whitening : float, default=0.25
        Each component is divided by its eigenvalue to this power. 0 keeps the kernel.
    samples_per_word : int, default=100
        Training descriptors drawn for each word.
    word_dimensions : int, default=64
        The words lie within this many principal axes of the descriptors.
    random_state : int, RandomState or None, default=0
        Decides which descriptors are drawn.

    Attributes
    ----------
    vocabularies_ : list of Codebook
        The words of each layer above the patches.
    params_ : dict
        The parameters by path, with a value in place of each "auto".

    References
    ----------
    Reubold, "Kernel Descriptors in comparison with Hierarchical Matching Pursuit", Eq. 17.

    Examples
    --------
    >>> import kdviewer as kd
    >>> images = [kd.read_image(kd.photo_path(name))[:96, :96] for name in ("brick", "grass")]
    >>> sets = kd.KernelDescriptor().transform(images)
    >>> kd.HierarchicalDescriptor(n_words=20, n_components=50).fit_transform(sets).shape
    (2, 50)
    """

    _ENCODER = HierarchyEncoder

    def __init__(
        self,
        layers: int = DEFAULTS.hkdes.layers,
        *,
        n_words: int | Auto = 1000,
        gamma: float = DEFAULTS.hkdes.gamma,
        gamma_p: float = DEFAULTS.hkdes.gamma_p,
        grid_p: int = DEFAULTS.hkdes.grid_p,
        n_components: int = DEFAULTS.hkdes.n_components,
        weighted: bool = DEFAULTS.hkdes.weighted,
        whitening: float = DEFAULTS.hkdes.whitening,
        samples_per_word: int = DEFAULTS.words.samples,
        word_dimensions: int = DEFAULTS.words.dimensions,
        random_state: Seed = DEFAULTS.words.seed,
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

    @property
    def vocabularies_(self) -> list[Codebook]:
        return unpack(self._learned)
