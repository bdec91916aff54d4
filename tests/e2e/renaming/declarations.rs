//! The names that a project declares itself.

use std::collections::BTreeSet;
use tree_sitter::{Language, Node, Parser};

#[derive(Default)]
pub struct Declarations {
    pub names: BTreeSet<String>,
    /// Those of the names that a class has as members.
    pub members: BTreeSet<String>,
    /// Those that may stand before `::`.
    pub scopes: BTreeSet<String>,
}

impl Declarations {
    pub fn read(&mut self, text: &str, is_opencl: bool) {
        let grammar =
            if is_opencl { tree_sitter_opencl::LANGUAGE } else { tree_sitter_cuda::LANGUAGE };
        let mut parser = Parser::new();
        parser.set_language(&Language::new(grammar)).unwrap();
        self.visit(parser.parse(text, None).unwrap().root_node(), text);
    }

    fn visit(&mut self, node: Node, text: &str) {
        if node.kind() == "raw_string_content" {
            return self.read(&text[node.byte_range()], true);
        }
        for (index, child) in (0..).zip(node.children(&mut node.walk())) {
            if is_declared(child, node.field_name_for_child(index), node) {
                let name = &text[child.byte_range()];
                self.names.insert(name.into());
                match child.kind() {
                    "field_identifier" => self.members.insert(name.into()),
                    "namespace_identifier" | "type_identifier"
                        if node.child_by_field_name("body").is_some() =>
                    {
                        self.scopes.insert(name.into())
                    }
                    _ => false,
                };
            }
            self.visit(child, text);
        }
    }
}

fn is_declared(node: Node, field: Option<&str>, parent: Node) -> bool {
    if !node.kind().ends_with("identifier") || node.child_count() > 0 {
        return false;
    }
    match parent.kind() {
        "preproc_params" | "reference_declarator" | "type_parameter_declaration" => true,
        "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
            parent.child_by_field_name("body").is_some()
        }
        "namespace_definition"
        | "preproc_def"
        | "preproc_function_def"
        | "alias_declaration"
        | "enumerator" => field == Some("name"),
        _ => matches!(field, Some("declarator" | "label")),
    }
}
