//! Tells an OpenCL file that is a template, which the host or the build fills in.

use crate::source::lexer::{Kind, Lexer};

/// The first placeholder, in the style of Mako, Jinja, Python's `%`, CMake or the shell.
pub(crate) fn placeholder(text: &str) -> Option<&str> {
    if !text.contains(['$', '@']) && !["%(", "{%", "<%"].iter().any(|sign| text.contains(sign)) {
        return None;
    }
    let mut code = Lexer::new(text).filter(|token| matches!(token.kind, Kind::Word | Kind::Mark));
    code.find_map(|token| {
        let rest = &text[token.start..];
        let after_name = |opening: &str| {
            let inside = rest.strip_prefix(opening)?;
            let after = inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            (after.len() < inside.len()).then_some(after)
        };
        let after = match token.text {
            "@" => after_name("@")?.strip_prefix('@'),
            "%" => after_name("%(")?.strip_prefix(')')?.strip_prefix(['s', 'd', 'f']),
            "{" => rest.strip_prefix("{%"),
            "<" => rest.strip_prefix("<%"),
            _ => after_name("${").and_then(|it| it.strip_prefix('}')).or_else(|| after_name("$")),
        };
        Some(&rest[..rest.len() - after?.len()])
    })
}

#[cfg(test)]
mod tests {
    use super::placeholder;

    #[test]
    fn a_stray_character_is_no_placeholder() {
        for spelling in ["${type}", "$type", "@TYPE@", "%(type)s"] {
            assert_eq!(placeholder(&format!("void f({spelling} x);")), Some(spelling));
        }
        assert_eq!(placeholder("int a = b %(c); @ $; // ${no}"), None);
    }
}
