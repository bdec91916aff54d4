//! Types and functions as a message spells them.

use super::{FloatType, FunctionId, IntType, Model, TemplateArgument, Type};
use gpulint_base::Language;

/// A name without its namespaces.
pub fn unqualified(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, last)| last)
}

impl Model {
    pub fn parameter_types(&self, function: &crate::Function) -> String {
        let types = function.parameters.iter().map(|&it| self.type_name(&self[it].ty));
        types.collect::<Vec<_>>().join(", ")
    }

    /// An unknown type is `?`.
    pub fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Unknown => "?".into(),
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Int(int) => self.int_name(*int, self.language == Language::OpenCl),
            Type::Float(FloatType::Half) => "half".into(),
            Type::Float(FloatType::BFloat) => "bfloat16".into(),
            Type::Float(FloatType::Single) => "float".into(),
            Type::Float(FloatType::Double) => "double".into(),
            Type::Vector(element, lanes) => match **element {
                Type::Int(int) => format!("{}{lanes}", self.int_name(int, true)),
                _ => format!("{}{lanes}", self.type_name(element)),
            },
            Type::Pointer(inner, _) if inner.pointee().is_some() => self.type_name(inner) + "*",
            Type::Pointer(inner, _) => self.type_name(inner) + " *",
            Type::Reference(inner) => self.type_name(inner) + " &",
            Type::Array(..) => {
                let (mut element, mut lengths) = (ty, String::new());
                while let Type::Array(inner, length) = element {
                    lengths += &length.map_or("[]".into(), |length| format!("[{length}]"));
                    element = inner;
                }
                self.type_name(element) + &lengths
            }
            Type::Record(id) => self.with_arguments(&self[*id].name, &self[*id].template_arguments),
            Type::Closure(_) => "lambda".into(),
            Type::Library(library) => self.with_arguments(&library.name, &library.arguments),
            Type::Function => "function".into(),
        }
    }

    /// With its template arguments: `reduce<double, 256>`.
    pub fn function_name(&self, id: FunctionId) -> String {
        let function = &self[id];
        match function.is_uninstantiated {
            true => function.name.to_string(),
            false => self.with_arguments(&function.name, &function.template_arguments),
        }
    }

    pub fn template_argument_name(&self, argument: &TemplateArgument) -> String {
        match argument {
            TemplateArgument::Type(ty) => self.type_name(ty),
            TemplateArgument::Value(value) => value.to_string(),
            TemplateArgument::Function(function) => self[*function].name.to_string(),
            TemplateArgument::Pack(types) => {
                types.iter().map(|it| self.type_name(it)).collect::<Vec<_>>().join(", ")
            }
            TemplateArgument::Unknown => "?".into(),
        }
    }

    fn with_arguments(&self, name: &str, arguments: &[TemplateArgument]) -> String {
        if arguments.is_empty() {
            return name.into();
        }
        let names: Vec<_> = arguments.iter().map(|it| self.template_argument_name(it)).collect();
        format!("{name}<{}>", names.join(", "))
    }

    fn int_name(&self, int: IntType, is_short_form: bool) -> String {
        if int.is_pointer_sized {
            return if int.is_signed { "ptrdiff_t" } else { "size_t" }.into();
        }
        let name = match int.bits {
            8 => "char",
            16 => "short",
            32 => "int",
            64 if is_short_form => "long",
            64 => "long long",
            _ => "__int128",
        };
        match (int.is_signed, is_short_form) {
            (true, _) => name.into(),
            (false, true) => format!("u{name}"),
            (false, false) => format!("unsigned {name}"),
        }
    }
}
