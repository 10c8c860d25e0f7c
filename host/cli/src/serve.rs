//! `filecell serve`

use crate::args::Common;
use crate::options::Options;
use crate::print;
use anyhow::Context;
use filecell_fs::process::release_freed_memory;
use filecell_fs::process::signals::{self, ReloadRequests};
use filecell_host::host::Host;
use filecell_mcp::http::{self, Access};
use filecell_mcp::{Metrics, Session, stdio};
use filecell_util::unblock;
use std::sync::Arc;
use tokio::net::TcpListener;
use tokio::sync::watch;

const DEFAULT_CALLER: &str = "mcp";

pub(crate) async fn over_stdio(options: &Options, caller: Option<String>) -> anyhow::Result<()> {
    let stop = signals::stop_requested()?;
    let chosen = options.config.workspace_to_serve()?;
    let host = options.host().await?;
    let session = Session {
        blocks: options.config.block_choices()?,
        connection: caller.is_none().then(|| uuid::Uuid::now_v7().to_string()),
        ..Session::new(
            options.workspace(&host, chosen).open()?,
            caller.as_deref().unwrap_or(DEFAULT_CALLER),
        )
    };
    compile_in_background(&host);
    stdio::serve(&host, session, stop).await
}

pub(crate) async fn over_http(
    options: Options,
    address: &str,
    caller: Option<String>,
) -> anyhow::Result<()> {
    let (stop, hangups) = (signals::stop_requested()?, ReloadRequests::listen()?);
    let loader = Loader {
        flags: options.flags.clone(),
        caller: caller.unwrap_or_else(|| DEFAULT_CALLER.into()),
        metrics: Arc::default(),
    };
    let access = loader.access(options.host().await?, options)?;
    http::prepare(&access);
    let address = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => address.into(),
    };
    let listener = TcpListener::bind(&address)
        .await
        .with_context(|| format!("cannot listen on {address:?}"))?;
    print::diagnostic(&format!(
        "filecell: listening on http://{}/mcp",
        listener.local_addr()?
    ));
    access.warn_of_problems();
    compile_in_background(&access.host);

    let (metrics, (current, access)) = (loader.metrics.clone(), watch::channel(Arc::new(access)));
    tokio::spawn(loader.reload_at(hangups, current));
    http::serve(listener, access, metrics, stop).await
}

/// Some clients wait only five seconds for a call, and compiling the PDF decoder takes longer. Nothing
/// waits for this thread at the exit.
fn compile_in_background(host: &Host) {
    let compile = host.compile_ahead();
    // Without the thread, each component is compiled at its first use.
    let _ = std::thread::Builder::new()
        .name("filecell-compile".into())
        .spawn(|| {
            compile();
            release_freed_memory();
        });
}

/// What stays the same from one reading of the configuration to the next.
struct Loader {
    flags: Common,
    caller: String,
    metrics: Arc<Metrics>,
}

impl Loader {
    fn access(&self, host: Host, options: Options) -> anyhow::Result<Access> {
        Access::new(
            host,
            options.config,
            options.flags.offer,
            &self.caller,
            self.metrics.clone(),
        )
    }

    async fn reload_at(self, mut hangups: ReloadRequests, current: watch::Sender<Arc<Access>>) {
        while hangups.next().await.is_some() {
            let running = current.borrow().host.clone();
            match self.reload(&running).await {
                Ok(access) => {
                    current.send_replace(access.into());
                    self.metrics.count_reload("ok");
                    print::diagnostic("filecell: reloaded the configuration");
                }
                Err(error) => {
                    self.metrics.count_reload("failed");
                    print::diagnostic(&format!(
                        "filecell: the reload failed, and the old settings stay: {error:#}"
                    ));
                }
            }
            unblock(release_freed_memory).await;
        }
    }

    async fn reload(&self, running: &Host) -> anyhow::Result<Access> {
        let options = Options::new(self.flags.clone())?;
        let host = options.host_builder()?.build_in_place_of(running).await?;
        // Thousands of workspaces take a while to open, and this thread has requests waiting.
        tokio::task::block_in_place(|| self.access(host, options).inspect(Access::warn_of_problems))
    }
}
