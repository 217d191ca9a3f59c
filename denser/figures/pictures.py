"""Arrays as small pictures: examples, filters and feature maps."""

import base64
import io

import numpy as np
from PIL import Image


def picture(values: np.ndarray) -> Image.Image:
    """Stretched to the full range. Three channels are colours; any other number is averaged."""
    values = np.asarray(values, dtype=float)
    if values.ndim == 3 and values.shape[-1] != 3:
        values = values.mean(axis=-1)
    scaled = (np.atleast_2d(values) - values.min()) / (np.ptp(values) or 1)
    return Image.fromarray((255 * scaled).round().astype(np.uint8))


def data_uri(values: np.ndarray) -> str:
    file = io.BytesIO()
    picture(values).save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
