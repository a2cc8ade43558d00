use std::path::Path;
use std::sync::Arc;

use strictplay_modules::choices;

use super::keywords::literal;
use super::loader::literal_flag;
use super::{Keywords, Loaded, Loader, Place, Step, Steps};
use crate::files;
use crate::problem::{Problem, Result};
use crate::source::{self, Position};
use crate::template::Data;
use crate::yaml::{Kind, Node};

#[derive(Debug)]
pub struct Play {
    pub node: Node,
    pub place: Place,
    /// Each `import_playbook` that led here, the outermost first.
    pub imports: Vec<(Position, Keywords)>,
    pub keywords: Keywords,
    pub hosts: Node,
    pub prompts: Vec<Prompt>,
    /// The one task that gathers facts.
    pub gathering: Steps,
    /// `pre_tasks`, then `roles` with `tasks`, then `post_tasks`. Handlers run after each.
    pub sections: [Steps; 3],
    pub handlers: Steps,
}

#[derive(Debug)]
pub struct Prompt {
    pub at: Position,
    pub variable: String,
    pub question: Data,
    pub default: Option<Data>,
    pub is_private: bool,
    pub confirm: bool,
    /// The scheme to hash the answer with.
    pub encrypt: Option<String>,
}

choices! {
    pub enum Order {
        Inventory = "inventory",
        ReverseInventory = "reverse_inventory",
        Sorted = "sorted",
        ReverseSorted = "reverse_sorted",
        Shuffle = "shuffle",
    }
}

choices! {
    pub enum Strategy {
        Linear = "linear",
        Free = "free",
        HostPinned = "host_pinned",
        BuiltinLinear = "ansible.builtin.linear",
        BuiltinFree = "ansible.builtin.free",
    }
}

impl Play {
    pub const KEYWORDS: [&str; 20] = [
        "name",
        "hosts",
        "gather_facts",
        "gather_subset",
        "gather_timeout",
        "fact_path",
        "vars_files",
        "vars_prompt",
        "pre_tasks",
        "roles",
        "tasks",
        "post_tasks",
        "handlers",
        "serial",
        "max_fail_percentage",
        "order",
        "strategy",
        "force_handlers",
        "verify",
        "user",
    ];

    /// The value of one of the play's own keywords.
    pub fn option(&self, keyword: &str) -> Option<Data> {
        self.node.get(keyword).filter(|value| !value.is_null()).map(Data::new)
    }

    pub fn vars_files(&self) -> &[Node] {
        self.node.get("vars_files").map(Node::one_or_many).unwrap_or_default()
    }

    /// The `hosts` keyword as one line.
    pub fn spelt_hosts(&self) -> String {
        self.hosts.one_or_many().iter().map(|term| term.to_value().to_string()).collect::<Vec<_>>().join(",")
    }

    pub fn spelt_name(&self) -> String {
        self.node.get("name").and_then(|name| name.text("").ok()).unwrap_or_else(|| self.spelt_hosts())
    }
}

impl Loader {
    pub fn playbook(&mut self, name: &str) -> Loaded<Vec<Arc<Play>>> {
        let place = Place::new(&source::absolute(Path::new(".")));
        let load = |loader: &mut Self| {
            let plays = loader.plays(name, &place, &[]);
            loader.report(plays).unwrap_or_default()
        };
        self.apart(load).0
    }

    /// The play's name, rendered if no host is needed for that.
    pub fn play_name(&mut self, play: &Play) -> Option<String> {
        let name = play.option("name")?;
        Some(self.early_text(&name, &play.place).unwrap_or_else(|_| play.spelt_name()))
    }

    fn plays(&mut self, name: &str, outer: &Place, imports: &[(Position, Keywords)]) -> Result<Vec<Arc<Play>>> {
        let in_collection = crate::collection::find(name, "playbooks", &[], &outer.playbook_dir);
        let in_collection =
            in_collection.iter().find_map(|path| files::find_yaml(&files::folder_of(path), files::file_name(path)));
        let path =
            source::absolute(&in_collection.unwrap_or_else(|| outer.playbook_dir.join(files::expand_home(name))));
        if !path.exists() || path.is_dir() {
            let nearby = files::list_folder(&files::folder_of(&path)).unwrap_or_default();
            let problem =
                Problem::new(format!("there is no playbook {}", source::display(&path))).code("missing-playbook");
            return Err(problem.suggest(files::file_name(&path), nearby.iter().map(|path| files::file_name(path))));
        }
        crate::plugins::search::add(&files::folder_of(&path));
        let collections = crate::collection::name_of(&path).into_iter().collect();
        let place = Place {
            playbook_dir: files::folder_of(&path).into(),
            folders: Arc::default(),
            collections,
            ..outer.clone()
        }
        .in_file(&path);
        let Some(node) = self.document(&path, &place) else { return Ok(Vec::new()) };
        let items = node.list("a playbook").map_err(|problem| problem.hint("start each play with `- hosts: ...`"))?;
        if items.is_empty() && imports.is_empty() {
            return Err(Problem::new("this playbook is empty").at(&node.at));
        }
        self.importing(&path, |loader| {
            let read = |item: &Node| {
                let plays = loader.play_or_import(item, &place, imports).map_err(|problem| problem.at(&item.at));
                loader.report(plays)
            };
            items.iter().filter_map(read).flatten().collect()
        })
    }

