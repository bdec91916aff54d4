//! A file's includes, and the signs of GPU code in it.

use super::lexer::{Kind, Lexer, Token};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Include {
    pub name: String,
    pub angled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outline {
    pub includes: Vec<Include>,
    pub cuda: bool,
    pub sycl: bool,
    /// Words that SYCL shares with other libraries, such as `parallel_for`.
    pub maybe_sycl: bool,
    pub opencl: bool,
    pub opencl_host: bool,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let mut before = ["", "", ""];
        for token in Lexer::new(text) {
            match token.kind {
                Kind::Directive => outline.directive(text, token),
                _ => outline.code(before, token.text),
            }
            before = [before[1], before[2], token.text];
        }
        outline
    }

    fn directive(&mut self, text: &str, line: Token) {
        let mut words = Lexer::within(text, line.start + 1..line.end());
        let Some(keyword) = words.next().filter(|word| word.text == "include") else { return };
        let rest = text[keyword.end()..line.end()].trim_start();
        let Some((name, _)) = rest.get(1..).and_then(|rest| rest.split_once(['"', '>'])) else {
            return;
        };
        self.sycl |= name.ends_with("sycl.hpp") && !name.contains('-') || name.starts_with("dpct/");
        self.includes.push(Include { name: name.to_owned(), angled: rest.starts_with('<') });
    }

    fn code(&mut self, before: [&str; 3], word: &str) {
        match (before, word) {
            (_, "__global__" | "__device__" | "__shared__" | "__constant__") => self.cuda = true,
            ([_, "sycl", ":"], ":") | ([_, _, "namespace"], "sycl") => self.sycl = true,
            (_, "parallel_for" | "single_task" | "SYCL_EXTERNAL") => self.maybe_sycl = true,
            ([_, _, "__kernel" | "kernel"], "void") | (_, "__global") => self.opencl = true,
            (_, "clBuildProgram" | "clCreateKernel" | "clSetKernelArg") => self.opencl_host = true,
            (_, "clCreateProgramWithSource" | "clEnqueueNDRangeKernel") => self.opencl_host = true,
            (["cl", ":", ":"], "Program" | "Kernel") => self.opencl_host = true,
            _ => {}
        }
    }
}
