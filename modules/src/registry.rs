use crate::{Definition, background, cluster, commands, facts, files, helm, kubernetes, network, system, text};

static GROUPS: &[&[Definition]] = &[
    cluster::MODULES,
    background::MODULES,
    network::MODULES,
    system::MODULES,
    commands::MODULES,
    facts::MODULES,
    files::MODULES,
    helm::MODULES,
    kubernetes::MODULES,
    text::MODULES,
];

pub fn all() -> impl Iterator<Item = &'static Definition> {
    GROUPS.iter().copied().flatten()
}

/// Finds a module by its short or full name.
pub fn find(name: &str) -> Option<&'static Definition> {
    all().find(|definition| definition.signature.answers_to(name))
}
