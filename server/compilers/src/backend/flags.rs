//! Which of a build's flags each compiler is given. None of these can name a program or a file.

use crate::Compiler;
use gpulint_base::{Language, Unit};

pub(super) fn allowed(unit: &Unit, compiler: Compiler) -> Vec<String> {
    let pattern = || match compiler {
        Compiler::Clang if unit.language == Language::Hip => regex!(
            r"(?x)^(?:-f(?:permissive|ms-extensions|fast-math)|-m(?:wavefrontsize64|unsafe-fp-atomics)
                |-Wno-[a-z0-9+=-]+|-U[A-Za-z0-9_]+)$"
        ),
        Compiler::OpenCl | Compiler::Ocloc | Compiler::Clang => regex!(
            r"(?x)^-cl-(?:single-precision-constant|denorms-are-zero|opt-disable|mad-enable
                |no-signed-zeros|unsafe-math-optimizations|finite-math-only|fast-relaxed-math)$"
        ),
        Compiler::Nvrtc | Compiler::Nvcc => regex!(
            r"(?x)^(?:--?(?:use_fast_math|restrict|maxrregcount=[0-9]+
                |(?:ftz|prec-div|prec-sqrt|fmad)=(?:true|false))|-U[A-Za-z0-9_]+)$"
        ),
        Compiler::Icpx => regex!(
            r"(?x)^(?:-f(?:no-)?sycl-(?:unnamed-lambda|allow-func-ptr|id-queries-fit-in-int)
                |-f(?:i?openmp|permissive|ms-extensions|fast-math)|-q(?:openmp|mkl(?:=[a-z]+)?)
                |-Wno-[a-z0-9+=-]+|-march=[a-z0-9-]+|-m(?:avx[a-z0-9]*|sse[0-9.]*|fma|f16c)|-U[A-Za-z0-9_]+)$"
        ),
        Compiler::Acpp => {
            regex!(r"^(?:-f(?:openmp|permissive|fast-math)|-Wno-[a-z0-9+=-]+|-U[A-Za-z0-9_]+)$")
        }
    };
    unit.flags.iter().filter(|flag| pattern().is_match(flag)).cloned().collect()
}

/// The flags that NVRTC does not take, and those that make GCC, behind nvcc, accept more.
pub(super) fn for_nvcc_alone(unit: &Unit) -> Vec<String> {
    let own = regex!(r"^--(?:extended-lambda|expt-relaxed-constexpr|default-stream=[a-z-]+)$");
    let own = unit.flags.iter().filter(|flag| own.is_match(flag)).cloned();
    let is_lenient = |flag: &&String| ["-fpermissive", "-Wno-narrowing"].contains(&flag.as_str());
    let flags = unit.flags.iter().filter(is_lenient).filter(|_| !cfg!(windows));
    own.chain(flags.map(|flag| format!("-Xcompiler={flag}"))).collect()
}

/// The 17 of `c++17`, `gnu++17` or `c++1z`. What is older than C++11 counts as that.
pub(super) fn cpp_year(standard: &str) -> Option<u8> {
    match standard.rsplit('+').next()? {
        "98" | "03" | "0x" | "11" => Some(11),
        "1y" | "14" => Some(14),
        "1z" | "17" => Some(17),
        "2a" | "20" => Some(20),
        "2b" | "23" | "2c" | "26" => Some(23),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpulint_base::SourceFile;

    #[test]
    fn no_flag_that_runs_or_writes_anything_gets_through() {
        let mut unit = Unit::new(SourceFile::new("k.cu", ""), Language::Cuda);
        let flags = ["-ccbin=./cc", "-fplugin=x.so", "@options", "-o/x", "-maxrregcount=4;id"];
        unit.flags = flags.map(str::to_owned).to_vec();
        unit.flags.push("--maxrregcount=32".into());
        for compiler in Compiler::ALL {
            let is_nvidia = matches!(compiler, Compiler::Nvcc | Compiler::Nvrtc);
            let expected = if is_nvidia { vec!["--maxrregcount=32"] } else { vec![] };
            assert_eq!(allowed(&unit, compiler), expected);
        }
    }
}
