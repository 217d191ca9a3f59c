"""Arrays as small pictures: examples, filters and feature maps."""

import base64
import io

import numpy as np
from PIL import Image, ImageDraw

from denser.figures.palette import COLOURS, SERIES

SKETCH = 128  # pixels


def picture(values: np.ndarray, limits: tuple[float, float] | None = None) -> Image.Image:
    """Turn `values` into an image. Three channels are colours, and other channels are averaged.

    `limits` are the values for black and white. By default they are the minimum and the maximum.
    """
    values = np.asarray(values, dtype=float)
    if values.ndim == 3 and values.shape[-1] != 3:
        values = values.mean(axis=-1)
    black, white = limits or (values.min(), values.max())
    scaled = ((np.atleast_2d(values) - black) / (white - black or 1)).clip(0, 1)
    return Image.fromarray((255 * scaled).round().astype(np.uint8))


def sketch(example: np.ndarray, limits: tuple[float, float] | None = None) -> Image.Image:
    """Draw an `example`: an image as a `picture`, and a signal or a table's row as lines."""
    if example.ndim == 3:
        return picture(example, limits)
    channels = np.asarray(example, dtype=float).reshape(len(example), -1).T
    heights = 4 + (SKETCH - 8) * (channels.max() - channels) / (np.ptp(channels) or 1)
    image = Image.new("RGBA", (SKETCH, SKETCH), "#8793a322")
    for line, colour in zip(heights, SERIES, strict=False):
        points = list(zip(np.linspace(2, SKETCH - 2, len(line)), line, strict=True))
        ImageDraw.Draw(image).line(points, COLOURS[colour], width=2)
    return image


def data_uri(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
