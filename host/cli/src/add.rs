//! `filecell tool add`: shows a component to the operator, and pins it in the configuration.

use crate::args::Common;
use crate::options::Options;
use crate::{print, tools};
use anyhow::{Context, bail, ensure};
use filecell_fs::ambient;
use filecell_host::grants::Effect;
use filecell_host::host::Host;
use filecell_host::registry::{Component, Loaded, decoy_warning, is_builtin};
use serde::Serialize;
use serde_json::Value;
use std::io;
use std::path::{Path, PathBuf};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, value};

const DEFAULT_CONFIG: &str = "filecell.toml";

/// What the operator is shown.
#[derive(Default, Serialize)]
struct Summary {
    /// It is in the configuration now.
    ok: bool,
    kind: &'static str,
    name: String,
    sha256: String,
    description: String,
    schema: Value,
    formats: Vec<String>,
    grants: Vec<Effect>,
}

/// As [`Options::new`], for a configuration that has a default name and need not exist yet.
pub(crate) fn options(flags: Common) -> anyhow::Result<Options> {
    let path = flags.config.clone().unwrap_or(DEFAULT_CONFIG.into());
    let existing = ambient::metadata(&path).is_ok().then(|| path.clone());
    let mut options = Options::new(Common {
        config: existing,
        tool: Vec::new(),
        ..flags
    })?;
    options.flags.config = Some(path);
    Ok(options)
}

pub(crate) async fn run(options: &Options, file: &Path) -> anyhow::Result<bool> {
    let config = options
        .flags
        .config
        .as_deref()
        .context("no configuration")?;
    let host = options.bare_host().build().await?;
    let mut summary = summarise(host.inspect(Component::file(file)).await?);
    let entries = &options.config.file.tool;
    let listed = entries
        .iter()
        .position(|entry| ambient::real_path(&entry.path) == ambient::real_path(file));
    if summary.kind == "tool" {
        check_name_is_free(&host, options, &summary.name, listed).await?;
    }

    let granted = options.config.file.grants.get(&summary.name);
    // An entry without its grants would keep the whole configuration from loading.
    summary.ok = summary
        .grants
        .iter()
        .all(|effect| granted.is_some_and(|all| all.contains(effect)));
    if summary.ok {
        write(config, file, listed, &summary)
            .with_context(|| format!("cannot change {config:?}"))?;
    }
    if options.flags.json {
        print::json(&summary)?;
    } else {
        show(&summary, config)?;
    }
    Ok(summary.ok)
}

fn summarise(loaded: Loaded) -> Summary {
    match loaded {
        Loaded::Tool { tool, .. } => {
            let info = tool.info();
            Summary {
                kind: "tool",
                name: info.name,
                sha256: info.sha256,
                description: info.description,
                schema: info.schema,
                grants: info.effects,
                ..Summary::default()
            }
        }
        Loaded::Decoder { decoder, .. } => Summary {
            kind: "decoder",
            name: decoder.name().into(),
            sha256: decoder.sha256().into(),
            formats: tools::formats(&decoder),
            ..Summary::default()
        },
    }
}

/// `listed` is the position of the entry that the tool replaces.
async fn check_name_is_free(
    host: &Host,
    options: &Options,
    name: &str,
    listed: Option<usize>,
) -> anyhow::Result<()> {
    let file = &options.config.file;
    ensure!(
        !(is_builtin(name) || (file.allow_manage && is_builtin(name))),
        "its name {name:?} is that of a built-in tool; its author must change it"
    );
    for (index, entry) in file.tool.iter().enumerate() {
        // Without its pin, so that one entry which is out of date does not block another's renewal.
        let other = Component::file(&entry.path).limits(entry.limits.clone());
        if Some(index) != listed
            && let Ok(Loaded::Tool { tool, .. }) = host.inspect(other).await
            && tool.name() == name
        {
            bail!(
                "{:?} has the name {name:?} already; remove its [[tool]] entry first",
                entry.path
            );
        }
    }
    Ok(())
}

