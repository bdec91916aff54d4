//! The outline of a file, and the search for symbols in many.

use crate::SymbolKind;
use crate::cursor::reads;
use crate::index::{Focus, Index};
use crate::spelling::{Speller, macro_head};
use gpulint_analysis::{Analysis, Pass};
use gpulint_base::{Language, Location, SourceFile};
use gpulint_syntax::Span;
use gpulint_syntax::parse::{Dialect, Parser};
use gpulint_syntax::preprocess::token_ranges;
use rustc_hash::FxHashSet;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// Its declaration in an outline, and what it lies in for a search.
    pub detail: String,
    pub location: Location,
    /// Inside `location`.
    pub name_location: Location,
    pub children: Vec<Symbol>,
}

impl Symbol {
    fn new(name: &str, kind: SymbolKind, detail: String, whole: Location, own: Location) -> Self {
        let (whole, own) = (whole.in_host_file(), own.in_host_file());
        let range = whole.range.start.min(own.range.start)..whole.range.end.max(own.range.end);
        let location =
            if whole.file == own.file { Location::new(&own.file, range) } else { own.clone() };
        Self { name: name.into(), kind, detail, location, name_location: own, children: Vec::new() }
    }

    fn holds(&self, inner: &Self) -> bool {
        let (outer, range) = (&self.location.range, &inner.location.range);
        (self.kind.is_type() || inner.kind == SymbolKind::Kernel)
            && outer != range
            && outer.start <= range.start
            && range.end <= outer.end
    }
}

/// What the file declares on any target, nested as it is written.
pub fn document_symbols(analyses: &[Arc<Analysis>], file: &Arc<SourceFile>) -> Vec<Symbol> {
    let units = analyses.iter().filter(|it| it.unit.file.path() == file.path() || reads(it, file));
    let passes = units.flat_map(|it| it.passes.iter().map(|pass| (pass, it.unit.language)));
    let mut seen = FxHashSet::default();
    let mut symbols: Vec<_> = passes
        .flat_map(|(pass, language)| symbols_of(pass, language, file))
        .filter(|it| seen.insert((it.name.clone(), it.name_location.range.start)))
        .collect();
    symbols.sort_by_key(|it| (it.location.range.start, std::cmp::Reverse(it.location.range.end)));
    let mut outline = Vec::new();
    for symbol in symbols {
        let mut siblings = &mut outline;
        while siblings.last().is_some_and(|last: &Symbol| last.holds(&symbol)) {
            let last = siblings.len() - 1;
            siblings = &mut siblings[last].children;
        }
        siblings.push(symbol);
    }
    outline
}

fn symbols_of(pass: &Pass, language: Language, file: &SourceFile) -> Vec<Symbol> {
    let source = &pass.source;
    let speller = Speller { text: &source.text, language };
    let is_here = |place: &Location| place.file.path() == file.path();
    let symbol = |name: &str, kind, name_span, span, detail: &dyn Fn() -> String| {
        let own = Some(source.locate(name_span)).filter(is_here)?;
        Some(Symbol::new(name, kind, detail(), source.locate(span), own))
    };
    let index = Index::new(&pass.tree, Focus::default());
    let named = index.declared.iter().filter(|it| it.scope.is_none() && it.name_span.end > 0);
    let declared = named.filter_map(|it| {
        symbol(it.name, it.kind, it.name_span, it.span, &|| speller.declaration(it))
    });
    let lambdas = pass.model.kernels().filter(|(_, kernel)| kernel.closure.is_some());
    let lambdas = lambdas.filter_map(|(_, it)| {
        symbol(&it.name, SymbolKind::Kernel, it.name_span, it.span, &|| "kernel".into())
    });
    let macros = source.definitions.iter().filter_map(|it| {
        let (own, body) = (it.location().filter(is_here)?, it.body_location()?);
        Some(Symbol::new(&it.name, SymbolKind::Macro, macro_head(it), body, own))
    });
    declared.chain(lambdas).chain(macros).collect()
}

/// The definitions whose names hold the query's letters in order, whatever their case. Each file
/// is parsed alone, with every branch of its conditions and with no macro expanded.
pub fn workspace_symbols(files: &[Arc<SourceFile>], query: &str) -> Vec<Symbol> {
    let query = query.to_lowercase();
    let fits = |name: &str| {
        let mut letters = name.chars().flat_map(char::to_lowercase);
        query.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };
    let parser = Parser::default();
    let mut symbols = Vec::new();
    for file in
        files.iter().filter(|it| it.text().split(|c| !crate::cursor::is_name_part(c)).any(fits))
    {
        let place = |span: Span| Location::new(file, span.range());
        let (code, macros) = without_directives(file);
        let is_opencl =
            file.path().extension().is_some_and(|it| it == "cl" || it == "clh" || it == "ocl");
        let tree = parser.parse(&code, if is_opencl { Dialect::OpenCl } else { Dialect::Cpp });
        let index = Index::new(&tree, Focus::default());
        let defined = index.declared.iter().filter(|it| {
            it.is_definition && it.scope.is_none() && it.name_span.end > 0 && fits(it.name)
        });
        symbols.extend(defined.map(|it| {
            Symbol::new(it.name, it.kind, index.owner_name(it), place(it.span), place(it.name_span))
        }));
        symbols.extend(macros.iter().filter(|name| fits(name.text())).map(|name| {
            Symbol::new(name.text(), SymbolKind::Macro, String::new(), name.clone(), name.clone())
        }));
    }
    symbols.sort_by_cached_key(|it| (!it.name.to_lowercase().contains(&query), it.name.len()));
    symbols
}

/// The text with spaces for its comments and directives, and the names that it `#define`s.
fn without_directives(file: &Arc<SourceFile>) -> (String, Vec<Location>) {
    let text = file.text();
    let mut code = String::with_capacity(text.len());
    let mut macros = Vec::new();
    let mut directive: Vec<&str> = Vec::new();
    let mut end = 0;
    for range in token_ranges(text) {
        let (gap, token) = (&text[end..range.start], &text[range.clone()]);
        if gap.matches('\n').count() > gap.matches("\\\n").count() + gap.matches("\\\r\n").count() {
            directive.clear();
        }
        if directive == ["#", "define"] {
            macros.push(Location::new(file, range.clone()));
        }
        if token == "#" || !directive.is_empty() {
            directive.push(token);
        } else {
            code.extend(std::iter::repeat_n(' ', range.start - code.len()));
            code.push_str(token);
        }
        end = range.end;
    }
    (code, macros)
}
