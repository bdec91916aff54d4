//! The kernels of the OpenCL programs that host code builds.

use crate::Context;
use crate::neighbours::Neighbourhood;
use gpulint_analysis::Pass;
use gpulint_base::{ClVersion, Location, Target};
use gpulint_model::{AddressSpace, FloatType, FunctionId, Model, Type, Variable};
use smol_str::SmolStr;

pub struct Signatures {
    programs: Neighbourhood,
    pub kernels: Vec<Signature>,
}

pub struct Signature {
    pub name: String,
    pub location: Location,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: String,
    pub location: Location,
    pub type_name: String,
    pub kind: ParameterKind,
    pub is_floating: bool,
    /// The kind of number that it points at, where that is written out.
    pub real: Option<FloatType>,
    /// The record that it is or points at, where no option can change its layout.
    pub record: Option<RecordLayout>,
}

pub struct RecordLayout {
    pub fields: Vec<SmolStr>,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    /// A number or a vector of this many bytes.
    Value(u64),
    Buffer,
    LocalMemory,
    Unknown,
}

impl Signatures {
    pub fn new(programs: Neighbourhood) -> Self {
        let mut kernels = Vec::new();
        let passes =
            programs.analyses.iter().flat_map(|it| it.passes.iter().map(|pass| (&it.unit, pass)));
        for (unit, pass) in passes {
            // A macro or a typedef may stand for another type under the host's options.
            let (model, has_no_options) =
                (&pass.model, has_one_form(pass) && unit.defines.is_empty());
            for (_, kernel) in model.kernels() {
                let parameters =
                    kernel.parameters.iter().map(|&id| &model[id]).map(|variable| Parameter {
                        name: variable.name.to_string(),
                        location: pass.source.locate(variable.name_span).in_host_file(),
                        type_name: model.type_name(&variable.ty),
                        real: real_pointed_at(pass, variable),
                        record: fixed_layout(pass, variable.ty.pointee().unwrap_or(&variable.ty)),
                        is_floating: matches!(
                            variable.ty,
                            Type::Float(FloatType::Single | FloatType::Double)
                        ),
                        kind: kind_of(
                            model,
                            variable,
                            has_no_options
                                || is_written_out(
                                    model,
                                    &variable.ty,
                                    pass.source.locate(variable.type_span).text(),
                                ),
                        ),
                    });
                let location = pass.source.locate(kernel.name_span).in_host_file();
                // So may a conditional change the list.
                let list =
                    kernel.name_span.end..kernel.body.as_ref().map_or(0, |body| body.span.start);
                if pass.source.conditionals.iter().all(|it| !list.contains(&it.span.start)) {
                    kernels.push(Signature {
                        name: kernel.name.to_string(),
                        location,
                        parameters: parameters.collect(),
                    });
                }
            }
        }
        Self { programs, kernels }
    }

    pub fn is_complete(&self) -> bool {
        self.programs.is_complete && !self.kernels.is_empty()
    }

    /// Before OpenCL C 2.0, every work-group has to be whole.
    pub fn needs_uniform_groups(&self) -> bool {
        let mut units = self.programs.analyses.iter().map(|analysis| &analysis.unit);
        self.is_complete()
            && units.all(|unit| {
                unit.opencl_version.map_or(unit.builds_without_cl_std, |it| it < ClVersion::V2_0)
            })
    }

    /// The kernel of this name, where there is just one, and how it is built is known or cannot matter.
    pub fn only_definition(&self, name: &str) -> Option<(&Pass, FunctionId)> {
        let passes = self.programs.analyses.iter().flat_map(|analysis| &analysis.passes);
        let mut found = passes.flat_map(|pass| {
            pass.model.kernels().filter(|(_, it)| it.name == name).map(move |(id, _)| (pass, id))
        });
        found.next().filter(|(pass, _)| {
            (self.is_complete() || has_one_form(pass))
                && !pass.audience.is_speculative
                && found.next().is_none()
        })
    }

