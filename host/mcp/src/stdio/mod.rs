//! MCP over standard input and output, one message a line.

mod lines;
mod transport;

use super::server::Server;
use super::session::Session;
use filecell_fs::process::stdio as pipes;
use filecell_host::host::Host;
use filecell_host::limits::Limit;
use filecell_util::{join, unblock};
use lines::LineReader;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use std::time::Duration;
use tokio_util::sync::CancellationToken;
use transport::StdioTransport;

/// Requests beyond what the queue holds must still be read, so that they can be refused.
const EXTRA_UNANSWERED: usize = 1024;

/// Serves until the input ends and everything is answered, the client goes away, or `stop` ends.
///
/// The protocol runs on the caller's one thread, which spares a small call every thread switch.
pub async fn serve(
    host: &Host,
    session: Session,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let _blocking_mode = pipes::BlockingMode::save();
    let workers = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build()?;
    let cancel = CancellationToken::new();
    let server = Server {
        session: None,
        workers: Some(workers.handle().clone()),
        stopping: cancel.clone(),
    };
    let served = tokio::select! {
        served = converse(server, session, pipes::input(), pipes::output()) => served,
        () = stop => Ok(()),
    };
    cancel.cancel();
    let shut_down = host.shutdown().await;
    unblock(move || workers.shutdown_timeout(Duration::from_millis(200))).await;
    served.and(shut_down.map_err(Into::into))
}

/// As [`serve`], on other streams, and leaving the host running.
pub async fn serve_streams(
    session: Session,
    input: pipes::Input,
    output: pipes::Output,
) -> anyhow::Result<()> {
    converse(Server::default(), session, input, output).await
}

async fn converse(
    mut server: Server,
    session: Session,
    input: pipes::Input,
    output: pipes::Output,
) -> anyhow::Result<()> {
    let limits = session.workspace.limits();
    let max_unanswered =
        limits.as_usize(Limit::Queue) + limits.as_usize(Limit::Concurrency) + EXTRA_UNANSWERED;
    let input = LineReader::new(input, session.workspace.max_request_bytes());
    let cancel = server.stopping.clone();
    let (transport, writer) = StdioTransport::start(input, output, max_unanswered, cancel.clone());
    server.session = Some(session.into());
    match server.serve_with_ct(transport, cancel.clone()).await {
        Ok(service) => drop(service.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(_) if cancel.is_cancelled() => {}
        Err(error) => return Err(error.into()),
    }
    join(writer).await;
    Ok(())
}
