//! Modules that create, copy and describe files, and the parts that other modules write files with.

mod attributes;
mod copy;
pub(crate) mod describe;
mod fetch;
mod file;
mod find;
mod install;
mod link;
mod mode;
mod replacement;
mod slurp;
mod stat;
mod tempfile;
mod template;
mod unarchive;

pub use attributes::{Attributes, UNSUPPORTED};
pub use install::Installation;
pub use mode::Mode;
pub use replacement::{Content, Replacement};

use crate::Definition;

pub(crate) const MODULES: &[Definition] = &[
    Definition::of::<copy::Copy>(),
    Definition::of::<fetch::Fetch>(),
    Definition::of::<file::File>(),
    Definition::of::<find::Find>(),
    Definition::of::<slurp::Slurp>(),
    Definition::of::<stat::Stat>(),
    Definition::of::<tempfile::Tempfile>(),
    Definition::of::<template::Template>(),
    Definition::of::<unarchive::Unarchive>(),
];
