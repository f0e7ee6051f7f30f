"""The part of a figure that is in view."""

from typing import NamedTuple, Self

_MOST_MAGNIFICATION = 500


class Zoom(NamedTuple):
    """Its sides, along a plot's axes or as shares of a picture."""

    x_low: float
    x_high: float
    y_low: float
    y_high: float

    def scaled(self, factor: float, x: float, y: float, whole: "Zoom") -> Self | None:
        """Magnified about the point at these shares of the view. None once all is in view."""
        width, height = self.x_high - self.x_low, self.y_high - self.y_low
        factor = min(factor, _MOST_MAGNIFICATION * width / (whole.x_high - whole.x_low))
        left, low = (
            self.x_low + x * width * (1 - 1 / factor),
            self.y_low + y * height * (1 - 1 / factor),
        )
        view = type(self)(left, left + width / factor, low, low + height / factor)
        return (
            None
            if view.x_high - left > 0.999 * (whole.x_high - whole.x_low)
            else view.inside(whole)
        )

    def moved(self, x: float, y: float, whole: "Zoom") -> Self:
        """By these shares of its own width and height."""
        right, up = x * (self.x_high - self.x_low), y * (self.y_high - self.y_low)
        sides = self.x_low + right, self.x_high + right, self.y_low + up, self.y_high + up
        return type(self)(*sides).inside(whole)

    def inside(self, whole: "Zoom") -> Self:
        return type(self)(*_inside(*self[:2], *whole[:2]), *_inside(*self[2:], *whole[2:]))


WHOLE_PICTURE = Zoom(0, 1, 0, 1)


def _inside(low: float, high: float, least: float, most: float) -> tuple[float, float]:
    length = min(high - low, most - least)
    low = min(max(low, least), most - length)
    return low, low + length
