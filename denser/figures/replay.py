"""An episode of a control task as an animation."""

import base64
import io
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from denser.evaluation.episodes import Episode, film
from denser.figures.palette import COLOURS
from denser.runs import Run
from denser.store.individual import Individual

MOST_FRAMES = 100
SIZE = 300, 250  # the largest width and height, in pixels
CAPTION = 32  # the height of the strip that counts the steps, in pixels
# A frame lasts this long, in milliseconds. Browsers slow down shorter frames, and an episode that
# would need longer ones is played faster than in real time.
SHORTEST_FRAME, LONGEST_FRAME, LAST_FRAME = 20, 100, 1500


@dataclass(frozen=True)
class Replay:
    """An animation, which plays in a notebook.

    Attributes:
        episode: The `Episode` that it shows.
        gif: The animation as the content of a GIF file.
    """

    episode: Episode
    gif: bytes = field(repr=False)

    @property
    def data_uri(self) -> str:
        """The animation as the source of an HTML image."""
        return f"data:image/gif;base64,{base64.b64encode(self.gif).decode()}"

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        return {"image/gif": base64.b64encode(self.gif).decode()}


def replay(run: Run, individual: int | Individual | None = None, number: int = 0) -> Replay:
    """Show how a network plays one episode of its control task.

    Args:
        run: A run on a control task.
        individual: The network, or its id. By default it is the best.
        number: Which of the search's episodes to show, from 0 to 19.
    """
    episode = run.episode(individual, number)
    pictures, rate = film(run.description.evaluator.name, episode, number, MOST_FRAMES, shrunk)
    steps, returns = len(episode.rewards), np.cumsum(episode.rewards)
    if not pictures:
        pictures = {steps: Image.new("RGB", (SIZE[0], 60), "white")}
        ImageDraw.Draw(pictures[steps]).text((8, 20), "This task has no picture.", "black", font())
    frames = [
        with_caption(picture, f"step {step}, return {returns[step - 1]:.0f}", step == steps)
        for step, picture in pictures.items()
    ]
    duration = np.clip(1000 * steps / rate / len(frames), SHORTEST_FRAME, LONGEST_FRAME)
    durations = [int(duration)] * (len(frames) - 1) + [LAST_FRAME]
    file = io.BytesIO()
    frames[0].save(
        file,
        "gif",
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        loop=0,
        optimize=False,
    )
    return Replay(episode, file.getvalue())


def shrunk(pixels: np.ndarray) -> Image.Image:
    """The picture that a task has drawn, at no more than `SIZE`."""
    picture = Image.fromarray(np.asarray(pixels, np.uint8))
    picture.thumbnail(SIZE, Image.Resampling.BOX, reducing_gap=1)
    return picture


@cache
def font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(20)


def with_caption(picture: Image.Image, text: str, is_last: bool) -> Image.Image:
    """Put the `text` below a `picture`, and reduce its colours to those of a GIF."""
    frame = Image.new("RGB", (picture.width, picture.height + CAPTION), COLOURS["plain"])
    frame.paste(picture)
    words = f"End: {text}" if is_last else text
    ImageDraw.Draw(frame).text((6, picture.height + 3), words, COLOURS["ink"], font())
    return frame.quantize(64, Image.Quantize.FASTOCTREE)
