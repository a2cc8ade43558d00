//! What templates ask of their scope, and what they leave alone.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use strictplay_modules::RenderOptions;

use super::fixture::{Fixture, node};
use crate::template::{Data, SharedScope, Value, loop_items, render_file, scope_value, to_text};

fn render(template: &str, scope: &SharedScope) -> Value {
    Data::new(&node(&format!("|-\n  {template}"))).render(scope).unwrap().unwrap()
}

#[test]
fn plain_data_is_shared_and_never_rendered() {
    let (mut fixture, hosts) =
        (Fixture::new(&node("raw: !unsafe '{{ nope }}'")), Value::from(vec![Value::from("{{ nope }}")]));
    fixture.variables.insert("hosts".to_owned(), Data::plain(hosts.clone()));
    let scope = fixture.shared();
    let result = render("{{ hosts | default([]) }}", &scope);
    assert!(std::ptr::eq::<Vec<Value>>(result.downcast_object_ref().unwrap(), hosts.downcast_object_ref().unwrap()));
    assert_eq!(render("{{ hosts[0] }}{{ raw }}", &scope).as_str(), Some("{{ nope }}{{ nope }}"));
}

#[test]
fn another_hosts_variables_are_rendered_in_its_scope() {
    let other = Fixture::new(&node("{name: other, greeting: 'hi {{ name }}', bad: '{{ 1 / 0 }}'}")).shared();
    let mut fixture = Fixture::new(&node("name: own"));
    fixture.variables.insert("other".to_owned(), Data::plain(scope_value(&other)));
    let scope = fixture.shared();
    assert_eq!(render("{{ other.greeting }}", &scope).as_str(), Some("hi other"));
    let problem = Data::new(&node("'{{ other.bad | default(1) }}'")).render(&scope).unwrap_err();
    assert_eq!(problem.message, "division by zero");
}

#[test]
fn a_vault_value_is_decrypted_only_when_read() {
    let ciphertext = crate::vault::encrypt(b"secret", b"pw", None).unwrap();
    let scope = Fixture::new(&node(&format!("{{good: !vault {ciphertext:?}, map: {{bad: !vault x, a: 1}}}}"))).shared();
    assert_eq!(render("{{ good }} {{ map.a }} {{ good is vault_encrypted }}", &scope).as_str(), Some("secret 1 True"));
}

#[test]
fn what_could_differ_is_drawn() {
    let scope = Fixture::default().shared();
    let template = "{{ [now(), 999999999 | random, range(30) | shuffle, lookup('password', '/dev/null')] }}";
    assert_eq!(render(template, &scope), render(template, &scope));
    assert_ne!(render(template, &scope), render(template, &Fixture::default().shared()));
}

#[test]
fn a_password_is_made_once_and_kept_private() {
    let (folder, fixture) = (tempfile::tempdir().unwrap(), Arc::new(Fixture::default()));
    let path = folder.path().join("new/password");
    let template = format!("{{{{ lookup('password', '{} length=12') }}}}", path.display());
    let password = render(&template, &(Arc::clone(&fixture) as SharedScope)).to_string();
    assert_eq!((password.len(), render(&template, &Fixture::default().shared()).to_string()), (12, password.clone()));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(*fixture.secrets.lock().unwrap(), [password]);
}

