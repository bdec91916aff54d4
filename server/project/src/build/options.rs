//! Pairs a compiler's options with their values, under one name for each option.

use crate::traced::Traced;
use gpulint_base::{BuildWord, Location};

#[derive(Clone, Debug)]
pub(crate) struct Flag {
    /// The short spelling where the option takes a value, and otherwise the word itself.
    pub name: String,
    pub value: Option<Traced>,
    /// The one or two words that it was read from.
    pub words: Vec<Traced>,
}

/// Options with a value, which follows `=` or is the next word. The first spelling names each.
const VALUED: &[&[&str]] = &[
    &["-I", "--include-path", "-iquote", "--include-directory"],
    &["-isystem", "--system-include", "-idirafter"],
    &["-D", "--define-macro"],
    &["-U", "--undefine-macro"],
    &["-include", "--pre-include", "--include"],
    &["-o", "--output-file"],
    &["-x", "--x"],
    &["-std", "--std"],
    &["-arch", "--gpu-architecture"],
    &["-code", "--gpu-code"],
    &["-gencode", "--generate-code"],
    &["-rdc", "--relocatable-device-code"],
    &["-Xcompiler", "--compiler-options"],
    &["-Xptxas", "--ptxas-options"],
    &["-Xlinker", "--linker-options"],
    &["-ccbin", "--compiler-bindir"],
    &["-optf", "--options-file"],
    &["-maxrregcount", "--maxrregcount"],
    &["-default-stream", "--default-stream"],
    &["-ftz", "--ftz"],
    &["-fmad", "--fmad"],
    &["-prec-div", "--prec-div"],
    &["-prec-sqrt", "--prec-sqrt"],
    &["-L", "--library-path"],
    &["-l", "--library"],
    &["-MF", "-MT", "-MQ"],
    &["-Xclang", "-Xpreprocessor"],
    &["-Xcudafe"],
    &["-Xnvlink", "-Xfatbin", "-mllvm"],
    &["-diag-suppress", "--diag-suppress"],
    &["-diag-error", "--diag-error"],
    &["-diag-warn", "--diag-warn"],
    &["-fsycl-targets"],
    &["--offload-arch", "--amdgpu-target"],
    &["--cuda-gpu-arch"],
    &["--acpp-targets", "--hipsycl-targets", "--opensycl-targets"],
    &["--cuda-path"],
    &["--rocm-path"],
    &["-cl-std"],
    &["-device"],
    &["-Xs"],
];

/// Options whose value may follow with nothing between.
const JOINED: [&str; 7] = ["-isystem", "-I", "-D", "-U", "-L", "-l", "-Xs"];

/// What follows nvcc's `-Werror`. Other compilers' has no value.
const NVCC_WARNINGS: [&str; 7] = [
    "all-warnings",
    "cross-execution-space-call",
    "default-stream-launch",
    "deprecated-declarations",
    "ext-lambda-captures-this",
    "missing-launch-bounds",
    "reorder",
];

/// The options among `words`, and the other words, which name inputs.
pub(crate) fn parse(words: impl IntoIterator<Item = Traced>) -> (Vec<Flag>, Vec<Traced>) {
    let (mut flags, mut inputs) = (Vec::new(), Vec::new());
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            inputs.push(word);
            continue;
        }
        let (spelling, attached) =
            word.split_once('=').map_or((&*word, None), |(a, b)| (a, Some(b)));
        let valued = VALUED.iter().find(|spellings| spellings.contains(&spelling));
        let joined = JOINED.iter().find_map(|name| Some((*name, word.strip_prefix(name)?)));
        let lists_warnings = |next: &Traced| next.split(',').all(|it| NVCC_WARNINGS.contains(&it));
        let (name, attached, takes_next) = match (valued, joined) {
            _ if matches!(&*word, "-Werror" | "--Werror") => {
                ("-Werror", None, words.peek().is_some_and(lists_warnings))
            }
            // The part after `=` selects a target, and the value is still to come.
            _ if spelling.starts_with("-Xsycl-target-") => (&*word, None, true),
            (Some(spellings), _) => (spellings[0], attached, attached.is_none()),
            (None, Some((name, value))) if spelling != "-lineinfo" && spelling != "-lib" => {
                (name, Some(value), false)
            }
            _ => (&*word, None, false),
        };
        let next = takes_next.then(|| words.next()).flatten();
        let value = attached.map(|value| word.part(value)).or_else(|| next.clone());
        let name = name.to_owned();
        flags.push(Flag { name, value, words: std::iter::once(word).chain(next).collect() });
    }
    (flags, inputs)
}

impl Flag {
    pub fn new(name: &str, value: Traced) -> Self {
        Self { name: name.to_owned(), words: vec![value.clone()], value: Some(value) }
    }

    pub fn is_certain(&self) -> bool {
        self.words.iter().all(Traced::is_certain)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.name, self.value.as_deref()) == (&other.name, other.value.as_deref())
    }

    pub fn into_doubt(self) -> Self {
        let words = self.words.into_iter().map(Traced::into_doubt).collect();
        Self { value: self.value.map(Traced::into_doubt), words, ..self }
    }

    pub fn location(&self) -> Option<Location> {
        self.words.last()?.location()
    }

    /// The option with its value, as one word.
    pub fn spelling(&self, fallback: &Location) -> BuildWord {
        let mut whole = Traced::join(self.words.iter().cloned(), " ").to_word(fallback);
        if let [first, _] = &self.words[..]
            && let Some(first) = first.location().filter(|first| first.file == whole.location.file)
            && let Some(between) =
                first.file.text().get(first.range.end..whole.location.range.start)
            && between.trim().is_empty()
        {
            whole.location.range.start = first.range.start;
        }
        whole
    }

    /// How the option is passed on, if it is one that changes what compiles and can name neither
    /// a file nor a program.
    pub fn allowed(&self) -> Option<String> {
        let is_simple =
            |value: &&Traced| value.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
        let name = self.name.trim_start_matches('-');
        match (name, self.value.as_ref().filter(is_simple)) {
            ("extended-lambda" | "expt-extended-lambda", _) => Some("--extended-lambda".into()),
            ("expt-relaxed-constexpr" | "use_fast_math" | "restrict", _) => {
                Some(format!("--{name}"))
            }
            (
                "maxrregcount" | "default-stream" | "ftz" | "fmad" | "prec-div" | "prec-sqrt",
                Some(value),
            ) if self.is_certain() => Some(format!("--{name}={}", value.as_str())),
            (
                "fsycl-unnamed-lambda"
                | "fsycl-allow-func-ptr"
                | "ffast-math"
                | "fopenmp"
                | "fiopenmp"
                | "qopenmp"
                | "fpermissive"
                | "fms-extensions"
                | "qmkl"
                | "qmkl=sequential"
                | "qmkl=parallel"
                | "mwavefrontsize64"
                | "munsafe-fp-atomics"
                | "mavx"
                | "mavx2"
                | "mfma"
                | "mf16c"
                | "cl-single-precision-constant"
                | "cl-fast-relaxed-math"
                | "cl-mad-enable"
                | "cl-finite-math-only"
                | "cl-unsafe-math-optimizations"
                | "cl-denorms-are-zero"
                | "cl-no-signed-zeros"
                | "cl-uniform-work-group-size",
                _,
            ) => Some(format!("-{name}")),
            // Some warnings are errors unless they are turned off.
            _ if name.starts_with("Wno-") && self.is_certain() => Some(format!("-{name}")),
            _ => None,
        }
    }
}
