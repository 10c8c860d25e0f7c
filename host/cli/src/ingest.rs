//! `filecell ingest`

use crate::options::Options;
use crate::{args, print, signals};
use anyhow::Context;
use filecell_fs::{DenyPatterns, FileKind, FsError, Metadata, Node, Root, ambient};
use filecell_host::failure::Failure;
use filecell_host::reply::envelope;
use std::fs::File;
use std::path::Path;

use tokio::io::AsyncRead;

pub(crate) async fn run(options: &Options, arguments: args::Ingest) -> anyhow::Result<bool> {
    let args::Ingest {
        file,
        name,
        from,
        caller,
    } = arguments;
    let host = options.config.host_without_components()?.build().await?;
    let workspace = options
        .config
        .workspace_without_offer(&host, options.chosen_workspace()?)
        .open()?;
    let store = match &from {
        Some(from) => {
            let store = Root::open_ambient(from, DenyPatterns::none().into(), &[]);
            Some(store.with_context(|| format!("cannot open --from {from:?}"))?)
        }
        None => None,
    };
    let source = open_source(&file, store.as_ref());
    let name = name.unwrap_or_else(|| {
        file.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    });
    let outcome = signals::run_to_shutdown(
        &host,
        workspace.try_ingest(caller.as_str().into(), &name, source),
    )
    .await?;
    match &outcome {
        _ if options.flags.json => print::json(&envelope(&outcome))?,
        Ok(ingested) => print::line(&ingested.hint)?,
        Err(error) => print::diagnostic(&error.clone().without_advice().message),
    }
    Ok(outcome.is_ok())
}

fn open_source(path: &Path, store: Option<&Root>) -> Result<Box<dyn AsyncRead + Unpin>, Failure> {
    if path.as_os_str() == "-" {
        return Ok(Box::new(tokio::io::stdin()));
    }
    let opened = match store {
        Some(store) => open_inside(store, path),
        None => open_anywhere(path),
    };
    match opened {
        Ok(file) => Ok(Box::new(tokio::fs::File::from_std(file))),
        Err(FsError::Outside) => Err(Failure::OutsideStore(path.to_string_lossy().into())),
        Err(error) => Err(Failure::from_fs(&path.to_string_lossy(), error)),
    }
}

/// `path` is relative to the store, unless it leads into the store from the current directory.
fn open_inside(store: &Root, path: &Path) -> Result<File, FsError> {
    // This only works out the file's name within the store. The walk below is what confines it.
    let mut from_here = std::path::absolute(path)?;
    if let Some((folder, name)) = from_here.parent().zip(from_here.file_name())
        && let Ok(folder) = ambient::canonicalize(folder)
    {
        from_here = folder.join(name);
    }
    let inside = store
        .strip_host(from_here.as_os_str().as_encoded_bytes())
        .unwrap_or(path.as_os_str().as_encoded_bytes());
    match store.open(store.top(), inside, true) {
        Ok(Node::File(source)) => source.clone_file(),
        Ok(Node::Folder(_)) => Err(FsError::IsDirectory),
        Err(FsError::NotFound) if ambient::metadata(&from_here).is_ok() => Err(FsError::Outside),
        Err(error) => Err(error),
    }
}

fn open_anywhere(path: &Path) -> Result<File, FsError> {
    let file = ambient::open_file(path)?;
    match Metadata::of(&file)?.kind {
        FileKind::File => Ok(file),
        FileKind::Directory => Err(FsError::IsDirectory),
        _ => Err(FsError::Special),
    }
}
