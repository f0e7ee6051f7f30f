"""Draw the set of road signs: `python sample_data/make_signs.py`.

Each sign stands at a random place before a piece of a sample photo. The backgrounds are drawn
alike for all classes, so only the sign tells the class.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

HERE = Path(__file__).parent
FONT = HERE.parent / "assets" / "fonts" / "Inter-SemiBold.otf"
SIDE = 128
CANVAS = 400  # Signs are drawn this large, and shrunk into place.
MIDDLE = CANVAS / 2
RED, BLUE, YELLOW, WHITE, BLACK = "#c8202a", "#1558b0", "#f2c114", "#f4f4f0", "#18181a"
BACKGROUNDS = ("brick.png", "grass.png", "gravel.png", "coffee.png", "rocket.jpg", "chelsea.png")
Pen = ImageDraw.ImageDraw


def disc(pen: Pen, radius: float, color: str) -> None:
    pen.circle((MIDDLE, MIDDLE), radius, color)


def polygon(pen: Pen, radius: float, corners: int, turn: float, color: str) -> None:
    pen.regular_polygon((MIDDLE, MIDDLE, radius), corners, turn, color)


def words(pen: Pen, text: str, size: int, color: str) -> None:
    pen.text((MIDDLE, MIDDLE), text, color, ImageFont.truetype(FONT, size), "mm", stroke_width=3)


def stop(pen: Pen) -> None:
    polygon(pen, 180, 8, 0, WHITE)
    polygon(pen, 166, 8, 0, RED)
    words(pen, "STOP", 104, WHITE)


def no_entry(pen: Pen) -> None:
    disc(pen, 172, WHITE)
    disc(pen, 162, RED)
    pen.rectangle((75, 168, 325, 232), WHITE)


def give_way(pen: Pen) -> None:
    polygon(pen, 199, 3, 180, RED)
    polygon(pen, 124, 3, 180, WHITE)


def speed_limit(pen: Pen) -> None:
    disc(pen, 172, RED)
    disc(pen, 130, WHITE)
    words(pen, "50", 160, BLACK)


def turn_right(pen: Pen) -> None:
    disc(pen, 172, WHITE)
    disc(pen, 162, BLUE)
    pen.rectangle((85, 174, 240, 226), WHITE)
    pen.polygon([(220, 115), (325, 200), (220, 285)], WHITE)


def priority(pen: Pen) -> None:
    polygon(pen, 198, 4, 45, BLACK)
    polygon(pen, 188, 4, 45, WHITE)
    polygon(pen, 125, 4, 45, YELLOW)


SIGNS = stop, no_entry, give_way, speed_limit, turn_right, priority


def background(random: np.random.Generator) -> Image.Image:
    photo = Image.open(HERE / "photos" / random.choice(BACKGROUNDS)).convert("RGB")
    side = min(photo.size) * random.uniform(0.45, 0.8)
    left, top = (random.uniform(0, length - side) for length in photo.size)
    piece = photo.resize(
        (SIDE, SIDE), Image.Resampling.BICUBIC, (left, top, left + side, top + side)
    )
    return piece.filter(ImageFilter.GaussianBlur(random.uniform(0.6, 1.4)))


def scene(draw: Callable[[Pen], None], random: np.random.Generator) -> Image.Image:
    sign = Image.new("RGBA", (CANVAS, CANVAS))
    draw(ImageDraw.Draw(sign))
    height = round(random.uniform(48, 72))
    width = round(height * random.uniform(0.8, 1))  # Seen a little from the side
    sign = sign.rotate(random.uniform(-14, 14), Image.Resampling.BICUBIC)
    sign = sign.resize((width, height), Image.Resampling.LANCZOS)
    picture = background(random)
    picture.paste(sign, (random.integers(SIDE - width), random.integers(SIDE - height)), sign)
    lit = np.asarray(picture, float) * random.uniform(0.7, 1.1) * random.uniform(0.92, 1.08, 3)
    noisy = lit + random.normal(0, 2, (SIDE, SIDE, 1))
    return Image.fromarray(np.clip(noisy, 0, 255).round().astype(np.uint8))


def draw_signs(per_class: int = 40) -> None:
    random = np.random.default_rng(0)
    for draw in SIGNS:
        folder = HERE / "signs" / draw.__name__.replace("_", "-")
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(per_class):
            scene(draw, random).save(folder / f"{number:03}.jpg", quality=88)


if __name__ == "__main__":
    draw_signs()
