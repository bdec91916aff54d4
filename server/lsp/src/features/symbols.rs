//! The outline of a document, and the search for a name through the workspace.
#![expect(deprecated, reason = "the protocol's symbols still have a `deprecated` field to fill")]

use super::kinds::symbol_kind;
use super::search;
use crate::addresses::Addresses;
use crate::session::{View, Workspace};
use gpulint_ide::{self as ide, Symbol};
use tower_lsp::lsp_types::{DocumentSymbol, DocumentSymbolResponse, SymbolInformation};

/// The best matches come first, and the editor asks again as the query grows.
const MAX_FOUND: usize = 1000;

pub fn document_symbols(view: &View) -> Option<DocumentSymbolResponse> {
    let Workspace { addresses, client_support, .. } = &view.workspace;
    let symbols = Some(ide::document_symbols(&view.analyses, &view.checked.file));
    let symbols = symbols.filter(|symbols| !symbols.is_empty())?;
    if client_support.nests_symbols {
        return Some(DocumentSymbolResponse::Nested(nested(addresses, symbols)));
    }
    let mut list = Vec::new();
    flatten(addresses, &symbols, "", &mut list);
    Some(DocumentSymbolResponse::Flat(list))
}

pub fn workspace_symbols(workspace: &Workspace, query: &str) -> Vec<SymbolInformation> {
    let symbols = ide::workspace_symbols(&search::gpu_files(workspace), query);
    symbols
        .iter()
        .take(MAX_FOUND)
        .filter_map(|it| information(&workspace.addresses, it, &it.detail))
        .collect()
}

fn nested(addresses: &Addresses, symbols: Vec<Symbol>) -> Vec<DocumentSymbol> {
    let convert = |symbol: Symbol| DocumentSymbol {
        name: symbol.name,
        detail: Some(symbol.detail).filter(|detail| !detail.is_empty()),
        kind: symbol_kind(symbol.kind),
        range: addresses.range(&symbol.location),
        selection_range: addresses.range(&symbol.name_location),
        children: Some(nested(addresses, symbol.children)),
        tags: None,
        deprecated: None,
    };
    symbols.into_iter().map(convert).collect()
}

fn flatten(
    addresses: &Addresses,
    symbols: &[Symbol],
    container: &str,
    list: &mut Vec<SymbolInformation>,
) {
    for symbol in symbols {
        list.extend(information(addresses, symbol, container));
        flatten(addresses, &symbol.children, &symbol.name, list);
    }
}

fn information(
    addresses: &Addresses,
    symbol: &Symbol,
    container: &str,
) -> Option<SymbolInformation> {
    Some(SymbolInformation {
        name: symbol.name.clone(),
        kind: symbol_kind(symbol.kind),
        location: addresses.location(&symbol.name_location)?,
        container_name: (!container.is_empty()).then(|| container.to_owned()),
        tags: None,
        deprecated: None,
    })
}
