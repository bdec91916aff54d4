"""Builds the extension. gpulint reads this file, and does not run it."""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="totals",
    ext_modules=[CUDAExtension("totals", ["totals.cu"], extra_compile_args={"nvcc": ["-O3"]})],
    cmdclass={"build_ext": BuildExtension},
)
