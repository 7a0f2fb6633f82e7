"""The raw scores at which an objective is sampled."""

import numpy as np
from numpy.typing import NDArray

SCORES = [-80, -30, -12, -6, -3, -1.6, -0.7, -0.2, 0, 0.3, 0.8, 1.4, 2.1, 3.5, 6, 12, 30, 80]
Curve = NDArray[np.float64]  # a gradient at each of SCORES, with NaN where it has no value
