//! The objects that a task names, and where each was written.

use serde_json::{Value, json};

use super::nested;
use super::object::{Identity, items, slot, text};
use crate::parameter::FromArgument;
use crate::{Context, Error, RenderOptions, Result, parameters};

parameters! {
    /// An object's kind and name. They fill in what a definition lacks.
    pub struct Naming {
        /// The API group and version, such as `apps/v1`.
        api_version | api | version: String = "v1",
        /// The kind, or its plural or short name.
        kind: Option<String>,
        /// The object's name.
        name: Option<String>,
        /// The namespace.
        namespace: Option<String>,
    }
}

parameters! {
    /// Where definitions come from.
    pub struct Sources {
        /// An object, a list of objects, or YAML text with any number of documents.
        resource_definition | definition | inline: Option<Value>,
        /// A file of manifests on the controller, looked for in `files`, or a URL.
        src: Option<String>,
        /// Whether `src` is a file on the host.
        remote_src: bool = false,
        /// A template of manifests, a map of its `path` and Jinja settings, or a list of either.
        template: Option<Value>,
    }
}

#[derive(Debug, Clone)]
pub struct Manifest {
    pub object: Value,
    /// Such as `pools.yml:12`.
    pub source: String,
}

impl Manifest {
    /// A line of a failure's message.
    pub fn blame(&self, problem: impl std::fmt::Display) -> String {
        format!("{} ({}): {problem}", Identity::of(&self.object), self.source)
    }
}

impl Sources {
    pub fn is_given(&self) -> bool {
        self.resource_definition.is_some() || self.src.is_some() || self.template.is_some()
    }

    /// With no source, the one object that `naming` describes.
    pub fn load(&self, naming: &Naming, context: &Context<'_>) -> Result<Vec<Manifest>> {
        let mut manifests = match (&self.resource_definition, &self.src, &self.template) {
            (None, None, None) if naming.kind.is_none() => {
                return Err(Error::usage("give `definition`, `src`, `template` or `kind`"));
            }
            (None, None, None) => vec![Manifest { object: json!({}), source: "the task".to_owned() }],
            (Some(Value::Array(list)), None, None) => {
                let each =
                    list.iter().zip(1..).map(|(item, n)| inline(item, &format!("definition, item {n}"), context));
                each.collect::<Result<Vec<_>>>()?.concat()
            }
            (Some(definition), None, None) => inline(definition, "definition", context)?,
            (None, Some(src), None) => self.read(src, context)?,
            (None, None, Some(templates)) => {
                let templates = templates.as_array().map_or(std::slice::from_ref(templates), Vec::as_slice);
                templates.iter().map(|template| render(template, context)).collect::<Result<Vec<_>>>()?.concat()
            }
            _ => return Err(Error::usage("give only one of `definition`, `src` and `template`")),
        };
        for Manifest { object, source } in &mut manifests {
            if !object.is_object() || !matches!(object["metadata"], Value::Null | Value::Object(_)) {
                return Err(Error::failed(format!("{source}: a manifest and its `metadata` must be maps")));
            }
            fill(object, "apiVersion", Some(&naming.api_version));
            fill(object, "kind", naming.kind.as_ref());
            fill(slot(object, "metadata"), "name", naming.name.as_ref());
            fill(slot(object, "metadata"), "namespace", naming.namespace.as_ref());
        }
        Ok(manifests)
    }

    fn read(&self, src: &str, context: &Context<'_>) -> Result<Vec<Manifest>> {
        let (bytes, origin) = if src.starts_with("https://") || src.starts_with("http://") {
            (download(src, context)?.into_bytes(), src.to_owned())
        } else if self.remote_src {
            (context.read(&context.expand(src)?)?, src.to_owned())
        } else {
            let path = context.controller.find_source("files", src)?;
            (std::fs::read(&path).map_err(|cause| Error::io("read", path.display(), &cause))?, src.to_owned())
        };
        let text = String::from_utf8(bytes).map_err(|_| Error::failed(format!("{origin} is not UTF-8 text")))?;
        parse(&text, &origin, context)
    }
}

