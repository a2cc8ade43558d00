//! What two common modules expect their action plugins to have done on the controller.

use serde_json::{Value, json};
use strictplay_modules::host::Target;
use strictplay_modules::parameter::FromArgument;
use strictplay_modules::{Controller, Error, Fields, Result, quote};

use crate::plugins::Module;

pub const ASSEMBLE: &str = "ansible.builtin.assemble";
pub const SYNCHRONIZE: &str = "ansible.posix.synchronize";

pub fn flag(arguments: &Fields, name: &str) -> Option<bool> {
    bool::from_argument(arguments.get(name)?.clone()).ok()
}

pub fn refuse_unsupported(module: &Module, arguments: &Fields) -> Result<()> {
    if module.name == ASSEMBLE && flag(arguments, "remote_src") == Some(false) {
        return Err(Error::usage_with_hint(
            "`assemble` does not support `remote_src: false`",
            "copy the parts to the host first",
        ));
    }
    Ok(())
}

/// Makes `far` the other end of a `synchronize`. With a `controller`, the near end's files are sought through it.
pub fn aim_rsync(arguments: &mut Fields, far: &Target, controller: Option<&dyn Controller>) -> Result<()> {
    let (near_end, far_end) =
        if arguments.get("mode") == Some(&json!("pull")) { ("dest", "src") } else { ("src", "dest") };
    let path = |name: &str| {
        arguments.get(name).and_then(Value::as_str).filter(|path| !path.starts_with("rsync://")).map(str::to_owned)
    };
    let (near_path, far_path) = (path(near_end), path(far_end));
    if let Some((controller, path)) =
        controller.zip(near_path).filter(|(_, path)| near_end == "src" && !path.starts_with(['/', '~']))
    {
        let found = controller.find_source("files", &path)?;
        // To rsync, a slash at the end means the folder's content.
        let slash = if path.ends_with('/') { "/" } else { "" };
        arguments[near_end] = json!(format!("{}{slash}", found.to_string_lossy().trim_end_matches('/')));
    }
    let Some((ssh, path)) = far.ssh.as_ref().zip(far_path) else { return Ok(()) };
    let user = ssh.user.as_ref().filter(|_| flag(arguments, "set_remote_user") != Some(false));
    let address = if ssh.address.contains(':') { format!("[{}]", ssh.address) } else { ssh.address.clone() };
    arguments[far_end] = json!(format!("{}{address}:{path}", user.map(|user| format!("{user}@")).unwrap_or_default()));
    let ssh_arguments = ssh.arguments.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
    let defaults = [
        ("dest_port", json!(ssh.port)),
        ("private_key", json!(ssh.private_key_file)),
        (
            "rsync_path",
            json!(far.escalation.as_ref().map(|escalation| format!("sudo -u {} rsync", quote(&escalation.user)))),
        ),
        ("_local_rsync_password", json!(ssh.password.as_ref().map(|password| &password.0))),
        ("_ssh_args", json!(Some(ssh_arguments).filter(|_| flag(arguments, "use_ssh_args") == Some(true)))),
    ];
    for (name, value) in defaults.into_iter().filter(|(_, value)| !value.is_null()) {
        arguments.entry(name).or_insert(value);
    }
    Ok(())
}
