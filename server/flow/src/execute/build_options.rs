//! The macros that the host gives an OpenCL program, where it writes a number after `-DNAME=`.

use super::Executor;
use super::launches::Arguments;
use crate::symbols::{Path, Root};
use gpulint_library::Traits;
use gpulint_model::{BinaryOp, Call, Expr, ExprKind};
use gpulint_symbolic::TermId;
use smol_str::SmolStr;

/// Each macro with its value, or with `None` once it has been given two.
pub type Macros = Vec<(SmolStr, Option<TermId>)>;

/// `NAME`, where the text ends in `-DNAME=`, `-D NAME=` or `#define NAME `.
fn awaited_macro(text: &str) -> Option<&str> {
    let (head, markers): (_, &[&str]) = match text.strip_suffix('=') {
        Some(head) => (head, &["-D", "-D "]),
        None => (text.strip_suffix(' ')?.trim_end(), &["#define "]),
    };
    let name = markers.iter().filter_map(|it| Some(head.rsplit_once(it)?.1)).find(|name| {
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    })?;
    Some(name)
}

/// Whether the text after a number leaves it as it is.
fn ends_value(text: &str) -> bool {
    let rest = text.strip_prefix(['u', 'U']).unwrap_or(text);
    rest.is_empty() || rest.starts_with(char::is_whitespace) || rest.starts_with("\\n")
}

fn text_of(expr: &Expr) -> Option<&str> {
    match &expr.without_casts().kind {
        ExprKind::String(text) => Some(text),
        ExprKind::Construct { arguments, .. } if arguments.len() == 1 => text_of(&arguments[0]),
        _ => None,
    }
}

/// The integer that a piece of a text prints.
fn number_in(piece: &Expr) -> Option<&Expr> {
    let converted = piece.as_call().filter(|it| it.library_name() == Some("std::to_string"));
    let number = converted.and_then(|it| it.arguments.first()).unwrap_or(piece);
    number.ty.as_int().is_some_and(|it| it.bits > 8).then_some(number)
}

impl<'a> Executor<'a> {
    /// Runs a chain of `+` or `<<` that joins options. `None` where it is anything else.
    pub(super) fn joined_options(&mut self, whole: &'a Expr) -> Option<TermId> {
        (self.is_on_host() && !whole.ty.is_arithmetic()).then_some(())?;
        let (mut pieces, mut rest) = (Vec::new(), whole);
        while let ExprKind::Binary(BinaryOp::Add | BinaryOp::Shl, left, right) = &rest.kind {
            pieces.push(&**right);
            rest = left;
        }
        pieces.push(rest);
        pieces.reverse();
        let name_before = |index: usize| awaited_macro(text_of(pieces[index.checked_sub(1)?])?);
        (0..pieces.len()).any(|it| name_before(it).is_some()).then_some(())?;
        for (index, piece) in pieces.iter().enumerate() {
            let next = pieces.get(index + 1);
            let is_whole = next.is_none_or(|it| {
                text_of(it).is_some_and(ends_value) || matches!(it.kind, ExprKind::Library(_))
            });
            let number = number_in(piece);
            let value = self.value(number.unwrap_or(piece));
            if let Some(name) = name_before(index) {
                self.define_macro(name, number.filter(|_| is_whole).map(|_| value));
            }
        }
        Some(self.unknown())
    }

    /// `values` are those of the arguments of a call such as `sprintf`.
    pub(super) fn note_printed_options(&mut self, call: &Call, values: &[TermId]) -> Option<()> {
        call.has(Traits::PRINTS).then_some(())?;
        let (index, format) =
            call.arguments.iter().enumerate().find_map(|(at, it)| Some((at, text_of(it)?)))?;
        // Either would shift the arguments against the conversions.
        (!format.contains("%%") && !format.contains('*')).then_some(())?;
        let parts: Vec<_> = format.split('%').collect();
        let given = call.arguments[index + 1..].iter().zip(&values[index + 1..]);
        for (pair, (argument, &value)) in parts.windows(2).zip(given) {
            let rest = pair[1].trim_start_matches(['l', 'z']).strip_prefix(['d', 'i', 'u']);
            let is_whole = rest.is_some_and(ends_value) && argument.ty.as_int().is_some();
            if let Some(name) = awaited_macro(pair[0]) {
                self.define_macro(name, is_whole.then_some(value));
            }
        }
        Some(())
    }

    fn define_macro(&mut self, name: &str, value: Option<TermId>) {
        let Some(host) = &mut self.host else { return };
        match host.macros.iter_mut().find(|it| it.0 == name) {
            Some(known) => known.1 = known.1.filter(|_| known.1 == value),
            None => host.macros.push((name.into(), value)),
        }
    }

    pub(super) fn list_macros(&self, listed: &mut Arguments) {
        let macros = self.host.iter().flat_map(|host| &host.macros);
        let path = |name: &SmolStr| Path::new(Root::Constant(name.clone()));
        listed.extend(macros.filter_map(|(name, value)| Some((path(name), (*value)?))));
    }
}
