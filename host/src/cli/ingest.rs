//! `filecell ingest`

use super::{Settings, args, print, unless_stopped};
use crate::outcome::{Failure, Fault, envelope};
use crate::tree::{Node, Patterns, Refusal, Root};
use anyhow::Context;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use tokio::io::AsyncRead;

pub(super) async fn run(settings: &Settings, arguments: args::Ingest) -> anyhow::Result<bool> {
    let args::Ingest {
        file,
        name,
        from,
        caller,
    } = arguments;
    let host = settings.bare_host()?.build().await?;
    let workspace = settings.builder(&host, settings.choice()?).open()?;
    let open_store = |from: &Path| {
        Root::open_ambient(from, Patterns::none().into(), &[])
            .with_context(|| format!("cannot open --from {from:?}"))
    };
    let store = from.as_deref().map(open_store).transpose()?;
    let shown = file.to_string_lossy();
    let source: Result<Box<dyn AsyncRead + Unpin>, _> = match &store {
        _ if shown == "-" => Ok(Box::new(tokio::io::stdin())),
        Some(store) => {
            open_inside(store, &file).map(|file| Box::new(tokio::fs::File::from_std(file)) as _)
        }
        None => open_ambient(&file).map(|file| Box::new(tokio::fs::File::from_std(file)) as _),
    };
    let source = source.map_err(|refusal| match refusal {
        Refusal::Outside => Failure::OutsideStore {
            path: shown.to_string(),
        },
        refusal => Fault::refused(&shown, refusal).into(),
    });
    let name = name.unwrap_or_else(|| {
        file.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    });
    let outcome = unless_stopped(&host, workspace.ingest_from(&caller, &name, source)).await?;
    match &outcome {
        _ if settings.flags.json => print::json(&envelope(&outcome))?,
        Ok(ingested) => print::line(&ingested.hint)?,
        Err(error) => print::diagnostic(&error.message),
    }
    Ok(outcome.is_ok())
}

fn open_inside(store: &Root, path: &Path) -> Result<File, Refusal> {
    let given = path.as_os_str().as_bytes();
    // This only names the file within the store; the open below is what confines it.
    let named = |(folder, name): (&Path, _)| Some(folder.canonicalize().ok()?.join(name));
    let absolute = std::path::absolute(path)?;
    let from_here = absolute
        .parent()
        .zip(absolute.file_name())
        .and_then(named)
        .unwrap_or(absolute.clone());
    let inside = store
        .strip_host(from_here.as_os_str().as_bytes())
        .unwrap_or(given);
    match store.open(&store.top, inside, true) {
        Ok(Node::File(file)) => Ok(file.file.try_clone()?),
        Ok(Node::Folder(_)) => Err(Errno::ISDIR.into()),
        Err(Refusal::Os(Errno::NOENT)) if from_here.exists() => Err(Refusal::Outside),
        Err(refusal) => Err(refusal),
    }
}

fn open_ambient(path: &Path) -> Result<File, Refusal> {
    let file = File::from(rustix::fs::open(
        path,
        OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC,
        Mode::empty(),
    )?);
    match file.metadata()?.file_type() {
        kind if kind.is_file() => Ok(file),
        kind if kind.is_dir() => Err(Errno::ISDIR.into()),
        _ => Err(Refusal::Special),
    }
}
