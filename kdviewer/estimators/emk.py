"""Efficient match kernels as a scikit-learn transformer."""

from kdviewer.core.encoding.codebook import Codebook
from kdviewer.estimators.base import DEFAULTS, Seed, SetTransformer
from kdviewer.features.encoders.base import unpack
from kdviewer.features.encoders.emk import EmkEncoder
from kdviewer.params.declare import Auto
from kdviewer.params.recognition import EncoderName


class EMK(SetTransformer):
    """One feature vector per image, from its set of patch descriptors, over a spatial pyramid.

    Parameters
    ----------
    encoder : {"kmeans", "cksvd", "fourier", "bow"}, default="kmeans"
        The basis of the efficient match kernel, or "bow" for a bag of words.
    n_words : int or "auto", default=1000
        The size of the basis. "auto" follows the number of training images.
    gamma : float, default=1.5
        The kernel's γ, in units of one over the descriptors' mean squared distance.
    pyramid : int or "auto", default=4
        Cells per side in the finest grid, after 1×1 and 2×2. "auto" follows the images' size.
    soft : bool, default=True
        Share each patch between the nearest cells.
    power : float, default=0.3
        Each feature x becomes sign(x)·|x|^power before the row is scaled to unit length.
    iterations : int, default=10
        CKSVD's gradient steps.
    samples_per_word : int, default=100
        Training descriptors drawn for each word.
    word_dimensions : int, default=64
        The words lie within this many principal axes of the descriptors.
    random_state : int, RandomState or None, default=0
        Decides which descriptors are drawn.

    Attributes
    ----------
    vocabulary_ : Codebook
        The `words`, and the `spread` of the training descriptors.
    params_ : dict
        The parameters by path, with a value in place of each "auto".

    References
    ----------
    Reubold, "Kernel Descriptors in comparison with Hierarchical Matching Pursuit", Eq. 6.

    Examples
    --------
    >>> import kdviewer as kd
    >>> images = [kd.read_image(kd.photo_path(name))[:96, :96] for name in ("brick", "grass")]
    >>> sets = kd.KernelDescriptor().transform(images)
    >>> kd.EMK(n_words=20, pyramid=2).fit_transform(sets).shape
    (2, 100)
    """

    _ENCODER = EmkEncoder

    def __init__(
        self,
        encoder: EncoderName = DEFAULTS.emk.encoder,
        *,
        n_words: int | Auto = 1000,
        gamma: float = DEFAULTS.emk.gamma,
        pyramid: int | Auto = 4,
        soft: bool = DEFAULTS.emk.soft,
        power: float = DEFAULTS.emk.power,
        iterations: int = DEFAULTS.emk.iterations,
        samples_per_word: int = DEFAULTS.words.samples,
        word_dimensions: int = DEFAULTS.words.dimensions,
        random_state: Seed = DEFAULTS.words.seed,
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

    @property
    def vocabulary_(self) -> Codebook:
        return unpack(self._learned)[0]
