//! What goes wrong, and where it is said to be.

use super::fixture::{Fixture, node};
use crate::problem::{Problem, Result};
use crate::source::Source;
use crate::template::{Data, Expression, check_file, render_file};

const VARIABLES: &str =
    "{port: 80, word: 'no', flag: 'False', r: {rc: 1}, own: {a: '{{ own.a }}'}, whole: ['{{ whole }}']}";

fn failure(yaml: &str) -> Problem {
    Data::new(&node(yaml)).render(&Fixture::new(&node(VARIABLES)).shared()).unwrap_err()
}

fn test(text: &str, is_lenient: bool) -> Result<bool> {
    let scope = Fixture { is_lenient, ..Fixture::new(&node(VARIABLES)) }.shared();
    Expression::compile(text, &Source::new("play.yml", text.to_owned()).at(0))?.test(&scope)
}

#[test]
fn an_undefined_variable_has_its_place_and_a_hint() {
    for (yaml, place) in [("a: '{{ prot }}'", "1:8"), ("a: |\n  x\n  {{ 1 + prot | int }}", "3:10")] {
        let problem = failure(yaml);
        assert_eq!(problem.to_string(), format!("play.yml:{place}: `prot` is undefined"));
        assert_eq!(problem.undefined.as_deref(), Some("prot"));
        assert_eq!(problem.advice().as_deref(), Some("did you mean `port`?"));
    }
}

#[test]
fn problems_point_at_the_users_text() {
    for (yaml, start) in [
        ("'{{ r.rcc }}'", "1:7: `rcc` is undefined"),
        ("'{{ port | join }}'", "1:12: join: expected a list, but got a number"),
        ("'{% for x in 1, 2 %}{{ word > x }}{% endfor %}'", "1:24: cannot compare text and a number"),
        ("'a {% for x, y in [1] %}{% endfor %}'", "1:7: "),
        ("'{{ 1 + }}'", "1:9: template syntax error"),
        ("'{{ word | bool | d(1) }}{{ \"nope\" | bool | d(1) }}'", "1:38: bool: 'nope' is neither"),
    ] {
        let problem = failure(yaml).to_string();
        assert!(problem.starts_with(&format!("play.yml:{start}")), "{yaml}: {problem}");
    }
}

#[test]
fn a_problem_in_an_included_file_names_that_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("outer.j2"), "a\n{% include 'inner.j2' %}").unwrap();
    std::fs::write(folder.path().join("inner.j2"), "#jinja2: trim_blocks: False\n\n {{ nope }}").unwrap();
    let problem = render_file(&folder.path().join("outer.j2"), &Default::default(), &Fixture::default().shared());
    assert!(problem.unwrap_err().to_string().ends_with("inner.j2:3:5: `nope` is undefined"));
}

#[test]
fn strict_conditions_refuse_what_is_quietly_wrong() {
    for text in [
        "word",
        "not flag",
        "word and true",
        "true and word",
        "1 if word else 0",
        "r.rc == '1'",
        "r['rc'] in ['0']",
        "[r] | selectattr('rc', 'ne', '0')",
        "'maybe' | bool",
    ] {
        assert!(test(text, false).unwrap_err().advice().is_some(), "{text}");
        assert!(test(text, true).is_ok(), "{text}");
    }
    for text in ["word == 'no'", "not word | bool", "r.rc | string == '1'", "r.rc in [1]", "port", "not '' | bool"] {
        assert!(test(text, false).unwrap(), "{text}");
    }
}

#[test]
fn only_the_text_false_is_refused_in_a_templates_if() {
    assert!(failure("'{% if port and flag %}{% endif %}'").message.contains("'False'"));
    let allowed = Data::new(&node("'{% if word %}{{ flag or 1 }}{% endif %}'"));
    assert_eq!(allowed.render(&Fixture::new(&node(VARIABLES)).shared()).unwrap().unwrap().as_str(), Some("False"));
}

#[test]
fn runaway_templates_are_stopped() {
    let run = || {
        for (yaml, cause) in [
            ("'{{ own.a }}'", "recursive loop"),
            ("'{{ whole }}'", "recursive loop"),
            ("'{% set a = [] | list %}{{ a.append(a) }}{{ a }}'", "recursive loop"),
            ("'{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}'", "recursion limit"),
            ("'{{ range(10 ** 12) }}'", "limit"),
            ("'{{ \"a\" * 10 ** 12 }}'", "limit"),
            ("'{{ \"%999999999999d\" % 1 }}'", "limit"),
            ("'{{ 9 ** 999 }}'", "limit"),
            (
                "'{% set r = range(10 ** 6) %}{% for a in r %}{% for b in r %}{% break %}{% endfor %}{% endfor %}'",
                "limit",
            ),
            (&format!("'{{{{ 1{} }}}}'", " + 1".repeat(2000)), "limit"),
        ] {
            assert!(failure(yaml).message.contains(cause), "{yaml}: {}", failure(yaml));
        }
    };
    std::thread::Builder::new().stack_size(crate::limits::STACK_BYTES).spawn(run).unwrap().join().unwrap();
}

#[test]
fn checking_finds_unknown_names_without_rendering() {
    let data = Data::new(&node(
        "['{{ a | defualt(b.c) is nope }}', '{% set d = 1 %}{{ lookup(\"evn\", d) }}', '{{', '{{ e }}']",
    ));
    let messages: Vec<_> = data.check().iter().map(|problem| problem.message.clone()).collect();
    assert_eq!(messages[..3], ["unknown filter `defualt`", "unknown test `nope`", "unknown lookup `evn`"]);
    assert!(messages[3].starts_with("template syntax error"));
    assert_eq!(Vec::from_iter(data.variables()), ["a", "b", "e"]);
    assert_eq!(check_file(&Source::new("a.j2", "\n{% if a %}".to_owned()))[0].at.as_ref().unwrap().line(), 2);
}
