//! The sizes past which input is refused. `docs/limits.md` lists them.

/// A playbook, inventory, variable file or template.
pub const FILE_BYTES: usize = 64 << 20;
/// Lists and maps inside each other, in one YAML document.
pub const NESTING: usize = 128;
/// Values that aliases add to one YAML file.
pub const ALIAS_VALUES: usize = 1_000_000;
/// Text that aliases add to one YAML file.
pub const ALIAS_BYTES: usize = 256 << 20;
/// Includes, imports and roles inside each other.
pub const INCLUDE_DEPTH: usize = 200;
/// Hosts that one inventory range such as `node[1:9]` names.
pub const RANGE_HOSTS: usize = 100_000;
/// The stack of every thread that loads or renders. Only the part in use costs memory.
pub const STACK_BYTES: usize = 64 << 20;
/// Variables and template files that one value passes through.
pub const TEMPLATE_DEPTH: usize = 200;
/// Operators and filters chained in one expression.
pub const EXPRESSION_DEPTH: usize = 1_000;
/// Loop turns and macro calls in one template.
pub const TEMPLATE_STEPS: usize = 10_000_000;
/// Items in a list that a template makes up, as with `range` or `product`.
pub const TEMPLATE_ITEMS: usize = 2_000_000;
/// Text that one template makes.
pub const TEMPLATE_BYTES: usize = 256 << 20;
