//! Modules that drive a cluster.

mod command_line;
mod kubectl;
mod secrets;

pub(crate) use secrets::secret_values;

use crate::Definition;

pub const MODULES: &[Definition] = &[Definition::of::<kubectl::Kubectl>(), Definition::of::<kubectl::Oc>()];
