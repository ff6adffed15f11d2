"""Matrices of one shape, so that properties compile once. Empty rows and columns give them other shapes."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

cells = st.one_of(st.just(0), st.integers(0, 30))
matrices = arrays(np.int64, (4, 5), elements=cells, fill=st.nothing()).filter(lambda m: (m.sum(1) > 1).sum() > 1)
rows = arrays(np.int64, 5, elements=cells, fill=st.nothing()).filter(lambda row: row.sum() > 0)
