"""Makes small picture files."""

import numpy as np

from strongroom_core.library.readers.png import _encode


def make_png(width=200, height=150, colour=(200, 30, 30)):
    return _encode(np.full((height, width, 3), colour, np.uint8))
