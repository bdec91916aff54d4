//! Tells a file's language from its name and content.

use super::outline::Outline;
use crate::paths::FileKind;
use gpulint_base::Language;

/// Common Lisp shares the extension `.cl`. No C starts with a parenthesis or a semicolon.
pub(crate) fn is_lisp(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(['(', ';']) || ["#|", "#+", "#-", "#!"].iter().any(|s| text.starts_with(s))
}

pub(crate) fn recognise(kind: FileKind, text: &str, outline: &Outline) -> Option<Language> {
    match kind {
        FileKind::OpenCl => (!is_lisp(text)).then_some(Language::OpenCl),
        FileKind::Cuda | FileKind::CudaHeader => Some(Language::Cuda),
        FileKind::Cpp | FileKind::Header if outline.sycl => Some(Language::Sycl),
        FileKind::Cpp | FileKind::Header if outline.cuda => Some(Language::Cuda),
        FileKind::C | FileKind::Cpp | FileKind::Header if outline.opencl_host => {
            Some(Language::OpenClHost)
        }
        FileKind::C | FileKind::Header if outline.opencl => Some(Language::OpenCl),
        _ => None,
    }
}
