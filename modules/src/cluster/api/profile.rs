//! Finds a server and a user as kubectl does, reading every file from the task's host.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Access;
use crate::cluster::object::{items, remove, slot, text};
use crate::{Context, Error, Result, paths};

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const FILES: [&str; 3] = ["certificate-authority", "client-certificate", "client-key"];

/// A kubeconfig's `cluster` and `user`, with their certificates inlined.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Profile {
    pub cluster: Value,
    pub user: Value,
    pub namespace: Option<String>,
    pub no_proxy: Option<String>,
    /// `user:password`.
    pub proxy_login: Option<String>,
}

impl Profile {
    pub fn find(access: &Access, context: &Context<'_>) -> Result<Self> {
        let access = access.completed(context)?;
        let has_login = access.api_key.is_some() || access.client_cert.is_some() || access.password.is_some();
        let stands_alone =
            access.host.is_some() && has_login && access.kubeconfig.is_none() && access.context.is_none();
        let files = if stands_alone { Vec::new() } else { kubeconfigs(&access, context)? };
        let mut profile = match Self::select(&files, access.context.as_deref())? {
            Some(profile) => profile,
            None if access.host.is_some() => Self::default(),
            None => Self::in_cluster(context)?,
        };
        if has_login {
            profile.user = Value::Null;
        }
        profile.adjust(&access, context)?;
        for (part, field) in [(true, FILES[0]), (false, FILES[1]), (false, FILES[2])] {
            let part = if part { &mut profile.cluster } else { &mut profile.user };
            let inlined = format!("{field}-data");
            if let Some(Value::String(path)) = remove(part, "", field).filter(|path| path != "")
                && text(&part[&inlined]).is_empty()
            {
                part[inlined] = BASE64_STANDARD.encode(context.read(&path)?).into();
            }
        }
        Ok(profile)
    }

    pub fn server(&self) -> &str {
        text(&self.cluster["server"]).trim_end_matches('/')
    }

