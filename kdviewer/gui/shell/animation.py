"""A GIF that is written frame by frame. Pillow's `save` would hold every frame until the last."""

from typing import BinaryIO

from PIL import GifImagePlugin, Image, ImageChops


class GifWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._shown: Image.Image | None = None

    def add(self, picture: Image.Image, milliseconds: int) -> None:
        """Write the part of an RGB picture that differs from the one before."""
        if self._shown is None:
            box = 0, 0, *picture.size
            header, _ = GifImagePlugin.getheader(Image.new("P", picture.size), info={"loop": 0})
            self._file.writelines(header)
        else:
            box = ImageChops.difference(picture, self._shown).getbbox() or (0, 0, 1, 1)
        part = picture.crop(box).convert("P", palette=Image.Palette.ADAPTIVE)
        self._file.writelines(
            GifImagePlugin.getdata(part, box[:2], duration=milliseconds, include_color_table=True)
        )
        self._shown = picture

    def end(self) -> None:
        self._file.write(b";")
