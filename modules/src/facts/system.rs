//! The facts that are always gathered.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use serde_json::{Value, json};

use super::survey::{Survey, entries};
use crate::{Fields, paths, split_words};

/// The `ID` in os-release, then Ansible's name and family.
const DISTRIBUTIONS: &[(&str, &str, &str)] = &[
    ("almalinux", "AlmaLinux", "RedHat"),
    ("alpine", "Alpine", "Alpine"),
    ("amzn", "Amazon", "RedHat"),
    ("arch", "Archlinux", "Archlinux"),
    ("centos", "CentOS", "RedHat"),
    ("debian", "Debian", "Debian"),
    ("fedora", "Fedora", "RedHat"),
    ("flatcar", "Flatcar", "Flatcar"),
    ("gentoo", "Gentoo", "Gentoo"),
    ("linuxmint", "Linux Mint", "Debian"),
    ("ol", "OracleLinux", "RedHat"),
    ("openEuler", "openEuler", "RedHat"),
    ("opensuse-leap", "openSUSE Leap", "Suse"),
    ("opensuse-tumbleweed", "openSUSE Tumbleweed", "Suse"),
    ("raspbian", "Debian", "Debian"),
    ("rhel", "RedHat", "RedHat"),
    ("rocky", "Rocky", "RedHat"),
    ("sles", "SLES", "Suse"),
    ("suse", "SUSE", "Suse"),
    ("ubuntu", "Ubuntu", "Debian"),
];

pub fn facts(survey: &Survey<'_>, environment: Value) -> Fields {
    let mut facts = distribution(survey);
    let package_manager = package_manager(survey, facts["os_family"].as_str().unwrap_or_default());
    facts.extend(platform(survey).into_iter().chain(user(survey)));
    for (kind, key) in survey.between("/etc/ssh/ssh_host_", "_key.pub") {
        let mut words = key.split(' ');
        facts.insert(format!("ssh_host_key_{kind}_public_keytype"), words.next().into());
        facts.insert(format!("ssh_host_key_{kind}_public"), words.next().into());
    }
    let kernel_words = split_words(survey.text("/proc/cmdline")).unwrap_or_default();
    let option = |word: &String| {
        word.split_once('=').map_or((word.clone(), json!(true)), |(name, value)| (name.into(), value.into()))
    };
    facts.extend(entries(json!({
        "env": environment,
        "date_time": date_time(survey),
        "dns": dns(survey),
        "selinux": selinux(survey),
        "apparmor": {"status": if survey.has_path("/sys/kernel/security/apparmor") { "enabled" } else { "disabled" }},
        "fips": survey.text("/proc/sys/crypto/fips_enabled") == "1",
        "cmdline": Fields::from_iter(kernel_words.iter().map(option)),
        "pkg_mgr": package_manager,
        "service_mgr": service_manager(survey),
        "local": Fields::from_iter(survey.between("fact ", ".fact").map(|(name, text)| (name.into(), local_fact(text)))),
    })));
    facts
}

fn distribution(survey: &Survey<'_>) -> Fields {
    let field =
        |key| ["/etc/os-release", "/usr/lib/os-release"].iter().find_map(|file| survey.values(file, key, '=').next());
    let known = |id: &str| DISTRIBUTIONS.iter().find(|(known, ..)| *known == id);
    let id = field("ID").unwrap_or_default();
    let name = known(id).map(|(_, name, _)| *name).or(field("NAME")).unwrap_or("OtherLinux");
    let relatives = [id].into_iter().chain(field("ID_LIKE").unwrap_or_default().split(' '));
    let family = relatives.filter_map(known).next().map_or(name, |(.., family)| family);
    // os-release leaves out the point release on Debian and on CentOS 7.
    let precise = match id {
        "debian" => Some(survey.text("/etc/debian_version")),
        "centos" => survey.words("/etc/redhat-release").into_iter().find(|word| word.contains('.')),
        _ => None,
    };
    let precise = precise.filter(|text| text.starts_with(char::is_numeric));
    let precise = precise.map(|text| text.split('.').take(2).collect::<Vec<_>>().join("."));
    let version = precise.as_deref().or(field("VERSION_ID")).unwrap_or("NA");
    let bracketed = field("VERSION").and_then(|text| text.split_once('(')?.1.strip_suffix(')'));
    let stream = field("NAME").filter(|name| name.ends_with("Stream")).map(|_| "Stream");
    let mut facts = entries(json!({
        "distribution": name,
        "distribution_version": version,
        "distribution_major_version": version.split('.').next(),
        "distribution_release": stream.or(field("VERSION_CODENAME")).or(bracketed).unwrap_or("NA"),
        "os_family": family,
    }));
    let minor = version.split('.').nth(1).filter(|_| matches!(id, "debian" | "amzn"));
    facts.extend(minor.map(|minor| ("distribution_minor_version".to_owned(), minor.into())));
    facts
}

fn platform(survey: &Survey<'_>) -> Fields {
    let uname = survey.words("uname");
    let [system, node, kernel, machine] = [0, 1, 2, 3].map(|index| uname.get(index).copied().unwrap_or_default());
    let names = survey.words("names");
    let fqdn = names.iter().skip(1).find(|name| name.contains('.')).or(names.get(1)).unwrap_or(&node);
    let architecture = if machine.starts_with('i') && machine.ends_with("86") { "i386" } else { machine };
    entries(json!({
        "system": system,
        "nodename": node,
        "hostname": node.split('.').next(),
        "fqdn": fqdn,
        "domain": fqdn.split_once('.').map_or("", |(_, domain)| domain),
        "kernel": kernel,
        "kernel_version": survey.text("/proc/sys/kernel/version"),
        "machine": machine,
        "machine_id": survey.text("/etc/machine-id"),
        "architecture": architecture,
        "userspace_architecture": architecture,
        "userspace_bits": if machine.contains("64") || machine == "s390x" { "64" } else { "32" },
    }))
}

