/// What `--tags` and `--skip-tags` select.
#[derive(Debug, Clone, Default)]
pub struct TagFilter {
    pub only: Vec<String>,
    pub skip: Vec<String>,
}

impl TagFilter {
    /// The names that have a meaning without being on any task.
    pub const SPECIAL: [&str; 5] = ["all", "tagged", "untagged", "always", "never"];

    pub fn selects(&self, tags: &[String]) -> bool {
        let has = |tag: &str| tags.iter().any(|own| own == tag);
        let is_wanted = |name: &str| match name {
            "all" => !has("never"),
            "tagged" => !tags.is_empty() && !has("never"),
            "untagged" => tags.is_empty(),
            _ => has(name),
        };
        let is_unwanted = |name: &str| match name {
            "all" => !has("always"),
            "tagged" => !tags.is_empty(),
            "untagged" => tags.is_empty(),
            _ => has(name),
        };
        let wanted = if self.only.is_empty() { is_wanted("all") } else { self.only.iter().any(|name| is_wanted(name)) };
        (wanted || has("always")) && !self.skip.iter().any(|name| is_unwanted(name))
    }
}
