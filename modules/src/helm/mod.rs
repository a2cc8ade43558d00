//! Modules that drive the user's Helm, version 3 or 4, on the task's host.

mod chart;
mod info;
mod recovery;
mod release;
mod repository;
mod status;
mod template;
mod tool;
mod values;

use crate::Definition;

pub const MODULES: &[Definition] = &[
    Definition::of::<release::Release>(),
    Definition::of::<info::Info>(),
    Definition::of::<repository::Repository>(),
    Definition::of::<template::Template>(),
];
