//! Which of the common options each command uses. Its help lists only those.
//!
//! The others are still accepted, so that a script can give the same ones to every command.

use crate::args::Cli;
use anyhow::ensure;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, CommandFactory};

/// By command, the ids of the options.
const USES: [(&str, &str); 21] = [
    (
        "call",
        "workspace state config ocr tool grant allow_write allow_manage offer deny mount limit backtrace json",
    ),
    (
        "serve",
        "workspace state config ocr tool grant allow_write allow_manage offer send omit deny mount limit backtrace",
    ),
    ("token", "workspace state config offer send omit limit json"),
    ("ingest", "workspace state config deny limit json"),
    (
        "index",
        "workspace state config ocr tool deny mount limit json",
    ),
    ("changes", "workspace state config json"),
    ("undo", "workspace state config deny limit json"),
    ("outbox list", "workspace state config json"),
    ("outbox get", "workspace state config"),
    ("outbox ack", "workspace state config json"),
    ("tenant list", "workspace state config json"),
    ("tenant erase", "state config json"),
    (
        "prepare",
        "config tool grant allow_write allow_manage limit",
    ),
    ("audit show", "workspace state config tool json"),
    ("audit verify", "workspace state config json"),
    (
        "tool list",
        "workspace config tool grant allow_write allow_manage offer json",
    ),
    ("tool new", ""),
    ("tool check", "config limit backtrace json"),
    ("tool add", "config grant limit json"),
    (
        "doctor",
        "workspace state config ocr tool grant deny mount limit backtrace json",
    ),
    ("completions", ""),
];

const NARROWS: &str = "Only this workspace: a directory, a name under [workspaces], or tenant:NAME";

/// Where an option means something else: the command, the id, the name of its value, and its help.
const MEANINGS: [(&str, &str, &str, &str); 10] = [
    ("token", "workspace", "NAME", "The tenant"),
    ("token", "offer", "TOOLS", "Give the token only these tools"),
    (
        "token",
        "limit",
        "text=SIZE",
        "Give the token smaller pages",
    ),
    ("audit show", "tool", "TOOL", "Only this tool's records"),
    ("audit show", "workspace", "DIR", NARROWS),
    ("changes", "workspace", "DIR", NARROWS),
    ("outbox list", "workspace", "DIR", NARROWS),
    ("outbox get", "workspace", "DIR", NARROWS),
    ("outbox ack", "workspace", "DIR", NARROWS),
    ("tenant list", "workspace", "NAME", "Only this tenant"),
];

fn uses(command: &str, option: &Arg) -> bool {
    let ids = USES.iter().find(|(name, _)| *name == command);
    ids.is_some_and(|(_, ids)| ids.split(' ').any(|id| option.get_id() == id))
}

fn common_options(top: &Command) -> Vec<Arg> {
    Vec::from_iter(
        top.get_arguments()
            .filter(|option| option.is_global_set())
            .cloned(),
    )
}

pub(crate) fn command() -> Command {
    let top = Cli::command();
    let common = common_options(&top);
    with_own_options(top, "", &common)
}

/// clap passes a global option on only to a subcommand that has none with its id.
fn with_own_options(parent: Command, path: &str, common: &[Arg]) -> Command {
    parent.mut_subcommands(|command| {
        let path = format!("{path} {}", command.get_name());
        let name = path.trim_start();
        let own = common.iter().map(|option| {
            let own = option.clone().hide(!uses(name, option));
            match MEANINGS
                .iter()
                .find(|(command, id, ..)| *command == name && option.get_id() == id)
            {
                Some((_, _, value, help)) => own.value_name(value).help(help),
                None => own,
            }
        });
        with_own_options(command.args(own), name, common)
    })
}

/// An option that a token cannot carry must not look as if it restricted the token.
pub(crate) fn check_token_options(matches: &ArgMatches) -> anyhow::Result<()> {
    let Some(matches) = matches.subcommand_matches("token") else {
        return Ok(());
    };
    for option in common_options(&Cli::command()) {
        let is_given =
            matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine);
        ensure!(
            !is_given || uses("token", &option),
            "a token cannot carry --{}; that is a setting of the server",
            option.get_long().unwrap_or_default()
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(parent: &Command) -> Vec<String> {
        let below = |command: &Command| {
            let name = command.get_name();
            match command.has_subcommands() {
                true => Vec::from_iter(paths(command).iter().map(|path| format!("{name} {path}"))),
                false => vec![name.into()],
            }
        };
        parent.get_subcommands().flat_map(below).collect()
    }

    #[test]
    fn every_command_names_its_options() {
        let top = Cli::command();
        let mut commands = paths(&top);
        let mut listed = USES.map(|(name, _)| name);
        commands.sort();
        listed.sort();
        assert_eq!(commands, listed);
        let common = common_options(&top);
        for id in USES.iter().flat_map(|(_, ids)| ids.split_whitespace()) {
            assert!(common.iter().any(|option| option.get_id() == id), "{id}");
        }
    }
}
