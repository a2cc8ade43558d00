//! No template makes the rewriter or a built-in panic.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::fixture::{Fixture, node};
use crate::source::Source;
use crate::template::Data;
use crate::yaml::Node;

const PIECES: &str = r#"{{ }} {% %} {# #} -%} for in if else endif endfor set raw endraw macro endmacro
    a list é 1 1.5 , . | ( ) [ ] { } : = ~ + % not is ' " \ 'a\' "b" default #jinja2:"#;
const GAPS: &[&str] = &["", " ", "\n", "\r\n"];
const VALUES: &str =
    r#"0 -1 3 1.5 none true '' 'é/%{' '1.2.3.4/30' [] list map nope omit (1,'a') [[1],[]] 9223372036854775807"#;
const FILTERS: &str = "batch slice center indent truncate wordwrap round int random format join flatten combine sort \
    groupby regex_replace regex_search to_nice_yaml to_json ipaddr ipsubnet nthhost ipmath human_readable \
    human_to_bytes comment product permutations strftime to_datetime splitext win_dirname urlsplit b64decode split sum subelements";

fn words(text: &'static str) -> impl Strategy<Value = &'static str> {
    select(text.split_whitespace().collect::<Vec<_>>())
}

fn expression() -> impl Strategy<Value = String> {
    words(VALUES).prop_map(str::to_owned).prop_recursive(3, 12, 3, |inner| {
        let forms = "(A)+(B) (A)*(B) (A)%(B) (A)//(B) (A)**(B) (A)<(B) (A)in(B) (A)[B] (A)[B::C] (A)if(B)else(C) -(A) \
            (A).find(B,C) (A).pop(B) (A).insert(B,C) (A)|F (A)|F(B) (A)|F(B) (A)|F(B,C)";
        (words(forms), words(FILTERS), [inner.clone(), inner.clone(), inner]).prop_map(|(form, filter, [a, b, c])| {
            form.replace('A', &a).replace('B', &b).replace('C', &c).replace('F', filter)
        })
    })
}

/// Renders it, and checks that any problem has a place in the text.
fn survives(text: &str) {
    let data = Data::new(&Node::scalar(text, &Source::new("play.yml", text.to_owned()).at(0)));
    let scope = Fixture::new(&node("{list: [2, 1], map: {a: '{{ list }}'}}")).shared();
    for problem in data.check().into_iter().chain(data.render(&scope).err()) {
        assert!(problem.at.as_ref().is_some_and(|at| at.column() > 0), "{problem}");
    }
}

fn config() -> Config {
    Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_run_of_tokens(pieces in prop::collection::vec((words(PIECES), select(GAPS)), 0..12)) {
        let text: String = pieces.into_iter().flat_map(|(piece, gap)| [piece, gap]).collect();
        for (open, close) in [("", ""), ("{{ ", " }}"), ("{% for a in ", " %}{% endfor %}")] {
            survives(&format!("{open}{text}{close}"));
        }
    }

    #[test]
    fn any_expression(text in expression()) {
        survives(&format!("{{{{ {text} }}}}"));
    }
}