    /// The host's targets, without those that a program which may hold the kernel is not built for.
    pub fn targets_of<'a>(&self, context: &Context<'a>, kernel: Option<&str>) -> Vec<&'a Target> {
        let holds = |pass: &Pass| {
            kernel.is_none_or(|name| pass.model.kernels().any(|(_, it)| it.name == name))
        };
        let programs = self.programs.analyses.iter().filter(|it| it.passes.iter().any(holds));
        let lists: Vec<_> =
            programs.map(|it| &it.unit.targets).filter(|it| **it != context.unit.targets).collect();
        let targets = context.devices().flatten();
        targets.filter(|target| lists.iter().all(|names| names.contains(&target.name))).collect()
    }

    pub fn named(&self, name: &str) -> Vec<&Signature> {
        self.kernels.iter().filter(|kernel| kernel.name == name).collect()
    }

    /// Whether a kernel of this name may exist that is not in the list: under a condition, in text
    /// that did not parse, or pasted together by a macro.
    pub fn may_hide(&self, name: &str) -> bool {
        self.programs.analyses.iter().any(|analysis| {
            let headers = analysis
                .passes
                .iter()
                .flat_map(|pass| &pass.source.includes)
                .filter_map(|it| it.file.as_ref());
            let mut files =
                std::iter::once(&analysis.unit.file).chain(&analysis.unit.preludes).chain(headers);
            files.any(|file| {
                gpulint_syntax::preprocess::tokens(file.text())
                    .any(|token| token == name || token == "##")
            })
        })
    }
}

/// Only a record of built-in types, each written out, is the same under the host's options.
fn fixed_layout(pass: &Pass, ty: &Type) -> Option<RecordLayout> {
    let (model, Type::Record(id)) = (&pass.model, ty) else { return None };
    let fields = &model[*id].fields;
    let text = &pass.source.text;
    let start = text[..fields.first()?.span.start as usize].rfind('{')? as u32;
    let end = start + text[start as usize..].find('}')? as u32;
    let mut uses = model.type_uses.iter().filter(|it| (start..end).contains(&it.span.start));
    let is_fixed = fields.iter().all(|field| field.ty.scalar().is_arithmetic())
        && uses.all(|it| is_written_out(model, &it.ty, pass.source.locate(it.span).text()))
        && pass.source.conditionals.iter().all(|it| !(start..=end).contains(&it.span.start));
    let fields = fields.iter().map(|field| field.name.clone()).collect();
    Some(RecordLayout { fields, bytes: model.size_of(ty).filter(|_| is_fixed)? })
}

fn has_one_form(pass: &Pass) -> bool {
    pass.source.conditionals.is_empty() && pass.source.includes.is_empty()
}

fn real_pointed_at(pass: &Pass, variable: &Variable) -> Option<FloatType> {
    let element = variable.ty.pointee()?;
    let written = pass.source.locate(variable.type_span);
    let name = pass.model.type_name(element);
    let mut words = gpulint_syntax::preprocess::tokens(written.text());
    match element.scalar() {
        &Type::Float(real) if words.any(|word| word == name) => Some(real),
        _ => None,
    }
}

fn is_written_out(model: &Model, ty: &Type, written: &str) -> bool {
    written == model.type_name(ty) || written.starts_with("unsigned")
}

fn kind_of(model: &Model, variable: &Variable, is_fixed: bool) -> ParameterKind {
    match &variable.ty {
        Type::Pointer(_, AddressSpace::Local) => ParameterKind::LocalMemory,
        Type::Pointer(_, AddressSpace::Global | AddressSpace::Constant) => ParameterKind::Buffer,
        ty if ty.scalar().is_arithmetic() && is_fixed => {
            model.size_of(ty).map_or(ParameterKind::Unknown, ParameterKind::Value)
        }
        _ => ParameterKind::Unknown,
    }
}