#[test]
fn commands_and_clusters_are_reached_through_modules() {
    let fixture = Arc::new(Fixture::default());
    let template = "{{ q('lines', 'ls') + q('kubernetes.core.k8s', kind='Pod', resource_name='a') }}";
    assert_eq!(to_text(&render(template, &(Arc::clone(&fixture) as SharedScope))), "['a', 'b', 'object']");
    let calls = serde_json::to_string(&*fixture.calls.lock().unwrap()).unwrap();
    assert_eq!(calls, r#"[["shell",{"cmd":"ls"}],["kubernetes.core.k8s_info",{"name":"a","kind":"Pod"}]]"#);
}

#[test]
fn loops_take_their_terms_as_written() {
    let scope = Fixture::new(&node("{list: [1, [2]], map: {a: 1}}")).shared();
    for (lookup, terms, items) in [
        ("items", "'{{ list }}'", "[1, 2]"),
        ("items", "['{{ list }}', 3]", "[1, [2], 3]"),
        ("items", "text", "['text']"),
        ("dict", "'{{ map }}'", "[{'key': 'a', 'value': 1}]"),
        ("sequence", "count=2", "['1', '2']"),
        ("first_found", "[{files: ['{{ nope }}', /dev/null]}]", "['/dev/null']"),
    ] {
        assert_eq!(to_text(&loop_items(lookup, &Data::new(&node(terms)), &scope).unwrap().into()), items, "{terms}");
    }
    assert!(loop_items("items", &Data::new(&node("['{{ nope }}']")), &scope).unwrap_err().undefined.is_some());
}

#[test]
fn json_queries_take_bare_literals() {
    let scope = Fixture::new(&node("pods: [{name: a, phase: Running, n: 1}, {name: b, phase: Failed, n: 2}]")).shared();
    let found =
        render("{{ pods | community.general.json_query('[?phase == `Running` || n > `5`].[name, n]') }}", &scope);
    assert_eq!(to_text(&found), "[['a', 1]]");
}

#[test]
fn json_queries_keep_order_and_render_only_what_they_read() {
    let variables = "nodes: {z: {n: 2, tags: [x, y], bad: '{{ nope }}'}, a: {n: 0, tags: []}, m: {n: 2, up: true}}";
    let scope = Fixture::new(&node(variables)).shared();
    let query = |query: &str| Data::new(&node(&format!("|-\n  {{{{ nodes | json_query({query:?}) }}}}")));
    for (text, expected) in [
        ("[keys(@), *.n]", "[['z', 'a', 'm'], [2, 0, 2]]"),
        ("a.{z: n, a: absent}", "{'z': 0, 'a': None}"),
        ("[sum(*.n), avg(z.[n]), abs(`-2`), ceil(`1.2`)]", "[4, 2.0, 2, 2]"),
        ("[values(@)[?n].n, values(@)[?up == `1`], values(@)[?n > `1` && !up].tags[]]", "[[2, 0, 2], [], ['x', 'y']]"),
        (
            "[max_by(values(@), &n).tags[-1], sort(keys(@))[::-1], map(&up, values(@))]",
            "['y', ['z', 'm', 'a'], [None, None, True]]",
        ),
        (
            "[to_string(merge(m, a)), to_number('12'), type(z.tags), a.tags || 'none']",
            r#"['{"n":0,"up":true,"tags":[]}', 12, 'array', 'none']"#,
        ),
    ] {
        assert_eq!(to_text(&query(text).render(&scope).unwrap().unwrap()), expected, "{text}");
    }
    for (text, cause) in [("z.bad", "`nope`"), ("length(a.n)", "length(): expected"), (&"(".repeat(20_000), "limit")] {
        let message = query(text).render(&scope).unwrap_err().message.clone();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn filters_of_other_collections_work_by_their_full_names() {
    let template = "{{ [['a', ['1.10', '1.9'] | community.general.version_sort]] | community.general.dict }}";
    assert_eq!(to_text(&render(template, &Fixture::default().shared())), "{'a': ['1.9', '1.10']}");
}

#[test]
fn first_found_looks_in_the_folder_of_the_tasks_module() {
    let role = tempfile::tempdir().unwrap();
    for (module, folder) in [("include_tasks", "tasks"), ("include_vars", "vars"), ("template", "templates")] {
        let path = role.path().join(folder).join("Debian.yml");
        std::fs::create_dir(role.path().join(folder)).and_then(|()| std::fs::write(&path, "")).unwrap();
        let scope = Fixture { module: Some(module), folder: role.path().to_owned(), ..Fixture::default() }.shared();
        assert_eq!(render("{{ lookup('first_found', ['Debian.yml']) }}", &scope).as_str(), path.to_str());
    }
}

#[test]
fn files_end_and_break_their_lines_as_in_ansible() {
    let (file, scope) = (tempfile::NamedTempFile::new().unwrap(), Fixture::new(&node("ports: [80]")).shared());
    let windows =
        RenderOptions { trim_blocks: Some(false), newline_sequence: Some(r"\r\n".into()), ..Default::default() };
    let looped = "  {% for port in ports %}\n{{ port }}{{ '\\t' }}\n  {% endfor %}\n\n";
    for (source, options, expected) in [
        ("{{ ports }}\n", &RenderOptions::default(), "[80]"),
        ("{% if false %}x{% endif %}\n", &RenderOptions::default(), ""),
        ("{% set a = [] %}{% do a.append(1) %}a={{ a }}", &RenderOptions::default(), "a=[1]"),
        (looped, &RenderOptions::default(), "  80\t\n  \n\n"),
        (&format!("\u{feff}{}", looped.replace('\n', "\r\n")), &RenderOptions::default(), "  80\t\n  \n\n"),
        (looped, &windows, "  \r\n80\t\r\n  \r\n\r\n"),
    ] {
        std::fs::write(file.path(), source).unwrap();
        assert_eq!(render_file(file.path(), options, &scope).unwrap(), expected, "{source:?}");
    }
}
