"""Runs with no error, and gives a wrong picture."""

import cupy as cp

THREADS = 256
SOURCE = r"""
extern "C" __global__ void brighten(float *pixels, float gain) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    pixels[i] *= gain;
}
"""

brighten = cp.RawKernel(SOURCE, "brighten")
pixels = cp.ones((300, 300), dtype=cp.float32)
blocks = (pixels.size + THREADS - 1) // THREADS
brighten((blocks,), (THREADS,), (pixels, 1.5))
