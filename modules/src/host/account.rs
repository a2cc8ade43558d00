use std::collections::BTreeMap;

/// What a process starts with on a host.
#[derive(Debug, Clone, Default)]
pub struct Account {
    pub environment: BTreeMap<String, String>,
    pub umask: u32,
    /// The id of a process there that ends when the connection does.
    pub lifeline: u32,
}