    fn play_or_import(
        &mut self,
        node: &Node,
        place: &Place,
        imports: &[(Position, Keywords)],
    ) -> Result<Vec<Arc<Play>>> {
        const IMPORTS: [&str; 3] = ["import_playbook", "ansible.builtin.import_playbook", "name"];
        let entries = node.map("a play")?;
        let place = self.inside(node, place);
        let keywords = self.keywords(entries, &place);
        let place = place.with_vars(&keywords.vars);
        let Some(file) = IMPORTS[..2].iter().find_map(|key| node.get(key)) else {
            return Ok(vec![Arc::new(self.play(node, keywords, place, imports)?)]);
        };
        self.refuse_unknown_keys(entries, "`import_playbook`", &IMPORTS);
        let name = self.early_text(&Data::new(file), &place)?;
        self.plays(name.trim(), &place, &[imports, &[(node.at.clone(), keywords)]].concat())
    }

    fn play(
        &mut self,
        node: &Node,
        mut keywords: Keywords,
        mut place: Place,
        imports: &[(Position, Keywords)],
    ) -> Result<Play> {
        let entries = node.map("a play")?;
        let hosts = node.get("hosts").filter(|hosts| !hosts.one_or_many().is_empty()).cloned();
        let hosts = hosts.ok_or_else(|| {
            Problem::new("this play has no `hosts`")
                .hint("a playbook is a list of plays, each with `hosts` and `tasks`")
        })?;
        self.refuse_unknown_keys(entries, "a play", &Play::KEYWORDS);
        if let Some(when) = &keywords.when {
            self.problems.push(
                Problem::new("a play has no keyword `when`")
                    .at(&when.at)
                    .hint("put it on a block or an `import_playbook`"),
            );
        }
        keywords.settings.extend(node.get("user").map(|user| (super::Setting::RemoteUser, Data::new(user))));
        for entry in entries {
            match entry.name() {
                "gather_facts" | "force_handlers" | "verify" => {
                    self.problems.extend(literal::<bool>(entry.name(), &entry.value).err())
                }
                "order" => self.problems.extend(literal::<Order>("order", &entry.value).err()),
                "strategy" => self.problems.extend(
                    literal::<Strategy>("strategy", &entry.value)
                        .err()
                        .map(|problem| problem.code("unsupported-plugin").hint("strategy plugins are not supported")),
                ),
                "hosts" | "serial" | "vars_files" => _ = self.data(&entry.value),
                _ => {}
            }
        }
        for entry in node.get("vars_files").map(Node::one_or_many).unwrap_or_default() {
            place = self.with_vars_file(entry, place);
        }
        let prompts = node.get("vars_prompt").map(Node::one_or_many).unwrap_or_default().iter().map(prompt).collect();
        let mut section =
            |name| node.get(name).map(|list| self.steps(list, &format!("`{name}`"), &place)).unwrap_or_default();
        let (pre_tasks, tasks, post_tasks, handlers) =
            (section("pre_tasks"), section("tasks"), section("post_tasks"), section("handlers"));
        let roles = self.role_calls(node.get("roles"), &place).into_iter().map(Step::Role);
        Ok(Play {
            node: node.clone(),
            imports: imports.to_vec(),
            prompts: self.report(prompts).unwrap_or_default(),
            gathering: self.steps(&gathering_task(node), "facts", &place),
            sections: [pre_tasks, roles.chain(tasks.iter().cloned()).collect(), post_tasks],
            handlers,
            keywords,
            hosts,
            place,
        })
    }

    /// Checks a `vars_files` entry whose name needs no host, and lets imports see its variables.
    fn with_vars_file(&mut self, entry: &Node, place: Place) -> Place {
        let names = entry
            .one_or_many()
            .iter()
            .map(|name| self.early_text(&Data::new(name), &place))
            .collect::<Result<Vec<_>>>();
        let Ok(names) = names else { return place };
        let read = place.find_vars_file(&names).and_then(|path| self.files.variables(&path, place.strict));
        let is_literal = Data::new(entry).as_plain().is_some();
        match read {
            Ok(file) => return place.with_vars(&file.vars),
            Err(problem) if is_literal => self.problems.push(problem.at(&entry.at)),
            Err(_) => {}
        }
        place
    }
}

fn prompt(node: &Node) -> Result<Prompt> {
    let name = node.get("name").ok_or_else(|| Problem::new("a `vars_prompt` entry needs a `name`").at(&node.at))?;
    let flag = |key, default| node.get(key).and_then(literal_flag).unwrap_or(default);
    Ok(Prompt {
        at: node.at.clone(),
        variable: name.text("`name`")?,
        question: Data::new(node.get("prompt").unwrap_or(name)),
        default: node.get("default").map(Data::new),
        is_private: flag("private", true),
        confirm: flag("confirm", false),
        encrypt: node.get("encrypt").map(|scheme| scheme.text("`encrypt`")).transpose()?,
    })
}

fn gathering_task(play: &Node) -> Node {
    let given = ["gather_subset", "gather_timeout", "fact_path"]
        .into_iter()
        .filter_map(|key| Some((key, play.get(key)?.clone())));
    let mut task = vec![("name", Node::scalar("Gathering Facts", &play.at)), ("setup", Node::map_of(given, &play.at))];
    if play.get("tags").is_none() {
        task.push(("tags", Node::scalar("always", &play.at)));
    }
    Node { kind: Kind::List([Node::map_of(task, &play.at)].into()), at: play.at.clone() }
}
