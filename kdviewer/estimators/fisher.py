"""Fisher vectors as a scikit-learn transformer."""

from kdviewer.estimators.base import DEFAULTS, Seed, SetTransformer
from kdviewer.features.encoders.fisher import FisherEncoder
from kdviewer.params.declare import Auto


class FisherVector(SetTransformer):
    """One feature vector per image: how its descriptors differ from a mixture of Gaussians.

    Each descriptor is joined by its patch's row and column, which take the place of a pyramid.

    Parameters
    ----------
    n_gaussians : int or "auto", default=256
        Components of the mixture. "auto" follows the number of training images.
    dimensions : int, default=64
        Principal axes of the descriptors that are kept.
    power : float, default=0.5
        Each feature x becomes sign(x)·|x|^power before the row is scaled to unit length.
    random_state : int, RandomState or None, default=0
        Decides which descriptors are drawn.

    Attributes
    ----------
    params_ : dict
        The parameters by path, with a value in place of each "auto".

    Examples
    --------
    >>> import kdviewer as kd
    >>> images = [kd.read_image(kd.photo_path(name))[:96, :96] for name in ("brick", "grass")]
    >>> sets = kd.KernelDescriptor().transform(images)
    >>> kd.FisherVector(4, dimensions=8).fit_transform(sets).shape  # 4 × 2 × (8 + 2)
    (2, 80)
    """

    _ENCODER = FisherEncoder

    def __init__(
        self,
        n_gaussians: int | Auto = 256,
        *,
        dimensions: int = DEFAULTS.fisher.dimensions,
        power: float = DEFAULTS.fisher.power,
        random_state: Seed = DEFAULTS.words.seed,
    ) -> None:
        self.n_gaussians = n_gaussians
        self.dimensions = dimensions
        self.power = power
        self.random_state = random_state
