//! Filling the kept text ahead of time.
//!
//! Indexing is a search that finds nothing. So it decodes just what a later search would, under the
//! same deny patterns and limits, and is logged like any call.

use super::call::Call;
use super::inner::Inner;
use crate::audit::{Caller, Progress};
use crate::failure::ToolError;
use filecell_fs::Node;
use serde_json::json;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

/// An upload is often read at once, and is then kept anyway.
const UPLOAD_DELAY: Duration = Duration::from_secs(1);
/// While calls need every core, the background runs for one tick of the engine in this time. It cannot
/// stop altogether, since a call may be waiting for memory that it holds.
const PAUSE: Duration = Duration::from_millis(100);

/// Gives the rows that say which files were left out, and why.
pub(super) async fn run(
    workspace: &Inner,
    caller: Caller<'_>,
    path: &str,
    progress: &Arc<Progress>,
    is_background: bool,
) -> Result<String, ToolError> {
    // The pattern is a code point that Unicode never assigns.
    let mut next = Some(json!({ "pattern": r"\x{10FFFF}", "path": path, "cursor": "skipped" }));
    let mut left_out = String::new();
    while let Some(arguments) = next {
        let call = Call::indexing(workspace, caller, is_background);
        call.trail().report_to(progress.clone());
        let reply = call.run(arguments).await?;
        if let [rows, _notes] = &reply.content[..] {
            left_out.extend(rows.as_text());
        }
        next = reply.next.map(Into::into);
    }
    Ok(left_out)
}

/// Has an upload indexed in the background, if a decoder reads it.
pub(super) fn later(workspace: &Arc<Inner>, caller: &str, path: &str) {
    let uploads = workspace.runtime.uploads_to_index.clone();
    let Some(place) = needs_indexing(workspace, path)
        .then(|| uploads.try_join())
        .flatten()
    else {
        return;
    };
    // A tenant's workspace is opened for one request, and many can be waiting here.
    if workspace.grant.is_some() {
        workspace.dir.close();
    }
    let (own, caller, path) = (workspace.clone(), caller.to_owned(), path.to_owned());
    let index = async move {
        tokio::time::sleep(UPLOAD_DELAY).await;
        let (_place, _turn) = (place, uploads.turn.lock().await);
        while !own.queue.has_spare_core() {
            tokio::time::sleep(PAUSE).await;
        }
        if own.check_not_erased().is_ok() && needs_indexing(&own, &path) {
            // A failure is in the log, and the call that needs the file will report it.
            let _ = behind_calls(
                &own,
                run(&own, caller.as_str().into(), &path, &Arc::default(), true),
            )
            .await;
        }
    };
    workspace.runtime.background.spawn(async move |closing| {
        closing.cuts_short(Box::pin(index)).await;
    });
}

fn needs_indexing(workspace: &Inner, path: &str) -> bool {
    let decoders = &workspace.settings.registry.decoders;
    let is_document = || {
        let opened = workspace
            .dir
            .current()
            .map(|root| root.open(root.top(), path.as_bytes(), false));
        matches!(opened, Ok(Ok(Node::File(file))) if decoders.may_decode(&file))
    };
    decoders.keeps_text()
        && workspace
            .text_store
            .as_ref()
            .is_some_and(|store| store.is_on())
        && is_document()
}

/// Runs `work`, with a pause at each of its yields for as long as no core is free.
async fn behind_calls<T>(workspace: &Inner, work: impl Future<Output = T>) -> T {
    let (mut work, mut pause) = (pin!(work), pin!(tokio::time::sleep(Duration::ZERO)));
    poll_fn(|context| {
        if !workspace.queue.has_spare_core() {
            std::task::ready!(pause.as_mut().poll(context));
            pause.set(tokio::time::sleep(PAUSE));
        }
        work.as_mut().poll(context)
    })
    .await
}
