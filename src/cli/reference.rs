//! The commands that describe strictplay itself.

use clap::CommandFactory;

use super::arguments::{Cli, Page, Schema};
use super::{Result, Session};
use crate::exit::Exit;
use crate::playbook::{Action, builtin};
use crate::reference;

pub fn doc(module: Option<&str>, markdown: Option<Page>, session: &Session) -> Result<Exit> {
    session.print(&match (module, markdown) {
        (Some(name), _) => reference::module_page(builtin::signature(name).ok_or_else(|| Action::unknown(name))?),
        (None, Some(Page::Modules)) => reference::modules_markdown(),
        (None, Some(Page::Commands)) => reference::commands_markdown(Cli::command()),
        (None, None) => reference::module_list(),
    });
    Ok(Exit::Done)
}

pub fn schema(of: Schema, session: &Session) -> Exit {
    let schema = match of {
        Schema::Playbook => reference::playbook_schema(),
        Schema::Events => reference::events_schema(),
    };
    session.print(&format!("{schema:#}\n"));
    Exit::Done
}

pub fn completions(shell: clap_complete::Shell, session: &Session) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "strictplay", &mut script);
    session.print(&String::from_utf8_lossy(&script));
    Exit::Done
}

/// One page, with a section for each command.
pub fn man(session: &Session) -> Exit {
    let (mut root, mut page) = (Cli::command(), Vec::new());
    root.build();
    let top = clap_mangen::Man::new(root.clone());
    _ = top.render_title(&mut page).and_then(|()| top.render_name_section(&mut page));
    _ = top.render_synopsis_section(&mut page).and_then(|()| top.render_description_section(&mut page));
    let mut page = String::from_utf8_lossy(&page).into_owned();
    for command in root.get_subcommands().filter(|command| command.get_name() != "help") {
        let (man, mut body) = (clap_mangen::Man::new(command.clone()), Vec::new());
        _ = man.render_description_section(&mut body).and_then(|()| man.render_options_section(&mut body));
        page += &format!(
            ".SH \"strictplay {}\"\n{}",
            command.get_name(),
            String::from_utf8_lossy(&body).replace("\n.SH ", "\n.SS ")
        );
    }
    session.print(&page);
    Exit::Done
}
