"""The limit of any training step: the rate at which this machine multiplies large matrices."""

import time
from functools import cache

import torch


@cache
def flops_a_second(precision: str) -> float:
    """The best of libtorch's two libraries, over a few sizes and tries."""
    best = 0.0
    for size in (1024, 2048):
        x = torch.randn(size, size, dtype=torch.bfloat16 if precision == "bf16" else torch.float32)
        packed = torch.ops.mkldnn._reorder_linear_weight(x, size)
        for library in ("default", "oneDNN") * 8:
            began = time.perf_counter()
            x @ x if library == "default" else torch.ops.mkldnn._linear_pointwise(x, packed, None, "none", [], "")
            best = max(best, 2 * size**3 / (time.perf_counter() - began))
    return best
