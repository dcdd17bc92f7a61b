"""A Triton kernel with a bug that a GPU does not notice."""
import torch
import triton
import triton.language as tl


@triton.jit
def scale_rows(out: tl.tensor, x: tl.tensor, weights: tl.tensor, columns: tl.tensor,
               BLOCK: tl.constexpr) -> None:
    column = tl.arange(0, BLOCK)
    inside = column < columns
    at = tl.program_id(0) * columns + column
    row = tl.load(x + at, mask=inside)
    weight = tl.load(weights + column)
    tl.store(out + at, row * weight, mask=inside)


x = torch.ones(8, 100, device="cuda")
scale_rows[(8,)](torch.empty_like(x), x, torch.ones(100, device="cuda"), 100, BLOCK=128)
