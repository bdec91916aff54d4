//! The headers whose declarations the table stands for.

use crate::index::Index;
use std::sync::LazyLock;

const HEADERS: &str = "std{io,lib,int,def,bool,arg}.h {math,string,assert,float,limits,time}.h
    {ctype,errno,inttypes,unistd}.h sys/* {sycl,CL}/sycl.hpp cooperative_groups{.h,/*} cuda/*
    cuda{,_runtime,_runtime_api,_fp16,_bf16,_fp8,_pipeline,_profiler_api}.h mma.h
    device_{launch_parameters,functions,atomic_functions,types}.h hip/*";

/// Whether a header in angle brackets is one of C, C++, CUDA, HIP or SYCL themselves.
pub fn is_own_header(name: &str) -> bool {
    static INDEX: LazyLock<Index<&str>> =
        LazyLock::new(|| Index::new([&HEADERS].into_iter(), |it| it));
    // Only C++'s own have neither a folder nor an extension.
    !name.contains(['.', '/']) || INDEX.find(name).is_some()
}

/// Whether it is one of those that the standards of C and C++ name.
pub fn is_standard_header(name: &str) -> bool {
    const OF_C: &str = "assert complex ctype errno float inttypes limits math stdarg stdbool stddef \
        stdint stdio stdlib string time";
    const OF_CPP: &str = "algorithm array complex functional iostream limits numeric string tuple \
        type_traits utility vector";
    let in_c = name.strip_suffix(".h").or(name.strip_prefix('c'));
    OF_C.split(' ').any(|it| Some(it) == in_c) || OF_CPP.split(' ').any(|it| it == name)
}
