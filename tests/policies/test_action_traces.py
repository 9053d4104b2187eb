import platform

import numpy as np
import pytest

from tests.support.action_traces import compute_traces, read_traces
from tests.support.policy_cases import POLICIES

# Their actions depend on the rounding of the LAPACK kernel for the CPU: through ties among features from an
# SVD, or through a feedback loop of fits.
CPU_DEPENDENT_CASES = {"meta published", "auto", "auto mixed"}
HAS_AVX2 = "X86_V3" in np.show_config("dicts")["SIMD Extensions"].get("found", ())

pytestmark = pytest.mark.skipif(
    not (platform.system() == "Linux" and HAS_AVX2),
    reason="the traces were recorded with AVX2 on Linux, and other builds round ties differently",
)


@pytest.mark.parametrize("name", sorted(POLICIES.keys() - CPU_DEPENDENT_CASES))
def test_policy_takes_recorded_actions(name):
    assert compute_traces(name) == read_traces()[name]
