//! The parameters of the call that is being written.

use crate::builtins::Builtin;
use crate::completion::Context;
use crate::cursor::{
    Cursor, before_arguments, before_group, is_name, is_name_part, qualifier, receiver,
};
use crate::hints::{owner_name, records};
use crate::spelling::macro_head;
use gpulint_analysis::Analysis;
use gpulint_base::SourceFile;
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug)]
pub struct SignatureHelp {
    pub signatures: Vec<Signature>,
    pub active_signature: usize,
    pub active_parameter: usize,
}

#[derive(Debug)]
pub struct Signature {
    pub label: String,
    /// Ranges of bytes in `label`.
    pub parameters: Vec<Range<usize>>,
    /// Markdown.
    pub documentation: String,
}

impl Signature {
    /// The parameters are those in the brackets after `name`.
    fn new(label: String, name: &str, documentation: &str) -> Self {
        let is_word = |at: usize| !label[..at].ends_with(is_name_part);
        let opens = |at: &usize| is_word(*at) && label[at + name.len()..].starts_with(['(', '<']);
        let start = label.match_indices(name).map(|(at, _)| at).find(opens).unwrap_or(0);
        let open = label[start..].find('(').or(label.find("<<<").map(|at| at + 2));
        let parameters = open.map_or(Vec::new(), |open| parameters(&label, start + open + 1));
        Self { label, parameters, documentation: documentation.into() }
    }
}

fn parameters(label: &str, mut start: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut depth = 0;
    for (at, byte) in label.bytes().enumerate().skip(start) {
        match byte {
            b'(' | b'<' | b'[' | b'{' => depth += 1,
            b')' | b'>' | b']' | b'}' if depth > 0 => depth -= 1,
            b',' if depth == 0 => ranges.push(std::mem::replace(&mut start, at + 2)..at),
            b')' | b'>' => {
                ranges.extend((start < at).then_some(start..at));
                break;
            }
            _ => {}
        }
    }
    ranges
}

pub fn signature_help(
    analyses: &[Arc<Analysis>],
    file: &Arc<SourceFile>,
    offset: usize,
) -> Option<SignatureHelp> {
    let cursor = Cursor::new(analyses, file, offset)?;
    let tokens = cursor.tokens_before(cursor.offset);
    let (callee, commas) = open_call(&tokens)?;
    let signatures = match callee {
        [.., "<<"] => vec![launch()],
        _ => Context::with(&cursor, |context| candidates(context, without_launch(callee))),
    };
    let takes = |it: &Signature| it.parameters.len() > commas || it.label.contains("...");
    let active_signature = signatures.iter().position(takes).unwrap_or(0);
    let active = signatures.get(active_signature)?;
    let last = if active.label.contains("...") {
        active.parameters.len().saturating_sub(1)
    } else {
        commas
    };
    Some(SignatureHelp { active_parameter: commas.min(last), active_signature, signatures })
}

/// The tokens before the innermost `(` or `<<<` that is open, and the commas after it.
fn open_call<'t, 'a>(mut tokens: &'t [&'a str]) -> Option<(&'t [&'a str], usize)> {
    let mut commas = 0;
    loop {
        tokens = match tokens {
            [.., ";" | "{" | "}"] | [] => return None,
            [.., ")" | "]"] => before_group(tokens)?,
            [.., ">>", ">"] => without_launch(tokens).split_last()?.1,
            [callee @ .., "<"] if callee.last() == Some(&"<<") => return Some((callee, commas)),
            [callee @ .., "("]
                if callee.last().is_some_and(|it| is_name(it) || it.starts_with('>')) =>
            {
                return Some((callee, commas));
            }
            [rest @ .., last] => {
                commas = match *last {
                    "," => commas + 1,
                    "(" | "[" => 0,
                    _ => commas,
                };
                rest
            }
        };
    }
}

fn without_launch<'t, 'a>(tokens: &'t [&'a str]) -> &'t [&'a str] {
    let opening = tokens.windows(2).rposition(|pair| pair == ["<<", "<"]);
    opening.filter(|_| tokens.ends_with(&[">>", ">"])).map_or(tokens, |at| &tokens[..at])
}

fn launch() -> Signature {
    let label = "<<<dim3 blocks, dim3 threads, size_t shared_bytes = 0, cudaStream_t stream = 0>>>";
    let documentation = "The grid in blocks, one block in threads, and its dynamic shared memory.";
    Signature::new(label.into(), "", documentation)
}

fn candidates(context: &Context, callee: &[&str]) -> Vec<Signature> {
    let [before @ .., name] = before_arguments(callee) else { return Vec::new() };
    let (index, library) = (&context.index, context.library);
    let of_builtin = |builtin: Option<&Builtin>| {
        let each = |it: &Builtin| -> Vec<_> {
            let callable = it.signatures.iter().filter(|label| label.contains('('));
            callable.map(|label| Signature::new(label.clone(), name, &it.summary)).collect()
        };
        builtin.map(each).unwrap_or_default()
    };
    let own: Vec<_> = if receiver(before).is_some() {
        let ty = context.typer().object(before).unwrap_or_default();
        if let Some(owner) = owner_name(&ty) {
            return of_builtin(library.member(owner, name));
        }
        let records = records(&context.pass.model, &ty);
        index.named(name).filter(|(_, it)| index.is_member_of(it, &records)).collect()
    } else {
        let mut macros = context.pass.source.definitions.iter().rev();
        if let Some(definition) = macros.find(|it| it.name == *name && it.parameters.is_some()) {
            return vec![Signature::new(macro_head(definition), name, "")];
        }
        // In `cl::Buffer name(`, the parameters are those of the class's constructors.
        if let [rest @ .., class] = before_arguments(before)
            && let Some(scope) = qualifier(rest).pop()
            && let constructors = of_builtin(library.find(class, Some(index.behind_alias(scope))))
            && !constructors.is_empty()
        {
            return constructors;
        }
        let qualifier = qualifier(before).pop().map(|it| index.behind_alias(it));
        match index.look_up(name, qualifier, context.offset) {
            Some(id) => index.group(id).collect(),
            None => return of_builtin(library.find(name, qualifier)),
        }
    };
    let functions = own.into_iter().filter(|(_, it)| it.kind.is_callable());
    let mut labels: Vec<_> = functions.map(|(_, it)| context.speller().declaration(it)).collect();
    labels.dedup();
    labels.into_iter().map(|label| Signature::new(label, name, "")).collect()
}
