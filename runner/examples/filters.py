"""A suite of Python callables, on NumPy: tailmark suite filters.py --set standard"""

import numpy as np
from numpy.typing import NDArray

import tailmark

SEED = 7
SIDES = {"small": 64, "medium": 256, "large": 1024}
Array = NDArray[np.float64]

suite = tailmark.Suite("filters", version=1, sets={"standard": "not slow and not size=large", "exhaustive": ""})


def noise(*shape: int) -> Array:
    return np.random.default_rng(SEED).random(shape)


def blur(images: Array) -> Array:
    """The mean of each 3 x 3 neighbourhood, over the last two axes."""
    rows = images[..., :-2, :] + images[..., 1:-1, :] + images[..., 2:, :]
    sums: Array = rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
    return sums / 9


@suite.case(params={"size": list(SIDES)}, metadata={"seed": SEED})
def box_blur(size: str) -> tailmark.Work:
    image = noise(SIDES[size], SIDES[size])
    expected = np.lib.stride_tricks.sliding_window_view(image, (3, 3)).mean(axis=(2, 3))
    return tailmark.Work(lambda: blur(image), lambda out: np.allclose(out, expected), metadata={"shape": image.shape})


@suite.case(frames=15, budget="30fps", metadata={"seed": SEED})
def blur_clip() -> tailmark.Work:
    clip = noise(15, 96, 128)
    return tailmark.Work(lambda: blur(clip), lambda out: np.allclose(out[-1], blur(clip[-1])))


@suite.case(metadata={"seed": SEED})
def sort_in_place() -> tailmark.Work:
    """Sorting changes its input, so the setup restores that before every call."""
    original = noise(20_000)
    values = original.copy()
    return tailmark.Work(values.sort, lambda _: np.array_equal(values, sorted(original)),
                         setup=lambda: np.copyto(values, original))


@suite.case(tags=["slow"], rounds=5, warmup=1)
def matrix_product() -> tailmark.Work:
    matrix = noise(800, 800)
    return tailmark.Work(lambda: matrix @ matrix, lambda out: np.isclose(out[3, 5], matrix[3] @ matrix[:, 5]))
