//! What words mean before any lookup.

use super::Dialect;
use crate::ast::{Qualifiers, Specifiers};

pub(super) fn specifier(word: &str, dialect: Dialect) -> Option<Specifiers> {
    let is_cpp = dialect == Dialect::Cpp;
    Some(match word {
        "static" => Specifiers::STATIC,
        "extern" => Specifiers::EXTERN,
        "inline" | "__inline" | "__inline__" | "__forceinline" | "__forceinline__" => {
            Specifiers::INLINE
        }
        "__kernel" | "kernel" if !is_cpp => Specifiers::KERNEL,
        "register" | "__extension__" | "_Noreturn" | "__noinline__" | "__grid_constant__"
        | "__cdecl" | "__stdcall" | "__block" => Specifiers::empty(),
        _ if !is_cpp => return None,
        "constexpr" | "consteval" => Specifiers::CONSTEXPR,
        "virtual" => Specifiers::VIRTUAL,
        "thread_local" | "_Thread_local" | "__thread" => Specifiers::THREAD_LOCAL,
        "__global__" => Specifiers::KERNEL,
        "__device__" => Specifiers::DEVICE,
        "__host__" => Specifiers::HOST,
        "__shared__" => Specifiers::SHARED,
        "__constant__" => Specifiers::CONSTANT,
        "__managed__" => Specifiers::MANAGED,
        "mutable" => Specifiers::MUTABLE,
        "friend" => Specifiers::FRIEND,
        "SYCL_EXTERNAL" => Specifiers::SYCL_EXTERNAL,
        "explicit" | "constinit" => Specifiers::empty(),
        _ => return None,
    })
}

pub(super) fn qualifier(word: &str, dialect: Dialect) -> Option<Qualifiers> {
    Some(match word {
        "const" | "__const" | "__const__" => Qualifiers::CONST,
        "volatile" | "__volatile" | "__volatile__" => Qualifiers::VOLATILE,
        "restrict" | "__restrict" | "__restrict__" => Qualifiers::RESTRICT,
        _ if dialect == Dialect::Cpp => return None,
        "pipe" => Qualifiers::PIPE,
        _ => match word.strip_prefix("__").unwrap_or(word) {
            "global" => Qualifiers::GLOBAL,
            "local" => Qualifiers::LOCAL,
            "constant" => Qualifiers::CONSTANT,
            "private" => Qualifiers::PRIVATE,
            "generic" => Qualifiers::GENERIC,
            "read_only" => Qualifiers::READ_ONLY,
            "write_only" => Qualifiers::WRITE_ONLY,
            "read_write" => Qualifiers::READ_WRITE,
            _ => return None,
        },
    })
}

pub(super) fn is_kernel(word: &str, dialect: Dialect) -> bool {
    specifier(word, dialect) == Some(Specifiers::KERNEL)
}

/// The methods that launch a SYCL kernel.
pub(super) fn launches(word: &str) -> bool {
    matches!(word, "parallel_for" | "single_task" | "parallel_for_work_group")
}

pub(super) fn is_size(word: &str) -> bool {
    matches!(word, "signed" | "unsigned" | "short" | "long")
}

pub(super) fn is_keyword_type(word: &str) -> bool {
    is_size(word) || matches!(word, "void" | "bool" | "char" | "int" | "float" | "double")
}

pub(super) fn is_record(word: &str, dialect: Dialect) -> bool {
    matches!(word, "struct" | "union") || word == "class" && dialect == Dialect::Cpp
}

/// Words that take arguments in parentheses and say something of a declaration.
pub(super) fn is_attribute(word: &str) -> bool {
    matches!(
        word,
        "__attribute__"
            | "__attribute"
            | "__declspec"
            | "alignas"
            | "_Alignas"
            | "__align__"
            | "__builtin_align__"
            | "__launch_bounds__"
            | "__cluster_dims__"
            | "__block_size__"
            | "__maxnreg__"
    )
}

fn is_c_keyword(word: &str) -> bool {
    matches!(
        word,
        "if" | "else"
            | "for"
            | "while"
            | "do"
            | "switch"
            | "case"
            | "default"
            | "break"
            | "continue"
            | "return"
            | "goto"
            | "sizeof"
            | "struct"
            | "union"
            | "enum"
            | "typedef"
            | "asm"
            | "__asm"
            | "__asm__"
    )
}

fn is_cpp_keyword(word: &str) -> bool {
    matches!(
        word,
        "auto"
            | "class"
            | "template"
            | "typename"
            | "namespace"
            | "using"
            | "operator"
            | "this"
            | "new"
            | "delete"
            | "try"
            | "catch"
            | "throw"
            | "decltype"
            | "public"
            | "private"
            | "protected"
            | "concept"
            | "requires"
            | "and"
            | "or"
            | "not"
            | "xor"
            | "bitand"
            | "bitor"
            | "compl"
            | "not_eq"
    )
}

/// The keywords that are neither specifiers, qualifiers nor types.
pub(super) fn is_structural(word: &str, dialect: Dialect) -> bool {
    is_c_keyword(word) || dialect == Dialect::Cpp && is_cpp_keyword(word)
}

/// Whether C++ reserves a word that C leaves free.
pub(super) fn is_free_in_c(word: &str) -> bool {
    is_cpp_keyword(word) || matches!(word, "explicit" | "virtual" | "friend" | "mutable")
}

/// Whether a word can name a variable, a function or a type of the user's.
pub(super) fn is_name(word: &str, dialect: Dialect) -> bool {
    !is_keyword_type(word)
        && !is_structural(word, dialect)
        && !is_attribute(word)
        && qualifier(word, dialect).is_none()
        && specifier(word, dialect).is_none()
}

pub(super) fn looks_like_macro(word: &str) -> bool {
    let is_capitals = !word.bytes().any(|byte| byte.is_ascii_lowercase());
    word.len() > 2 && is_capitals || word.starts_with("__") && word.ends_with("__")
}

fn is_scalar(word: &str) -> bool {
    let signed = word.strip_prefix('u').unwrap_or(word);
    matches!(signed, "char" | "short" | "int" | "long" | "longlong")
        || matches!(word, "half" | "float" | "double")
}

pub(super) fn is_vector_type(word: &str) -> bool {
    let element = word.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(&word[element.len()..], "2" | "3" | "4" | "8" | "16") && is_scalar(element)
}

/// The types of the languages and their system headers that programs cast to.
pub(super) fn is_standard_type(word: &str) -> bool {
    if let Some(stem) = word.strip_suffix("_t") {
        let stem = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        let stem = stem.strip_prefix('u').unwrap_or(stem);
        return matches!(
            stem,
            "int" | "int_fast" | "int_least" | "intptr" | "intmax" | "size" | "ssize" | "ptrdiff"
        );
    }
    let word = word.strip_prefix("cl_").or(word.strip_prefix("__")).unwrap_or(word);
    is_scalar(word) || is_vector_type(word) || matches!(word, "nv_bfloat16" | "bfloat16")
}