    /// The first file that has a name or a current context wins.
    fn select(files: &[(String, Value)], wanted: Option<&str>) -> Result<Option<Self>> {
        let current = files.iter().map(|(_, file)| text(&file["current-context"])).find(|name| !name.is_empty());
        let Some(name) = wanted.or(current) else { return Ok(None) };
        let named = |part: &str, name: &str| {
            files.iter().find_map(|(folder, file)| {
                let entry = items(&file[format!("{part}s")]).iter().find(|entry| entry["name"] == name)?;
                Some(anchored(entry[part].clone(), folder))
            })
        };
        let missing = |part: &str, name: &str| Error::failed(format!("the kubeconfig has no {part} named `{name}`"));
        let chosen = named("context", name).ok_or_else(|| missing("context", name))?;
        let (cluster, user) = (text(&chosen["cluster"]), text(&chosen["user"]));
        Ok(Some(Self {
            cluster: named("cluster", cluster).ok_or_else(|| missing("cluster", cluster))?,
            user: named("user", user).unwrap_or_default(),
            namespace: chosen["namespace"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
            ..Self::default()
        }))
    }

    fn in_cluster(context: &Context<'_>) -> Result<Self> {
        let Some(host) = context.variable("KUBERNETES_SERVICE_HOST")? else {
            return Err(Error::failed(
                "no cluster is configured: there is no kubeconfig with a current context in `kubeconfig`, \
                 $KUBECONFIG or ~/.kube/config, and no `host`",
            ));
        };
        let host = if host.contains(':') { format!("[{host}]") } else { host };
        let port = context.variable("KUBERNETES_SERVICE_PORT")?.unwrap_or_else(|| "443".to_owned());
        let namespace = context.read(&format!("{SERVICE_ACCOUNT}/namespace"))?;
        Ok(Self {
            cluster: json!({"server": format!("https://{host}:{port}"), FILES[0]: format!("{SERVICE_ACCOUNT}/ca.crt")}),
            user: json!({"tokenFile": format!("{SERVICE_ACCOUNT}/token")}),
            namespace: Some(String::from_utf8_lossy(&namespace).trim().to_owned()),
            ..Self::default()
        })
    }

    /// Lets the task's own parameters win.
    fn adjust(&mut self, access: &Access, context: &Context<'_>) -> Result<()> {
        let set = |part: &mut Value, field: &str, value: Value| {
            if !value.is_null() {
                remove(part, "", &format!("{field}-data"));
                *slot(part, field) = value;
            }
        };
        let file = |path: &Option<String>| path.as_deref().map(|path| context.expand(path)).transpose();
        let url = |host: &String| if host.contains("://") { host.clone() } else { format!("https://{host}") };
        set(&mut self.cluster, "server", access.host.as_ref().map(url).into());
        set(&mut self.cluster, FILES[0], file(&access.ca_cert)?.into());
        set(&mut self.cluster, "insecure-skip-tls-verify", access.validate_certs.map(|checks| !checks).into());
        set(&mut self.cluster, "proxy-url", access.proxy.clone().into());
        set(&mut self.user, FILES[1], file(&access.client_cert)?.into());
        set(&mut self.user, FILES[2], file(&access.client_key)?.into());
        set(&mut self.user, "token", access.api_key.as_ref().map(|key| key.0.trim()).into());
        set(&mut self.user, "username", access.username.clone().into());
        set(&mut self.user, "password", access.password.as_ref().map(|password| password.0.clone()).into());
        set(&mut self.user, "as", access.impersonate_user.clone().into());
        set(&mut self.user, "as-groups", access.impersonate_groups.clone().into());
        let either = |name: &str| Ok::<_, Error>(context.variable(name)?.or(context.variable(&name.to_lowercase())?));
        self.no_proxy.clone_from(&access.no_proxy);
        if self.cluster["proxy-url"].is_null() {
            set(&mut self.cluster, "proxy-url", either("HTTPS_PROXY")?.into());
            let listed = self.no_proxy.take().or(either("NO_PROXY")?).unwrap_or_default();
            self.no_proxy = Some(format!("localhost,127.0.0.0/8,::1,{listed}"));
        }
        let headers = access.proxy_headers.as_ref();
        let login = headers.and_then(|headers| headers.get("proxy_basic_auth").or(headers.get("basic_auth")));
        self.proxy_login = login.map(|login| text(login).to_owned());
        Ok(())
    }
}

/// Each kubeconfig with its folder. Only a file that the task itself names alone must exist.
fn kubeconfigs(access: &Access, context: &Context<'_>) -> Result<Vec<(String, Value)>> {
    let (list, is_required) = match &access.kubeconfig {
        Some(Value::String(list)) => (list.clone(), !list.contains(':')),
        Some(content @ Value::Object(_)) => return Ok(vec![(String::new(), content.clone())]),
        Some(_) => return Err(Error::usage("parameter `kubeconfig`: expected a path or a map")),
        None => {
            let list = context.variable("KUBECONFIG")?.filter(|list| !list.is_empty());
            (list.unwrap_or_else(|| "~/.kube/config".to_owned()), false)
        }
    };
    let mut files = Vec::new();
    for path in list.split(':').filter(|path| !path.is_empty()) {
        let path = context.expand(path)?;
        let bytes = match context.read(&path) {
            Err(Error::Failed(_)) if !is_required && context.stat(&path, true)?.is_none() => continue,
            bytes => bytes?,
        };
        let documents = context.controller.parse_yaml(&String::from_utf8_lossy(&bytes), &path)?;
        files.extend(documents.into_iter().map(|document| (paths::parent(&path).to_owned(), document.value)));
    }
    Ok(files)
}

/// Paths in a kubeconfig are relative to it.
fn anchored(mut part: Value, folder: &str) -> Value {
    let pointers = FILES.iter().chain(&["tokenFile", "exec/command"]);
    for field in pointers {
        if let Some(Value::String(path)) = part.pointer_mut(&format!("/{field}"))
            && !path.is_empty()
            && (*field != "exec/command" || path.contains('/'))
        {
            *path = paths::join(folder, path);
        }
    }
    part
}
