//! What a `kubectl` or `oc` command line does, and what its output says that it did.

/// The flags whose value may be the next word, and so could be taken for the verb or its subject.
const VALUED_FLAGS: &[&str] = &[
    "-n",
    "--namespace",
    "--context",
    "--kubeconfig",
    "--config",
    "--cluster",
    "--user",
    "-s",
    "--server",
    "--token",
    "--as",
    "--as-group",
    "--request-timeout",
    "--cache-dir",
    "--certificate-authority",
    "--client-certificate",
    "--client-key",
    "-v",
    "--loglevel",
    "-f",
    "--filename",
    "-k",
    "--kustomize",
    "-o",
    "--output",
    "-l",
    "--selector",
    "--field-manager",
];

const READING: &[&str] = &[
    "api-resources",
    "api-versions",
    "auth can-i",
    "auth whoami",
    "cluster-info",
    "completion",
    "config current-context",
    "config get-clusters",
    "config get-contexts",
    "config get-users",
    "config view",
    "describe",
    "diff",
    "events",
    "explain",
    "get",
    "help",
    "kustomize",
    "logs",
    "plugin",
    "rollout history",
    "rollout status",
    "top",
    "version",
    "wait",
    "apply view-last-applied",
    "create token",
    "adm top",
    "adm node-logs",
    "policy who-can",
    "process",
    "projects",
    "status",
    "whoami",
];

/// These take `--dry-run=server`, and print a line for each object.
const WRITING: &[&str] = &[
    "annotate",
    "apply",
    "autoscale",
    "cordon",
    "create",
    "delete",
    "drain",
    "expose",
    "label",
    "patch",
    "replace",
    "run",
    "scale",
    "set",
    "taint",
    "uncordon",
];

/// How the tools end the line about an object that they left as it was.
const NO_CHANGE: &[&str] =
    &[" unchanged", " (no change)", " not labeled", " already cordoned", " already uncordoned", "No resources found"];

/// The words after the program's name.
#[derive(Clone)]
pub struct CommandLine(pub Vec<String>);

impl CommandLine {
    /// Those after `--` belong to a program in a container.
    fn own(&self) -> &[String] {
        self.0.split(|word| word == "--").next().unwrap_or_default()
    }

    pub fn add(&mut self, flag: impl Into<String>) {
        self.0.insert(self.own().len(), flag.into());
    }

    /// The verb, and what it is about.
    pub fn positionals(&self) -> Vec<&str> {
        let mut words = self.own().iter().map(String::as_str);
        let mut found = Vec::new();
        while let Some(word) = words.next() {
            if VALUED_FLAGS.contains(&word) {
                words.next();
            } else if !word.starts_with('-') {
                found.push(word);
            }
        }
        found
    }

    pub fn verb(&self) -> &str {
        self.positionals().first().copied().unwrap_or_default()
    }

    /// Whether any of these flags is there, with or without a value.
    pub fn has(&self, flags: &[&str]) -> bool {
        self.own().iter().any(|word| flags.iter().any(|flag| is_flag(word, flag)))
    }

    pub fn only_reads(&self) -> bool {
        let positionals = self.positionals();
        let is_rehearsal = self.has(&["--dry-run"]) && !self.has(&["--dry-run=none", "--dry-run=false"]);
        is_rehearsal || READING.iter().any(|verb| positionals.starts_with(&verb.split(' ').collect::<Vec<_>>()))
    }

    pub fn can_rehearse(&self) -> bool {
        WRITING.contains(&self.verb())
    }

    /// The `diff` that shows what this `apply` would change.
    pub fn as_diff(&self) -> Self {
        const KEPT_OUT: &[&str] = &["-o", "--output", "--wait", "--validate", "--timeout", "--force", "--overwrite"];
        let mut words = self.0.iter();
        let mut diff = Vec::new();
        while let Some(word) = words.next() {
            if word == "-o" || word == "--output" {
                words.next();
            } else if !KEPT_OUT.iter().any(|flag| is_flag(word, flag)) {
                diff.push(word.clone());
            }
        }
        diff.iter_mut().filter(|word| *word == "apply").take(1).for_each(|verb| *verb = "diff".to_owned());
        Self(diff)
    }

    pub fn reports_change(&self, stdout: &str) -> bool {
        let is_change = |line: &str| {
            let line = line.trim_end().trim_end_matches(" (server dry run)");
            !line.is_empty() && !NO_CHANGE.iter().any(|ending| line.ends_with(ending))
        };
        !self.only_reads() && (!self.can_rehearse() || stdout.lines().any(is_change))
    }
}

fn is_flag(word: &str, flag: &str) -> bool {
    word.strip_prefix(flag).is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || flag.len() == 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_follows_the_verb_and_the_output() {
        for (line, stdout, changed) in [
            ("-n get apply -f -", "service/a unchanged\nservice/b configured\n", true),
            ("apply -f -", "service/a unchanged (server dry run)\n", false),
            ("--context x get pods", "a created\n", false),
            ("rollout status deploy/a", "done\n", false),
            ("rollout restart deploy/a", "deployment.apps/a restarted\n", true),
            ("patch cm a -p {}", "configmap/a patched (no change)\n", false),
            ("delete cm a --ignore-not-found", "", false),
            ("create ns a --dry-run=client -o yaml", "kind: Namespace\n", false),
            ("exec a -- tool --dry-run", "", true),
        ] {
            assert_eq!(CommandLine(crate::split_words(line).unwrap()).reports_change(stdout), changed, "{line}");
        }
    }
}
