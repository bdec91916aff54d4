//! From the syntax tree to the model.

use crate::model::Model;
use gpulint_base::Language;
use gpulint_syntax::ast::TranslationUnit;
use gpulint_syntax::preprocess::Preprocessed;

pub fn lower(_tree: &TranslationUnit, _source: &Preprocessed, language: Language) -> Model {
    Model::new(language)
}
