//! `filecell call`

use crate::options::Options;
use crate::{print, signals};
use anyhow::{Context, bail, ensure};
use filecell_host::arguments;
use filecell_host::reply::{BlockView, Reply, envelope};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use std::io::{self, IsTerminal, Read};

pub(crate) async fn run(
    options: &Options,
    tool: &str,
    words: &[String],
    caller: &str,
) -> anyhow::Result<bool> {
    let (host, workspace) = options.open().await?;
    let arguments = parse(words, workspace.max_request_bytes())?;
    let outcome = signals::run_to_shutdown(&host, workspace.call(caller, tool, arguments)).await?;
    match &outcome {
        _ if options.flags.json => {
            let mut envelope = envelope(&outcome);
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

fn parse(words: &[String], max_bytes: usize) -> anyhow::Result<Value> {
    match words {
        [dash] if dash == "-" => {
            let json = io::read_to_string(io::stdin().take(max_bytes as u64 + 1))
                .context("cannot read the arguments")?;
            ensure!(
                json.len() <= max_bytes,
                "the arguments are longer than {max_bytes} bytes"
            );
            parse_json(&json)
        }
        [json] if json.trim_start().starts_with('{') => parse_json(json),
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

/// Broken syntax is a usage error. Anything else is for the call to refuse, as through any entry point.
fn parse_json(json: &str) -> anyhow::Result<Value> {
    serde_json::from_str::<&RawValue>(json).context("the arguments are not valid JSON")?;
    Ok(arguments::from_json(json))
}

/// The first block goes to standard output, exactly unless that is a terminal.
fn show(reply: &Reply) -> io::Result<()> {
    let stdout = io::stdout();
    let last = reply.content.len() - 1;
    for (index, block) in reply.content.iter().enumerate() {
        match block.view() {
            BlockView::Image { data, media_type } => print::diagnostic(&format!(
                "[a picture: {media_type}, {} bytes; --json gives it]",
                data.len()
            )),
            BlockView::Text(text) if index == last && index > 0 => {
                // Where both streams go to one place, the notes must not run on from the payload.
                let is_open = !stdout.is_terminal()
                    && reply.content[0]
                        .as_text()
                        .is_some_and(|payload| !payload.ends_with('\n'));
                print::diagnostic(&format!("{}{text}", if is_open { "\n" } else { "" }));
            }
            BlockView::Text(text) if stdout.is_terminal() || index == last => {
                print::line(print::escape_lines(text.strip_suffix('\n').unwrap_or(text)))?
            }
            BlockView::Text(text) => print::bytes(text.as_bytes())?,
        }
    }
    Ok(())
}
