//! How to get each compiler.

use crate::Compiler;

pub(crate) fn how_to_install(compiler: Compiler) -> &'static str {
    match compiler {
        Compiler::OpenCl => {
            "install your GPU's OpenCL driver, or one for the CPU: `apt install pocl-opencl-icd` \
             or `conda install -c conda-forge pocl`"
        }
        Compiler::Ocloc => {
            "install ocloc, which needs no GPU: `apt install intel-opencl-icd` (`intel-ocloc` on \
             newer releases), or Intel's oneAPI Base Toolkit"
        }
        Compiler::Clang => {
            "install clang: `apt install clang`, `brew install llvm` or `winget install LLVM.LLVM`"
        }
        Compiler::Nvrtc | Compiler::Nvcc => {
            "install the CUDA toolkit, which needs no GPU: `conda install -c conda-forge cuda-nvcc \
             cuda-nvrtc cuda-cudart-dev cuda-cccl`; or set CUDA_HOME to one that is installed"
        }
        Compiler::Icpx => {
            "install Intel's oneAPI DPC++ compiler: `conda install -c conda-forge dpcpp_linux-64`; \
             or run oneAPI's `setvars` script"
        }
        Compiler::Acpp => "to use AdaptiveCpp, install it and put `acpp` on the PATH",
    }
}
