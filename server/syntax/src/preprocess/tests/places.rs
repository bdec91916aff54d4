use super::{Project, preprocess};
use crate::Span;
use crate::preprocess::Preprocessed;

const TEXT: &str = "#define real double\n#define ADD(a, b) ((real)a +  b)\n#define V(n) float##n\n\
                    int  first /* note */ = ADD(y, V(4)(z)) * real(2);\n";

fn span(source: &Preprocessed, needle: &str) -> Span {
    let start = source.text.find(needle).expect(needle);
    Span::new(start, start + needle.len())
}

#[test]
fn arguments_point_at_themselves_and_bodies_at_the_use() {
    let source = preprocess(TEXT);
    assert_eq!(source.text, "int first = ((double)y + float4(z)) * double(2);\n");
    let located = |needle| source.locate(span(&source, needle)).text().to_owned();
    assert_eq!(located("first ="), "first /* note */ =");
    assert_eq!(located("y"), "y");
    assert_eq!(located("float4(z)"), "V(4)(z)");
    assert_eq!(located("double"), "ADD(y, V(4)(z))");
    assert_eq!(located("y + float4"), "ADD(y, V(4)(z))");
    assert_eq!(located("double(2)"), "real(2)");
}

#[test]
fn only_tokens_that_are_written_side_by_side_have_a_spelling() {
    let source = preprocess(TEXT);
    let spelled = |needle| source.spelling(span(&source, needle)).map(|it| it.text().to_owned());
    assert_eq!(spelled("int first =").unwrap(), "int  first /* note */ =");
    assert_eq!(source.spelling(span(&source, "double")).unwrap().start().line, 1);
    assert_eq!(spelled("float4"), None);
    assert_eq!(spelled("y +"), None);
    let source = preprocess("#define E\na E b");
    assert_eq!(source.spelling(span(&source, "a b")), None);
}

#[test]
fn expansions_run_from_the_outermost() {
    let source = preprocess(TEXT);
    let expansions = source.expansions(span(&source, "double"));
    let found: Vec<_> =
        expansions.iter().map(|it| (&*it.name, it.location.as_ref().unwrap().text())).collect();
    assert_eq!(found, [("ADD", "real"), ("real", "double")]);
    assert_eq!(source.expansions(span(&source, "y")), []);
}

#[test]
fn a_predefined_macro_has_no_place() {
    let mut project = Project::new("T x;", &[]);
    project.predefined.define("T", "double");
    let source = project.fresh();
    let span = span(&source, "double");
    assert_eq!((source.locate(span).text(), source.spelling(span)), ("T", None));
    assert_eq!(source.expansions(span)[0].location, None);
}

#[test]
fn definitions_and_uses_are_listed() {
    let source = preprocess(TEXT);
    let add = &source.definitions[1];
    assert_eq!(add.location().unwrap().text(), "ADD");
    assert_eq!(add.parameters.as_deref().unwrap(), ["a", "b"]);
    assert_eq!(add.body(), "((real)a +  b)");
    let uses = source.macro_uses();
    let found: Vec<_> =
        uses.iter().map(|it| (it.name.text(), &source.text[it.span.range()])).collect();
    assert_eq!(found, [("ADD", "((double)y + float4(z))"), ("V", "float4"), ("real", "double")]);
}

#[test]
fn offsets_in_a_file_map_to_the_output() {
    let project = Project::new(TEXT, &[]);
    let (source, file) = (project.fresh(), &project.unit.file);
    let at = |needle| TEXT.rfind(needle).unwrap();
    assert_eq!(source.output_offset(file, at("irst")), Some(span(&source, "irst").start));
    assert_eq!(source.output_offset(file, at("z")), Some(span(&source, "z").start));
    assert_eq!(source.output_offset(file, at("note")), None);
    assert_eq!(source.output_offset_near(file, at("note")), Some(span(&source, "first").end));
}