fn write(
    config: &Path,
    file: &Path,
    listed: Option<usize>,
    summary: &Summary,
) -> anyhow::Result<()> {
    let old = match ambient::read(config, u64::MAX) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        bytes => String::from_utf8(bytes?)?,
    };
    let mut document: DocumentMut = old.parse()?;
    // Comments with no entry below them would otherwise move under the new one.
    let closing = document.trailing().as_str().unwrap_or_default().to_owned();
    let entry = match listed {
        Some(index) => document["tool"][index].as_table_like_mut(),
        None => {
            document.set_trailing("");
            let separator = if old.is_empty() { "" } else { "\n" };
            new_entry(
                &mut document,
                closing + separator,
                &path_from(config, file)?,
            )
        }
    };
    set(
        entry.context("its tool is not a list of tables")?,
        "sha256",
        summary.sha256.as_str().into(),
    );
    if !summary.grants.is_empty() {
        let grants = document.entry("grants").or_insert_with(toml_edit::table);
        let grants = grants
            .as_table_like_mut()
            .context("its grants is not a table")?;
        set(
            grants,
            &summary.name,
            Array::from_iter(Effect::names(&summary.grants)).into(),
        );
    }
    // The library drops a byte order mark, and writes line feeds alone.
    let mut new = document.to_string();
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let mark = if old.starts_with('\u{FEFF}') {
        "\u{FEFF}"
    } else {
        ""
    };
    Ok(ambient::replace(config, format!("{mark}{new}").as_bytes())?)
}

/// `above` is the text that is to stand between the rest of the file and the entry.
fn new_entry<'a>(
    document: &'a mut DocumentMut,
    above: String,
    path: &str,
) -> Option<&'a mut dyn TableLike> {
    if document.get("tool").is_some_and(Item::is_array) {
        document.set_trailing(above.trim_end_matches('\n').to_owned() + "\n");
        let inline = document["tool"].as_array_mut()?;
        inline.push(InlineTable::from_iter([("path", path)]));
        return Some(inline.iter_mut().last()?.as_inline_table_mut()?);
    }
    let mut entry = Table::from_iter([("path", path)]);
    entry.decor_mut().set_prefix(above);
    entry.set_position(Some(isize::MAX));
    let entries = document
        .entry("tool")
        .or_insert_with(|| ArrayOfTables::new().into());
    let entries = entries.as_array_of_tables_mut()?;
    entries.push(entry);
    Some(entries.iter_mut().last()?)
}

/// Keeps the comments around a value that is there.
fn set(table: &mut dyn TableLike, key: &str, mut new: toml_edit::Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => drop(table.insert(key, value(new))),
    }
}

/// Relative if the file is in or below the configuration's folder, so that the two can be moved together.
fn path_from(config: &Path, file: &Path) -> anyhow::Result<String> {
    let real = |path: &Path| -> anyhow::Result<PathBuf> {
        let path = std::path::absolute(path)?;
        let (folder, name) = path
            .parent()
            .zip(path.file_name())
            .context("it has no name")?;
        Ok(ambient::canonicalize(folder)?.join(name))
    };
    let (config, file) = (real(config)?, real(file)?);
    let below = config
        .parent()
        .and_then(|folder| file.strip_prefix(folder).ok());
    let path = below.unwrap_or(&file).to_str();
    Ok(path
        .context("the component's path is not UTF-8, which TOML cannot hold")?
        .into())
}

fn show(summary: &Summary, config: &Path) -> io::Result<()> {
    let Summary { kind, name, .. } = summary;
    // Each further line is indented, so that a description cannot pass for one of these rows.
    let row = |label: &str, text: &str| {
        print::line(format!(
            "{label:9}{}",
            print::escape_lines(text).replace('\n', "\n         ")
        ))
    };
    row(kind, name)?;
    row("sha256", &summary.sha256)?;
    if summary.formats.is_empty() {
        row("says", &summary.description)?;
        row("schema", &print::json_text(&summary.schema))?;
    } else {
        row("formats", &summary.formats.join(", "))?;
    }
    let grants = tools::grants(&summary.grants);
    row("grants", &grants)?;
    if let Some(warning) = decoy_warning(name).filter(|_| *kind == "tool") {
        row("warning", &warning)?;
    }
    if summary.ok {
        row("result", &format!("pinned in {config:?}"))
    } else {
        row(
            "result",
            &format!(
                "not added: it loads only with its grants. To give them, add --grant {name}={grants}"
            ),
        )
    }
}
