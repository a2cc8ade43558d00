use crate::{Definition, commands, facts, files, kubernetes, text};

static GROUPS: &[&[Definition]] =
    &[commands::MODULES, facts::MODULES, files::MODULES, kubernetes::MODULES, text::MODULES];

pub fn all() -> impl Iterator<Item = &'static Definition> {
    GROUPS.iter().copied().flatten()
}

/// Finds a module by its short or full name.
pub fn find(name: &str) -> Option<&'static Definition> {
    all().find(|definition| definition.signature.answers_to(name))
}
