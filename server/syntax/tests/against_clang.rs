//! Compares the preprocessor's tokens with those of `clang -E`, on real files.
//!
//! Both get the same macros, and clang gets an empty file for each system header. A sample of each
//! project is compared; `GPULINT_WHOLE_CORPUS=1` compares every file.

use gpulint_base::{Define, Language, ReadError, SourceFile, Sources, Unit};
use gpulint_syntax::preprocess::{HeaderCache, Input, Predefined, Preprocessed, tokens};
use gpulint_test_support::toolchains;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

const FILES_PER_SAMPLE: usize = 6;
const OPENCL: &str = "__OPENCL_VERSION__=300 cl_khr_fp64 cl_khr_fp16 cl_intel_subgroups \
    cl_intel_required_subgroup_size";
const CUDA: &str = "__CUDACC__ __NVCC__ __CUDA_ARCH__=890 CUDART_VERSION=12090 __GNUC__=12";
const SYCL: &str = "SYCL_LANGUAGE_VERSION=202012 __SYCL_DEVICE_ONLY__ GGML_SYCL_WARP_SIZE=16 \
    __INTEL_LLVM_COMPILER=20250302 __linux__";
const HASHCAT: &str = "KERNEL_STATIC INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) VECT_SIZE=4 \
    VENDOR_ID=32 DEVICE_TYPE=4 DGST_ELEM=4 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1";
const GGML_FOLDERS: &[&str] = &["llama-cpp/llama.cpp/ggml/include", "llama-cpp/llama.cpp/ggml/src"];

#[test]
fn opencl() {
    compare("llama-cpp/llama.cpp/ggml/src/ggml-opencl", "cl", OPENCL, &[]);
    compare("pyfai", "cl", OPENCL, &["pyfai/pyFAI/resources/openCL"]);
}

#[test]
fn opencl_heavy_with_macros() {
    compare("hashcat", "cl", HASHCAT, &[]);
}

#[test]
fn cuda() {
    compare("llama-cpp/llama.cpp/ggml/src/ggml-cuda", "cu", CUDA, GGML_FOLDERS);
    compare("candle", "cu", CUDA, &["candle/src"]);
    compare("gsplat", "cu", CUDA, &["gsplat/gsplat/cuda/include"]);
}

#[test]
fn sycl() {
    compare("llama-cpp/llama.cpp/ggml/src/ggml-sycl", "cpp", SYCL, GGML_FOLDERS);
}

fn compare(project: &str, extension: &str, defines: &str, folders: &[&str]) {
    let Some(corpus) = toolchains::require("corpus") else { return };
    let Some(clang) = toolchains::require("clang") else { return };
    let files = files_under(&corpus.prefix().join(project), extension);
    assert!(!files.is_empty(), "no files in {project}");
    let is_whole = std::env::var_os("GPULINT_WHOLE_CORPUS").is_some();
    let step = if is_whole { 1 } else { files.len().div_ceil(FILES_PER_SAMPLE) };
    // One cache for them all, so that reused headers are compared too.
    let cache = HeaderCache::default();
    let mut differences = Vec::new();
    for path in files.iter().step_by(step) {
        let language = if extension == "cl" { Language::OpenCl } else { Language::Cuda };
        let mut unit = Unit::new(Disk.read(path).unwrap(), language);
        unit.defines = defines.split_whitespace().map(Define::parse).collect();
        unit.include_folders = folders.iter().map(|folder| corpus.prefix().join(folder)).collect();
        let ours = preprocess(&unit, &cache);
        let theirs = run_clang(&clang.program("clang-19"), &unit, &ours);
        differences.extend(difference(&ours.text, &theirs).map(|it| format!("{path:?}: {it}")));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn preprocess(unit: &Unit, cache: &HeaderCache) -> Preprocessed {
    let mut predefined = Predefined::standard();
    match unit.language {
        Language::OpenCl => predefined.define("__STDC_VERSION__", "201710L"),
        _ => predefined.define("__cplusplus", "202002L"),
    }
    unit.defines.iter().for_each(|define| predefined.define(&define.name, &define.value));
    Input::new(unit, &Disk, cache).preprocess(Arc::new(predefined)).unwrap().source
}

fn run_clang(clang: &Path, unit: &Unit, ours: &Preprocessed) -> String {
    let system = tempfile::tempdir().unwrap();
    for include in ours.includes.iter().filter(|it| it.file.is_none() && !it.name.contains("..")) {
        let path = system.path().join(include.name.trim_start_matches('/'));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    let language = match unit.language {
        Language::OpenCl => ["-xc", "-std=gnu17"],
        _ => ["-xc++", "-std=gnu++20"],
    };
    let folders = unit.include_folders.iter().map(PathBuf::as_path).chain([system.path()]);
    let output = Command::new(clang)
        .args(["-E", "-P", "-undef", "-nostdinc", "-w", "-ferror-limit=0"])
        .args(language)
        .args(unit.defines.iter().map(|define| format!("-D{}={}", define.name, define.value)))
        .args(folders.map(|folder| format!("-I{}", folder.display())))
        .arg(unit.file.path())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let code = text.lines().filter(|line| !line.trim_start().starts_with("#pragma"));
    code.collect::<Vec<_>>().join("\n")
}

fn difference(ours: &str, theirs: &str) -> Option<String> {
    let [ours, theirs] = [ours, theirs].map(|text| tokens(text).collect::<Vec<_>>());
    // We keep `__LINE__` as a name, and give `__FILE__` without `./` and `../`.
    let is_same = |ours: &str, theirs: &str| {
        ours == theirs
            || ours == "__LINE__" && theirs.parse::<u32>().is_ok()
            || ours.starts_with("\"/") && ours.rsplit('/').next() == theirs.rsplit('/').next()
    };
    let at = ours.iter().zip(&theirs).take_while(|(a, b)| is_same(a, b)).count();
    let [ours_near, theirs_near] = [&ours, &theirs]
        .map(|words| words[at.saturating_sub(6)..words.len().min(at + 6)].join(" "));
    (at < ours.len().max(theirs.len())).then(|| format!("`{ours_near}`, clang `{theirs_near}`"))
}

fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|it| it == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}

struct Disk;

impl Sources for Disk {
    fn read(&self, path: &Path) -> Result<Arc<SourceFile>, ReadError> {
        let path = path.canonicalize().map_err(|_| ReadError::NotFound)?;
        let bytes = fs::read(&path).map_err(|_| ReadError::NotFound)?;
        Ok(SourceFile::new(path, String::from_utf8_lossy(&bytes)))
    }
}
