//! Modules that run a program.

mod command;
mod execution;
mod raw;
mod script;
mod shell;

pub(crate) use command::split_command;
pub(crate) use execution::{report, with_times};

use crate::Definition;

pub const MODULES: &[Definition] = &[
    Definition::of::<command::Command>(),
    Definition::of::<raw::Raw>(),
    Definition::of::<script::Script>(),
    Definition::of::<shell::Shell>(),
];
