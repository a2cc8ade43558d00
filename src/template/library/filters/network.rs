pub const FILTERS: &[crate::template::library::Builtin] = &[];
