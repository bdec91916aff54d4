//! Parses each file that is named, once and with no preprocessing: the benchmarks' yardstick.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let mut parser = tree_sitter::Parser::new();
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let is_opencl = path.extension().is_some_and(|extension| extension == "cl");
        let grammar =
            if is_opencl { tree_sitter_opencl::LANGUAGE } else { tree_sitter_cuda::LANGUAGE };
        parser.set_language(&grammar.into())?;
        parser.parse(std::fs::read(&path)?, None).ok_or("the parser gave no tree")?;
    }
    Ok(())
}
