//! Each case of `cases.yml` against the result that ansible-core 2.19 gives.

use super::fixture::{Fixture, node};
use crate::template::{Data, value};

#[test]
fn results_are_those_of_ansible() {
    let (table, folder) = (node(include_str!("cases.yml")), tempfile::tempdir().unwrap());
    for file in table.get("files").unwrap().as_map().unwrap() {
        std::fs::write(folder.path().join(file.name()), file.value.as_str().unwrap()).unwrap();
    }
    let fixture = Fixture::new(table.get("variables").unwrap());
    let scope = Fixture { is_lenient: true, folder: folder.path().to_owned(), ..fixture }.shared();
    let mut wrong = Vec::new();
    for case in table.get("cases").unwrap().as_list().unwrap() {
        let (template, expected) = (case.get("template").unwrap(), case.get("gives"));
        let expected = expected.map(|expected| value::repr(&expected.to_value()).unwrap());
        let actual = Data::new(template).render(&scope).map(|result| value::repr(&result.into()).unwrap());
        if actual.as_ref().ok() != expected.as_ref() {
            let (actual, expected) = (actual.unwrap_or_else(|problem| problem.to_string()), expected.as_deref());
            wrong.push(format!("{}\n  is   {actual}\n  not  {}", template.to_value(), expected.unwrap_or("an error")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
