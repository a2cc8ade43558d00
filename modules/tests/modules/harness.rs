use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use strictplay_modules::host::Local;
use strictplay_modules::{
    Context, Controller, Document, Error, Host, Interrupt, Outcome, RenderOptions, Rendered, Result, Shared, Watch,
};
use tempfile::TempDir;

/// A host and a scratch folder. In a module's arguments, `@` stands for that folder.
pub struct Bench {
    pub host: Arc<dyn Host>,
    pub folder: TempDir,
    pub check_mode: bool,
    pub strict: bool,
}

impl Bench {
    pub fn local() -> Self {
        Self::on(Arc::new(Local))
    }

    pub fn on(host: Arc<dyn Host>) -> Self {
        Self { host, folder: TempDir::new().unwrap(), check_mode: false, strict: true }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn try_run(&self, module: &str, arguments: Value) -> Result<Outcome> {
        let arguments = arguments.to_string().replace("@/", &format!("{}/", self.folder.path().display()));
        let interrupt = Interrupt::default();
        let shared = Shared::default();
        let plain = Context::new(&self.host, self, Watch::brief(&interrupt), &shared);
        let context = Context { check_mode: self.check_mode, diff: true, strict: self.strict, ..plain };
        (strictplay_modules::find(module).unwrap().run)(serde_json::from_str(&arguments).unwrap(), &context)
    }

    #[track_caller]
    pub fn run(&self, module: &str, arguments: Value) -> Outcome {
        self.try_run(module, arguments).unwrap()
    }
}

/// Sources come from the scratch folder, a template is its own text, and the only YAML is JSON.
impl Controller for Bench {
    fn find_source(&self, _folder: &str, name: &str) -> Result<PathBuf> {
        Some(self.path(name)).filter(|path| path.exists()).ok_or_else(|| Error::failed(format!("no {name}")))
    }

    fn render(&self, name: &str, _options: &RenderOptions) -> Result<Rendered> {
        let path = self.find_source("templates", name)?;
        Ok(Rendered { text: std::fs::read_to_string(&path).unwrap(), path })
    }

    fn parse_yaml(&self, text: &str, _origin: &str) -> Result<Vec<Document>> {
        let document =
            |text| Ok(Document { value: serde_json::from_str(text).map_err(|_| Error::failed(text))?, line: 1 });
        text.split("\n---\n").map(document).collect()
    }

    fn to_yaml(&self, value: &Value) -> Result<String> {
        Ok(format!("{value:#}\n"))
    }
}
