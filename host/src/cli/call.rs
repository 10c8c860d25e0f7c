//! `filecell call`

use super::{Settings, print, unless_stopped};
use crate::{Content, Reply};
use anyhow::{Context, bail, ensure};
use serde_json::{Map, Value, json};
use std::io::{self, IsTerminal, Read, Write};

pub(super) async fn run(
    settings: &Settings,
    tool: &str,
    words: &[String],
    caller: &str,
) -> anyhow::Result<bool> {
    let arguments = parse(words, crate::mcp::longest_request(&settings.limits))?;
    let workspace = settings.workspace().await?;
    let outcome =
        unless_stopped(&workspace.0.host, workspace.call(caller, tool, arguments)).await?;
    match &outcome {
        _ if settings.flags.json => {
            let mut envelope = crate::outcome::envelope(&outcome);
            if let Err(error) = &outcome {
                envelope["content"] = json!([{ "type": "text", "text": error.message }]);
            }
            print::json(&envelope)?;
        }
        Ok(reply) => show(reply)?,
        Err(error) => print::diagnostic(&error.message),
    }
    Ok(outcome.is_ok())
}

fn parse(words: &[String], most_bytes: usize) -> anyhow::Result<Value> {
    let malformed = "the arguments are not valid JSON";
    match words {
        [dash] if dash == "-" => {
            let json = io::read_to_string(io::stdin().take(most_bytes as u64 + 1))
                .context("cannot read the arguments")?;
            ensure!(
                json.len() <= most_bytes,
                "the arguments are longer than {most_bytes} bytes"
            );
            json.parse().context(malformed)
        }
        [json] if json.trim_start().starts_with('{') => json.parse().context(malformed),
        pairs => {
            let mut arguments = Map::new();
            for pair in pairs {
                let (key, value) = pair
                    .split_once('=')
                    .with_context(|| format!("{pair:?} is neither KEY=VALUE nor a JSON object"))?;
                if arguments.insert(key.into(), value.into()).is_some() {
                    bail!("the argument {key:?} is given twice");
                }
            }
            Ok(arguments.into())
        }
    }
}

/// The first block goes to standard output, exactly unless that is a terminal.
fn show(reply: &Reply) -> io::Result<()> {
    let mut stdout = io::stdout();
    let last = reply.content.len() - 1;
    for (index, block) in reply.content.iter().enumerate() {
        match block {
            Content::Image { data, media_type } => print::diagnostic(&format!(
                "[a picture: {media_type}, {} bytes; --json gives it]",
                data.len()
            )),
            Content::Text { text } if index == last && index > 0 => {
                // Where both streams go to one place, the notes must not run on from the payload.
                let is_open = !stdout.is_terminal()
                    && reply.content[0]
                        .as_text()
                        .is_some_and(|payload| !payload.ends_with('\n'));
                print::diagnostic(&format!("{}{text}", if is_open { "\n" } else { "" }));
            }
            Content::Text { text } if stdout.is_terminal() || index == last => {
                print::line(print::tame(text.strip_suffix('\n').unwrap_or(text)))?
            }
            Content::Text { text } => stdout
                .write_all(text.as_bytes())
                .and_then(|()| stdout.flush())?,
        }
    }
    Ok(())
}
