//! Ways into the commands for the fuzz targets, which need them in their own process to see coverage.

use crate::audit::row;
use filecell_host::audit::{MergedRecords, verify};
use filecell_host::config::Config;
use filecell_host::host::Host;
use filecell_host::workspace::Workspace;
use filecell_mcp::http::{self, Access};
use filecell_mcp::{Metrics, Session, stdio};
use std::io::{self, Cursor};
use std::path::Path;
use std::sync::Arc;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::sync::watch;

/// How many rows `audit show` would print, and whether `audit verify` passes.
pub fn read_audit_log(folder: &Path) -> io::Result<(usize, bool)> {
    let mut records = MergedRecords::open(folder)?;
    let mut rows = 0;
    while let Some(record) = records.next_record()? {
        rows += usize::from(!row(&record, false).is_empty());
    }
    let is_whole = verify(folder, None)?
        .iter()
        .all(|chain| chain.fault.is_none());
    Ok((rows, is_whole))
}

/// What `serve` writes for this standard input.
pub async fn serve_lines(workspace: Workspace, input: Vec<u8>) -> anyhow::Result<Vec<u8>> {
    let (writer, mut reader) = tokio::io::duplex(64 << 10);
    let session = Session::new(workspace, "fuzz");
    let serving = stdio::serve_streams(session, Box::new(Cursor::new(input)), Box::new(writer));
    let mut output = Vec::new();
    let (served, read) = tokio::join!(serving, reader.read_to_end(&mut output));
    served?;
    read?;
    Ok(output)
}

/// Does what `serve --http` does, until `stop` ends.
pub async fn serve_http(
    host: Host,
    config: Config,
    listener: TcpListener,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let metrics = Arc::<Metrics>::default();
    let access = Access::new(host, config, None, "fuzz", metrics.clone())?;
    let (_current, access) = watch::channel(Arc::new(access));
    http::serve(listener, access, metrics, stop).await
}
