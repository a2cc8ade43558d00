//! Modules that run a program.

mod command;

use crate::Definition;

pub const MODULES: &[Definition] = &[Definition::of::<command::Command>()];
