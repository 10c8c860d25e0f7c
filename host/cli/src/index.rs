//! `filecell index`

use crate::options::Options;
use crate::{print, signals};
use anyhow::ensure;
use filecell_fs::{Node, path};
use filecell_host::audit::Progress;
use filecell_host::limits::Limit;
use filecell_host::reply::envelope;
use filecell_host::workspace::Workspace;
use filecell_util::unblock;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

const MAX_NAMED: usize = 5;
const OCR_IS_OFF: &str = "Scans and photos are indexed only with --ocr; filecell doctor says how.";

#[derive(Serialize)]
struct Indexed {
    documents: u64,
    /// The files that were not read, or not in full, by the cause.
    left_out: BTreeMap<String, Vec<String>>,
}

pub(crate) async fn run(options: &Options, path: &str, caller: &str) -> anyhow::Result<bool> {
    let (host, workspace) = options.open().await?;
    for limit in [Limit::TextStore, Limit::TextCache] {
        ensure!(
            workspace.limits().get(limit) > 0,
            "no text is kept, since the {} limit is 0",
            limit.name()
        );
    }
    let (progress, started) = (Arc::<Progress>::default(), Instant::now());
    let index = async {
        tokio::select! {
            left_out = workspace.index(caller, path, &progress) => left_out,
            never = show_bar(&workspace, path, &progress) => match never {},
        }
    };
    let outcome = signals::run_to_shutdown(&host, index).await?;
    let outcome = outcome.map(|rows| Indexed {
        documents: progress.reached().documents,
        left_out: by_cause(&rows),
    });
    match &outcome {
        _ if options.flags.json => print::json(&envelope(&outcome))?,
        Ok(indexed) => {
            print::line(summary(indexed, started.elapsed()))?;
            if options.config.file.ocr.is_none() && !indexed.left_out.is_empty() {
                print::line(OCR_IS_OFF)?;
            }
        }
        Err(error) => print::diagnostic(&error.clone().without_advice().message),
    }
    Ok(outcome.is_ok())
}

fn by_cause(rows: &str) -> BTreeMap<String, Vec<String>> {
    let (mut left_out, mut cause) = (BTreeMap::<_, Vec<_>>::new(), "");
    for row in rows.lines() {
        match row.strip_prefix('\t') {
            Some(name) => left_out.entry(cause.into()).or_default().push(name.into()),
            None => cause = row.trim_end_matches(':'),
        }
    }
    left_out
}

fn summary(
    Indexed {
        documents,
        left_out,
    }: &Indexed,
    took: Duration,
) -> String {
    let plural = if *documents == 1 { "" } else { "s" };
    let mut lines = vec![format!(
        "Indexed {documents} document{plural} in {:.1} s.",
        took.as_secs_f64()
    )];
    for (cause, names) in left_out {
        let (named, rest) = names.split_at(names.len().min(MAX_NAMED));
        let more = if rest.is_empty() {
            String::new()
        } else {
            format!(" and {} more", rest.len())
        };
        lines.push(format!("{cause}: {}{more}", named.join(", ")));
    }
    lines.join("\n")
}

/// On a terminal, shows how many of the files lie behind the document that is being read.
async fn show_bar(workspace: &Workspace, top: &str, progress: &Progress) -> Infallible {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} files, {elapsed}  {wide_msg}");
    let bar = ProgressBar::no_length()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    if bar.is_hidden() {
        return std::future::pending().await;
    }
    let (workspace, top) = (workspace.clone(), top.to_owned());
    let places = unblock(move || places_of_files(&workspace, &top)).await;
    bar.set_length(places.len().max(1) as u64);
    loop {
        let reached = progress.reached().path;
        // A member is as far along as its container.
        let ends = memchr::memchr_iter(b'/', &reached).chain([reached.len()]);
        if let Some(place) = ends.filter_map(|end| places.get(&reached[..end])).next() {
            bar.set_position(bar.position().max(*place));
            bar.set_message(filecell_contract::names::escape(&reached).into_owned());
        }
        bar.tick();
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// How many files a search comes past before each. Blocks.
fn places_of_files(workspace: &Workspace, top: &str) -> HashMap<Vec<u8>, u64> {
    let mut places = HashMap::new();
    if let Ok(root) = workspace.root()
        && let Ok(Node::Folder(top)) = root.open(root.top(), top.as_bytes(), true)
    {
        root.visit_files(&top, |folder, name| {
            places.insert(path::join(folder.path(), name), places.len() as u64);
            true
        });
    }
    places
}
