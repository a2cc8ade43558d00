//! Modules that ask a host about itself.

mod hardware;
mod network;
mod ping;
mod setup;
mod survey;
mod system;

use crate::Definition;

pub const MODULES: &[Definition] = &[Definition::of::<ping::Ping>(), Definition::of::<setup::Setup>()];
