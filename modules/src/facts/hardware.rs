//! Facts about processors, memory, mounts and virtualization.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::survey::{Survey, entries};
use crate::Fields;

pub fn facts(survey: &Survey<'_>) -> Fields {
    let megabytes = |key| {
        let kilobytes =
            survey.values("/proc/meminfo", key, ':').next().and_then(|text| text.trim_end_matches(" kB").parse().ok());
        kilobytes.unwrap_or(0_i64) / 1024
    };
    let [total, free, swap, swap_free] = ["MemTotal", "MemFree", "SwapTotal", "SwapFree"].map(megabytes);
    let uncached = free + megabytes("Buffers") + megabytes("Cached");
    let number = |name, index: usize| survey.words(name).get(index)?.parse::<f64>().ok();
    let mut facts = entries(json!({
        "memtotal_mb": total,
        "memfree_mb": free,
        "swaptotal_mb": swap,
        "swapfree_mb": swap_free,
        "memory_mb": {
            "real": {"total": total, "free": free, "used": total - free},
            "nocache": {"free": uncached, "used": total - uncached},
            "swap": {"total": swap, "free": swap_free, "used": swap - swap_free, "cached": megabytes("SwapCached")},
        },
        "uptime_seconds": number("/proc/uptime", 0).map(|seconds| seconds as u64),
        "loadavg": {"1m": number("/proc/loadavg", 0), "5m": number("/proc/loadavg", 1), "15m": number("/proc/loadavg", 2)},
        "mounts": Value::from_iter(survey.text("/proc/mounts").lines().filter_map(|line| mount(line, survey))),
    }));
    facts.extend(processors(survey));
    for name in [
        "bios_date",
        "bios_vendor",
        "bios_version",
        "product_name",
        "product_serial",
        "product_uuid",
        "product_version",
        "system_vendor",
    ] {
        facts.insert(name.to_owned(), firmware(survey, &name.replace("system", "sys")).into());
    }
    facts
}

fn firmware<'a>(survey: &Survey<'a>, name: &str) -> &'a str {
    Some(survey.text(&format!("/sys/class/dmi/id/{name}"))).filter(|text| !text.is_empty()).unwrap_or("NA")
}

fn processors(survey: &Survey<'_>) -> Fields {
    let values = |key| survey.values("/proc/cpuinfo", key, ':');
    let number = |key| values(key).next().and_then(|text| text.parse::<usize>().ok());
    let threads = values("processor").count();
    let sockets = values("physical id").collect::<BTreeSet<_>>().len();
    let cores = number("cpu cores").unwrap_or(1).max(1);
    let allowed = survey.values("/proc/self/status", "Cpus_allowed", ':').flat_map(str::chars);
    let described = survey.text("/proc/cpuinfo").lines().filter_map(|line| line.split_once(':'));
    let described = described.filter(|(key, _)| matches!(key.trim(), "processor" | "vendor_id" | "model name"));
    entries(json!({
        "processor": Value::from_iter(described.map(|(_, value)| value.trim())),
        "processor_count": if sockets == 0 { threads } else { sockets },
        "processor_cores": cores,
        "processor_threads_per_core": number("siblings").unwrap_or(cores) / cores,
        "processor_vcpus": threads,
        "processor_nproc": allowed.filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum::<u32>(),
    }))
}

fn mount(line: &str, survey: &Survey<'_>) -> Option<Fields> {
    let [device, path, kind, options, ..] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    if !device.starts_with('/') && !device.contains(":/") || kind == "none" {
        return None;
    }
    let mut mount =
        entries(json!({"mount": path.replace("\\040", " "), "device": device, "fstype": kind, "options": options}));
    let space = survey.text("space").lines().find(|line| line.splitn(6, ' ').last() == Some(path));
    let numbers: Vec<u64> = space.unwrap_or_default().split(' ').map_while(|word| word.parse().ok()).collect();
    if let [size, blocks, available, inodes, free_inodes] = numbers[..] {
        mount.extend(entries(json!({
            "size_total": blocks.saturating_mul(size),
            "size_available": available.saturating_mul(size),
            "block_size": size,
            "block_total": blocks,
            "block_available": available,
            "block_used": blocks.saturating_sub(available),
            "inode_total": inodes,
            "inode_available": free_inodes,
            "inode_used": inodes.saturating_sub(free_inodes),
        })));
    }
    Some(mount)
}

pub fn virtualization(survey: &Survey<'_>) -> Fields {
    const MAKERS: &[(&str, &str)] = &[
        ("OpenStack", "openstack"),
        ("VMware", "VMware"),
        ("VirtualBox", "virtualbox"),
        ("oVirt", "oVirt"),
        ("Microsoft", "VirtualPC"),
        ("Xen", "xen"),
        ("Parallels", "parallels"),
        ("KVM", "kvm"),
        ("QEMU", "kvm"),
        ("Amazon EC2", "kvm"),
        ("Google", "kvm"),
        ("DigitalOcean", "kvm"),
        ("Hetzner", "kvm"),
        ("Nutanix", "kvm"),
    ];
    let maker = [firmware(survey, "product_name"), firmware(survey, "sys_vendor")].join(" ");
    let has_hypervisor = survey.values("/proc/cpuinfo", "flags", ':').any(|flags| flags.contains(" hypervisor"));
    let kind = match survey.text("/run/systemd/container") {
        _ if survey.has_path("/.dockerenv") || survey.text("/proc/1/cgroup").contains("/docker") => Some("docker"),
        _ if survey.has_path("/run/.containerenv") => Some("podman"),
        "" => MAKERS.iter().find(|(name, _)| maker.contains(name)).map(|(_, kind)| *kind),
        container => Some(container),
    };
    let kind = kind.or(survey.has_path("/proc/xen").then_some("xen")).or(has_hypervisor.then_some("kvm"));
    entries(json!({"virtualization_type": kind.unwrap_or("NA"), "virtualization_role": kind.map_or("NA", |_| "guest")}))
}
