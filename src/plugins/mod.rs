//! Runs the modules, filters, tests and lookups that were written for Ansible. `docs/ansible.md` says which.
//!
//! Names are resolved from files alone, so loading a playbook runs none of its plugins. Nothing here starts
//! Python until a name turns out not to be built in.

pub mod controller;
pub mod host;
pub mod installation;
mod module;
mod routing;
pub mod search;

pub use module::{Module, Resolved, Style, find_module, is_in_library};
pub use routing::{has_template_plugin, is_in_group, leads_to};
