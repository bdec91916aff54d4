//! Declarations as hover and completion show them.

use crate::SymbolKind;
use crate::index::{Declared, Syntax};
use gpulint_base::Language;
use gpulint_syntax::Span;
use gpulint_syntax::ast::{Function, Qualifiers, Specifiers, Type, TypeKind, Variable};

const QUALIFIERS: &[(Qualifiers, &str)] = &[
    (Qualifiers::GLOBAL, "__global "),
    (Qualifiers::LOCAL, "__local "),
    (Qualifiers::CONSTANT, "__constant "),
    (Qualifiers::PRIVATE, "__private "),
    (Qualifiers::GENERIC, "__generic "),
    (Qualifiers::READ_ONLY, "read_only "),
    (Qualifiers::WRITE_ONLY, "write_only "),
    (Qualifiers::READ_WRITE, "read_write "),
    (Qualifiers::PIPE, "pipe "),
    (Qualifiers::CONST, "const "),
    (Qualifiers::VOLATILE, "volatile "),
    (Qualifiers::RESTRICT, "restrict "),
];

const SPECIFIERS: &[(Specifiers, &str)] = &[
    (Specifiers::STATIC, "static "),
    (Specifiers::EXTERN, "extern "),
    (Specifiers::CONSTEXPR, "constexpr "),
    (Specifiers::HOST, "__host__ "),
    (Specifiers::DEVICE, "__device__ "),
    (Specifiers::SHARED, "__shared__ "),
    (Specifiers::CONSTANT, "__constant__ "),
    (Specifiers::MANAGED, "__managed__ "),
];

/// Spells what one preprocessed text declares.
#[derive(Clone, Copy)]
pub struct Speller<'a> {
    pub text: &'a str,
    pub language: Language,
}

impl Speller<'_> {
    pub fn declaration(self, declared: &Declared) -> String {
        let name = declared.name;
        let local = Speller { text: &self.text[declared.offset as usize..], ..self };
        match (declared.syntax, declared.kind) {
            (Syntax::Function(function), _) => local.function(function),
            (Syntax::Variable(variable), _) => local.variable(variable),
            (Syntax::Alias(alias), _) => format!("typedef {}", local.typed(&alias.ty, name.into())),
            (Syntax::NamespaceAlias(path), _) => {
                format!("namespace {name} = {}", local.written(path.span))
            }
            (_, SymbolKind::Record) => {
                let written = self.text[declared.span.range()].trim_start();
                let keyword = ["union", "class"].into_iter().find(|it| written.starts_with(it));
                format!("{} {name}", keyword.unwrap_or("struct"))
            }
            (_, SymbolKind::Enum) => format!("enum {name}"),
            (_, SymbolKind::Namespace) => format!("namespace {name}"),
            (_, SymbolKind::Enumerator) => self.written(declared.span),
            (_, SymbolKind::Label) => format!("{name}:"),
            _ => name.into(),
        }
    }

    fn written(self, span: Span) -> String {
        one_line(self.text.get(span.range()).unwrap_or_default())
    }

    fn function(self, function: &Function) -> String {
        let mut parameters: Vec<_> =
            function.parameters.iter().map(|it| self.variable(it)).collect();
        parameters.extend(function.is_variadic.then(|| "...".into()));
        let name = format!("{}({})", function.name.last().name.text, parameters.join(", "));
        let template = function.template.as_ref().map(|parameters| {
            let parameters = parameters.iter().map(|parameter| {
                let name = parameter.name.as_ref().map_or(String::new(), |it| it.text.to_string());
                match &parameter.value_type {
                    Some(ty) => self.typed(ty, name),
                    None => format!("typename {name}"),
                }
            });
            format!("template <{}> ", parameters.collect::<Vec<_>>().join(", "))
        });
        template.unwrap_or_default()
            + &self.specifiers(function.specifiers)
            + &self.typed(&function.result, name)
    }

    fn variable(self, variable: &Variable) -> String {
        let name = variable.name.as_ref().map_or(String::new(), |name| name.text.to_string());
        self.specifiers(variable.specifiers) + &self.typed(&variable.ty, name)
    }

    fn specifiers(self, specifiers: Specifiers) -> String {
        let kernel = if self.language == Language::OpenCl { "__kernel " } else { "__global__ " };
        let all = SPECIFIERS.iter().copied().chain([(Specifiers::KERNEL, kernel)]);
        all.filter(|(flag, _)| specifiers.contains(*flag)).map(|(_, word)| word).collect()
    }

    /// Wraps a declarator in a type, from the inside out.
    fn typed(self, ty: &Type, declarator: String) -> String {
        let qualifiers = QUALIFIERS.iter().filter(|(flag, _)| ty.qualifiers.contains(*flag));
        let qualifiers: String = qualifiers.map(|(_, word)| *word).collect();
        let bound = || match declarator.starts_with(['*', '&']) {
            true => format!("({declarator})"),
            false => declarator.clone(),
        };
        let base = match &ty.kind {
            TypeKind::Pointer(inner) => {
                return self.typed(inner, format!("*{qualifiers}{declarator}"));
            }
            TypeKind::Reference(inner) => return self.typed(inner, format!("&{declarator}")),
            TypeKind::Array(element, length) => {
                let length = length.as_ref().map_or(String::new(), |it| self.written(it.span));
                return self.typed(element, format!("{}[{length}]", bound()));
            }
            TypeKind::Function => return format!("{} {}(...)", self.written(ty.span), bound()),
            TypeKind::Record(_) | TypeKind::Enum(_) => {
                self.written(ty.span).split('{').next().unwrap_or_default().trim().into()
            }
            _ => self.written(ty.span),
        };
        format!("{qualifiers}{base} {declarator}").trim().into()
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().filter(|word| *word != "\\").collect::<Vec<_>>().join(" ")
}

pub fn fenced(code: &str, language: Language) -> String {
    let tag = if language == Language::OpenCl { "c" } else { "cpp" };
    // A fence has to be longer than any run of backticks in the code.
    let fence = "`".repeat(code.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1);
    format!("{fence}{tag}\n{code}\n{fence}")
}

/// `#define NAME(a, b)`, without the directive and the body.
pub fn macro_head(definition: &gpulint_syntax::preprocess::Macro) -> String {
    match &definition.parameters {
        Some(names) => {
            format!("{}({})", definition.name, names.join(", ").replace("__VA_ARGS__", "..."))
        }
        None => definition.name.to_string(),
    }
}
