import os

from hypothesis import settings

os.environ.update(MPLBACKEND="agg", OPENBLAS_NUM_THREADS="1")  # test workers already fill the cores
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