fn user(survey: &Survey<'_>) -> Fields {
    let entry: Vec<&str> = survey.text("user").split(':').collect();
    let id =
        |key, index| survey.values("/proc/self/status", key, ':').next()?.split('\t').nth(index)?.parse::<u32>().ok();
    entries(json!({
        "user_id": entry.first(),
        "user_uid": id("Uid", 0),
        "user_gid": entry.get(3).and_then(|id| id.parse::<u32>().ok()),
        "user_gecos": entry.get(4),
        "user_dir": entry.get(5),
        "user_shell": entry.get(6),
        "real_user_id": id("Uid", 0),
        "effective_user_id": id("Uid", 1),
        "real_group_id": id("Gid", 0),
        "effective_group_id": id("Gid", 1),
    }))
}

fn date_time(survey: &Survey<'_>) -> Option<Fields> {
    let mut words = survey.text("date").split(' ');
    // BusyBox's `date` may lack nanoseconds.
    let now = Timestamp::new(words.next()?.parse().ok()?, words.next()?.parse().unwrap_or(0)).ok()?;
    let offset: i32 = words.next()?.parse().ok()?;
    let local =
        now.to_zoned_datetime(TimeZone::fixed(Offset::from_seconds(offset / 100 * 3600 + offset % 100 * 60).ok()?));
    let formats = [
        ("year", "%Y"),
        ("month", "%m"),
        ("day", "%d"),
        ("hour", "%H"),
        ("minute", "%M"),
        ("second", "%S"),
        ("weekday", "%A"),
        ("weekday_number", "%w"),
        ("weeknumber", "%W"),
        ("date", "%F"),
        ("time", "%T"),
        ("epoch", "%s"),
        ("epoch_int", "%s"),
        ("tz_offset", "%z"),
        ("iso8601_basic", "%Y%m%dT%H%M%S%6f"),
        ("iso8601_basic_short", "%Y%m%dT%H%M%S"),
    ];
    let mut facts =
        Fields::from_iter(formats.map(|(name, format)| (name.into(), local.strftime(format).to_string().into())));
    let zone = words.next();
    facts.extend(entries(
        json!({"iso8601": format!("{now:.0}"), "iso8601_micro": format!("{now:.6}"), "tz": zone, "tz_dst": zone}),
    ));
    Some(facts)
}

fn dns(survey: &Survey<'_>) -> Fields {
    let mut dns = Fields::new();
    for line in survey.text("/etc/resolv.conf").lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            ["nameserver", address, ..] => {
                dns.entry("nameservers")
                    .or_insert(json!([]))
                    .as_array_mut()
                    .into_iter()
                    .for_each(|all| all.push(address.into()));
            }
            ["domain", name, ..] => _ = dns.insert("domain".into(), name.into()),
            [key @ ("search" | "sortlist"), ref values @ ..] => _ = dns.insert(key.into(), values.into()),
            ["options", ref options @ ..] => {
                let option = |word: &&str| {
                    word.split_once(':')
                        .map_or(((*word).into(), json!(true)), |(name, value)| (name.into(), value.into()))
                };
                dns.insert("options".into(), Fields::from_iter(options.iter().map(option)).into());
            }
            _ => {}
        }
    }
    dns
}

fn selinux(survey: &Survey<'_>) -> Value {
    let configured = |key| survey.values("/etc/selinux/config", key, '=').next().unwrap_or("unknown");
    let mode = match survey.text("/sys/fs/selinux/enforce") {
        "1" => "enforcing",
        "0" => "permissive",
        _ => return json!({"status": "disabled"}),
    };
    json!({"status": "enabled", "mode": mode, "config_mode": configured("SELINUX"), "type": configured("SELINUXTYPE")})
}

fn package_manager(survey: &Survey<'_>, family: &str) -> &'static str {
    let programs: Vec<&str> = survey.text("programs").lines().map(paths::file_name).collect();
    let managers = ["zypper", "dnf5", "dnf", "yum", "apt", "apk", "pacman"];
    match family {
        "Debian" => "apt",
        "RedHat" if survey.has_path("/run/ostree-booted") => "atomic_container",
        _ => managers
            .into_iter()
            .find(|name| programs.iter().any(|found| found.trim_end_matches("-get") == *name))
            .unwrap_or("unknown"),
    }
}

fn service_manager<'a>(survey: &Survey<'a>) -> &'a str {
    match survey.text("/proc/1/comm") {
        "openrc-init" => "openrc",
        first if !first.is_empty() && first != "init" && !first.ends_with("sh") => first,
        _ if survey.has_path("/run/systemd/system") => "systemd",
        _ if survey.has_path("/sbin/openrc") => "openrc",
        _ if survey.has_path("/etc/init.d") => "sysvinit",
        _ => "service",
    }
}

/// JSON, or else INI.
fn local_fact(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| {
        let mut sections = json!({});
        let mut section = None;
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])) {
            if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                sections[name] = json!({});
                section = Some(name);
            } else if let Some((section, (key, value))) = section.zip(line.split_once(['=', ':'])) {
                sections[section][key.trim().to_lowercase()] = value.trim().into();
            } else {
                return "error loading facts as JSON or ini".into();
            }
        }
        sections
    })
}