fn download(url: &str, context: &Context<'_>) -> Result<String> {
    let uri = crate::find("uri").ok_or_else(|| Error::failed(format!("cannot download {url}")))?;
    let arguments = [("url".to_owned(), url.into()), ("return_content".to_owned(), true.into())];
    let outcome = (uri.run)(arguments.into_iter().collect(), &Context { check_mode: false, ..*context })?;
    match outcome.text("content").filter(|_| !outcome.failed) {
        Some(content) => Ok(content.to_owned()),
        None => Err(Error::failed(format!("cannot download {url}: {}", outcome.text("msg").unwrap_or_default()))),
    }
}

fn fill(map: &mut Value, key: &str, default: Option<&String>) {
    if let Some(default) = default.filter(|default| !default.is_empty() && (map[key].is_null() || map[key] == "")) {
        *slot(map, key) = default.as_str().into();
    }
}

fn inline(definition: &Value, source: &str, context: &Context<'_>) -> Result<Vec<Manifest>> {
    match definition {
        Value::String(text) => parse(text, source, context),
        _ => Ok(located(definition.clone(), source)),
    }
}

fn render(template: &Value, context: &Context<'_>) -> Result<Vec<Manifest>> {
    let (name, options) = match template {
        Value::String(name) => (name.clone(), RenderOptions::default()),
        _ => {
            let wrong = |why| Error::usage(format!("parameter `template`: {why}"));
            let Template { path, trim_blocks, lstrip_blocks, .. } =
                Template::from_argument(template.clone()).map_err(wrong)?;
            let mut words = template.as_object().cloned().unwrap_or_default();
            words.retain(|key, _| !key.ends_with("_blocks"));
            let options = serde_json::from_value(words.into()).map_err(|cause| wrong(cause.to_string()))?;
            (path, RenderOptions { trim_blocks, lstrip_blocks, ..options })
        }
    };
    parse(&context.controller.render(&name, &options)?.text, &name, context)
}

parameters! {
    /// A template with settings, which mean what they do to the `template` module.
    #[derive(Clone)]
    struct Template {
        /// The file.
        path: String,
        /// Whether the newline after a block is dropped.
        trim_blocks: Option<bool>,
        /// Whether the spaces before a block are dropped.
        lstrip_blocks: Option<bool>,
    }
}

impl FromArgument for Template {
    const KIND: crate::parameter::Kind = crate::parameter::Kind::Map;

    fn from_argument(mut value: Value) -> Result<Self, String> {
        if let Some(map) = value.as_object_mut() {
            map.retain(|key, _| !key.ends_with("_string") && key != "newline_sequence");
        }
        nested(value)
    }
}

fn parse(text: &str, origin: &str, context: &Context<'_>) -> Result<Vec<Manifest>> {
    let documents = context.controller.parse_yaml(text, origin)?;
    Ok(documents.into_iter().flat_map(|it| located(it.value, &format!("{origin}:{}", it.line))).collect())
}

fn located(document: Value, source: &str) -> Vec<Manifest> {
    let objects = flatten(document);
    let is_list = objects.len() > 1;
    let source = |n| if is_list { format!("{source}, item {n}") } else { source.to_owned() };
    objects.into_iter().zip(1..).map(|(object, n)| Manifest { object, source: source(n) }).collect()
}

/// The objects in a document, which may be a list or a `List`.
pub fn flatten(document: Value) -> Vec<Value> {
    match (text(&document["kind"]).strip_suffix("List"), &document) {
        (_, Value::Null) => Vec::new(),
        (_, Value::Array(list)) => list.iter().cloned().flat_map(flatten).collect(),
        (Some(kind), _) if document.get("items").is_some() => {
            let mut objects: Vec<Value> = items(&document["items"]).iter().cloned().flat_map(flatten).collect();
            for object in objects.iter_mut().filter(|object| object.is_object() && !kind.is_empty()) {
                fill(object, "kind", Some(&kind.to_owned()));
                fill(object, "apiVersion", Some(&text(&document["apiVersion"]).to_owned()));
            }
            objects
        }
        _ => vec![document],
    }
}
