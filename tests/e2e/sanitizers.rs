//! gpulint's half of `scripts/cross-check`, which needs no device.

use crate::support::{Sandbox, repository};
use std::collections::BTreeSet;

#[test]
fn each_program_is_clean_until_its_fault_is_switched_on() {
    for language in ["cuda", "opencl"] {
        let folder = repository().join("tests/sanitizers").join(language);
        let programs = Sandbox::copy_of(&folder);
        assert!(programs.lint(&[]).problems().is_empty());
        let faulty = programs.lint(&["-DFAULT"]);
        let files: BTreeSet<_> = faulty.problems().iter().map(|it| &it.file).collect();
        assert_eq!(files.len(), folder.read_dir().unwrap().count(), "{files:?}");
    }
}
