//! Where code that was taken out of string literals lies in the file that holds them.

use crate::SourceFile;
use std::sync::Arc;

#[derive(Clone, Debug, Hash)]
pub struct Embedding {
    host: Arc<SourceFile>,
}

impl Embedding {
    pub fn host(&self) -> &Arc<SourceFile> {
        &self.host
    }
}
