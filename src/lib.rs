//! Runs Ansible playbooks with strict failure semantics. `docs/architecture.md` shows how the parts fit.

pub mod limits;
pub mod problem;
pub mod source;
pub mod spelling;
pub mod template;
pub mod vault;
pub mod yaml;
