use serde_json::{Value, json};

use super::survey::Survey;
use super::{hardware, network, system};
use crate::{Context, Error, Fields, Module, Outcome, Result, parameters, paths};

parameters! {
    /// Gathers facts about the host, with one shell script.
    pub struct Setup {
        /// The groups of facts to gather: `all`, `min`, `hardware`, `network` or `virtual`. `!` leaves one out.
        gather_subset: Vec<String> = ["all"],
        /// Shell patterns. Only the facts whose names match one are returned.
        filter: Vec<String> = [],
        /// The seconds that a slow step, such as measuring a network mount, may take.
        gather_timeout: u64 = 10,
        /// The folder whose `*.fact` files, in JSON or INI, become `ansible_local`. Executable ones are run.
        fact_path: String = "/etc/ansible/facts.d",
    }
}

/// Each group, and the finer names that Ansible has for parts of it.
const GROUPS: &[(&str, &str)] = &[
    (
        "hardware",
        "devices mounts processor processor_cores processor_count facter ohai fibre_channel_wwn iscsi nvme loadavg is_chroot chroot systemd",
    ),
    ("network", "all_ipv4_addresses all_ipv6_addresses default_ipv4 default_ipv6 interfaces"),
    ("virtual", "virtualization_role virtualization_type virtualization_tech_guest virtualization_tech_host"),
    (
        "min",
        "apparmor architecture caps cmdline date_time distribution distribution_major_version distribution_release \
             distribution_version dns effective_group_ids effective_user_id env fips kernel kernel_version local lsb machine \
             machine_id os_family pkg_mgr platform python python_version real_user_id selinux service_mgr \
             ssh_host_pub_keys ssh_pub_keys system system_capabilities user user_dir user_gecos user_gid user_id user_shell user_uid",
    ),
];

impl Module for Setup {
    const NAMES: &'static [&'static str] = &["ansible.builtin.setup", "ansible.builtin.gather_facts"];
    const UNSUPPORTED: &'static [&'static str] = &["parallel"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let groups = self.groups()?;
        let (timeout, fact_path) = (self.gather_timeout.to_string(), context.expand(&self.fact_path)?);
        let argv = ["sh", "-s", &groups.join(" "), &timeout, &fact_path];
        let exit = context.run(&argv, Some(include_bytes!("survey.sh")))?;
        let output = String::from_utf8_lossy(&exit.stdout);
        let survey = Survey::parse(&output);
        if !survey.has("end") {
            return Err(Error::failed(format!(
                "cannot gather facts: {}",
                String::from_utf8_lossy(&exit.stderr).trim()
            )));
        }
        let mut facts = Fields::new();
        for group in groups {
            facts.extend(match group {
                "hardware" => hardware::facts(&survey),
                "network" => network::facts(&survey),
                "virtual" => hardware::virtualization(&survey),
                _ => system::facts(&survey, environment(context)?),
            });
        }
        facts.sort_keys();
        let patterns: Vec<_> =
            self.filter.iter().filter(|text| !text.is_empty()).map(|text| paths::name_pattern(text)).collect();
        let is_wanted = |name: &str| {
            let bare = name.trim_start_matches("ansible_");
            patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(name) || pattern.matches(bare))
        };
        let named = facts.into_iter().map(|(name, value)| (format!("ansible_{name}"), value));
        let about = [("gather_subset".to_owned(), json!(self.gather_subset)), ("module_setup".to_owned(), true.into())];
        let facts: Fields = named.chain(about).filter(|(name, _)| is_wanted(name)).collect();
        Ok(Outcome::unchanged().with("ansible_facts", facts))
    }
}

impl Setup {
    fn groups(&self) -> Result<Vec<&'static str>> {
        let terms: Vec<&str> = self.gather_subset.iter().map(|term| term.trim()).collect();
        let is_named =
            |(group, parts): &(&str, &str), term: &str| term == *group || parts.split(' ').any(|part| part == term);
        let is_known = |term: &str| term == "all" || GROUPS.iter().any(|group| is_named(group, term));
        if let Some(unknown) = terms.iter().find(|term| !term.starts_with('!') && !is_known(term)) {
            return Err(Error::usage(format!(
                "`gather_subset` has no `{unknown}`; use all, min, hardware, network or virtual"
            )));
        }
        let is_wanted = |group: &&(&str, &str)| {
            let is_implied = group.0 == "min" || terms.is_empty() || terms.contains(&"all") && !terms.contains(&"!all");
            terms.iter().any(|term| is_named(group, term)) || is_implied && !terms.contains(&&*format!("!{}", group.0))
        };
        Ok(GROUPS.iter().filter(is_wanted).map(|(group, _)| *group).collect())
    }
}

fn environment(context: &Context<'_>) -> Result<Value> {
    let mut variables = context.host.account(&context.watch)?.environment.clone();
    variables.extend(context.environment.iter().cloned());
    Ok(json!(variables))
}
