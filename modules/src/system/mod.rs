//! Modules that prepare a machine: services, packages, accounts and the kernel.

mod accounts;
mod apt;
mod dnf;
mod dpkg;
mod group;
mod modprobe;
mod package;
mod reboot;
mod service;
mod sysctl;
mod systemd;
mod tools;
mod user;

pub(crate) use tools::output;

use crate::Definition;

pub const MODULES: &[Definition] = &[
    Definition::of::<apt::Apt>(),
    Definition::of::<dnf::Dnf>(),
    Definition::of::<group::Group>(),
    Definition::of::<modprobe::Modprobe>(),
    Definition::of::<package::Package>(),
    Definition::of::<reboot::Reboot>(),
    Definition::of::<service::Service>(),
    Definition::of::<sysctl::Sysctl>(),
    Definition::of::<systemd::Systemd>(),
    Definition::of::<user::User>(),
];
