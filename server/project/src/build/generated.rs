//! A header that a build script writes, as far as the script's variables are known.

use crate::source::lexer::{Kind, Lexer};
use crate::traced::UNKNOWN;
use gpulint_base::SourceFile;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GeneratedHeader {
    pub file: Arc<SourceFile>,
    /// Left out of the text, since their values are not known.
    pub unknown_macros: Vec<String>,
    /// Left out of the text, since it is not known whether they are defined.
    pub possible_macros: Vec<String>,
}

impl GeneratedHeader {
    /// `None` where an unknown part stands outside strings, comments and the values of macros.
    pub fn new(path: &Path, text: &str, possible_macros: Vec<String>) -> Option<Self> {
        let (mut known, mut unknown_macros, mut copied) = (String::new(), Vec::new(), 0);
        let is_unknown = |kind, text: &str| kind == Kind::Mark && text.contains(UNKNOWN);
        for token in Lexer::new(text).filter(|token| token.text.contains(UNKNOWN)) {
            if is_unknown(token.kind, token.text) {
                return None;
            }
            let words: Vec<_> = Lexer::within(text, token.start + 1..token.end()).collect();
            if token.kind != Kind::Directive || !words.iter().any(|it| is_unknown(it.kind, it.text))
            {
                continue;
            }
            let [keyword, name, next, ..] = &words[..] else { return None };
            (keyword.text == "define" && name.kind == Kind::Word && next.start > name.end())
                .then_some(())?;
            unknown_macros.push(name.text.to_owned());
            known.push_str(&text[copied..token.start]);
            copied = token.end();
        }
        known.push_str(&text[copied..]);
        let file = SourceFile::new(path, known.replace(UNKNOWN, "?"));
        Some(Self { file, unknown_macros, possible_macros })
    }
}
