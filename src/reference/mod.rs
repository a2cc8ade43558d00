//! Reference material that is generated from the code.

mod modules;
mod schema;

pub use modules::{module_list, module_page, modules_markdown};
pub use schema::{events_schema, playbook_schema};

/// Every command's help, as one Markdown page.
pub fn commands_markdown(mut root: clap::Command) -> String {
    root.build();
    let mut page = "# Commands\n\nGenerated from the code. `strictplay help COMMAND` prints the same.\n".to_owned();
    for command in root.get_subcommands_mut().filter(|command| command.get_name() != "help") {
        let help = command.clone().term_width(110).render_help().to_string();
        page += &format!("\n## {}\n\n```text\n{}\n```\n", command.get_name(), help.trim_end());
    }
    page
}
