//! `run_once` with a `when` that only the first host is asked.

use super::placed::Placed;
use crate::condition::words;
use crate::playbook::Setting;
use crate::problem::Problem;

const PER_HOST: [&str; 6] = [
    "inventory_hostname",
    "inventory_hostname_short",
    "group_names",
    "ansible_hostname",
    "ansible_host",
    "ansible_fqdn",
];

/// `hosts` is the play's pattern, if the play is known.
pub fn with_host_condition(placed: &Placed, hosts: Option<&str>) -> Option<Problem> {
    // A role that names a group is most likely played on that group.
    let is_any_group = hosts.is_none() && placed.task.place.role.is_some();
    let hosts = hosts.unwrap_or_default();
    let holds = |test: &str| holds_on_the_first(test, hosts, is_any_group);
    let is_one_host = crate::inventory::is_localhost(hosts) || (hosts.ends_with("[0]") && !hosts.contains([',', ':']));
    let at = placed.flag(Setting::RunOnce).filter(|_| !is_one_host)?;
    let name = placed.conditions().find_map(|condition| {
        let is_known_true = condition.tree.value(&|leaf| holds(&leaf.text).then_some(true));
        let leaves = condition.tree.leaves().into_iter().filter(|_| is_known_true != Some(true));
        let unsure = leaves.filter(|(leaf, negated)| *negated || !holds(&leaf.text));
        let mut names = unsure.filter_map(|(leaf, _)| leaf.expression()).flat_map(|expression| expression.variables());
        names.find(|name| PER_HOST.contains(&name.as_str()))
    })?;
    let message =
        format!("`run_once` tests `{name}` on the first host only; if that is false there, the task runs nowhere");
    let hint = "drop `run_once`, or choose the host with `delegate_to` and drop the `when`";
    Some(Problem::new(message).code("run-once-when").at(&at).hint(hint))
}

/// Whether a test picks the first host of a play whose pattern is `hosts`, or the group that this host is in.
fn holds_on_the_first(test: &str, hosts: &str, is_any_group: bool) -> bool {
    const PLAY_HOSTS: [&str; 4] = ["ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_batch", "play_hosts"];
    let words: Vec<&str> = words(test).iter().map(|word| word.quoted().unwrap_or(word.text)).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let first_group = hosts.split([':', ',']).next().unwrap_or_default().trim();
    // The pattern may be a template, such as `{{ group | default('web') }}`.
    let names_the_group = !first_group.is_empty()
        && (has(&[first_group]) || words.iter().any(|word| first_group.contains(&format!("'{word}'"))));
    let picks_the_first = has(&["=="]) && has(&["0", "first"]) && !hosts.contains(['!', '&']);
    (has(&PLAY_HOSTS) || names_the_group || (is_any_group && has(&["groups", "group_names"])))
        && (picks_the_first || has(&["in"]))
        && !has(&["not", "!="])
}
