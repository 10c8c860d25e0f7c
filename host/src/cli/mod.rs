//! The `filecell` command. Public only so that the binary can reach it: it is not part of the API.

mod args;
mod audit;
mod call;
mod check;
mod doctor;
mod ingest;
mod print;
mod scaffold;
mod serve;
mod settings;
mod tools;

use args::{Audit, Cli, Command, Tool};
use clap::{CommandFactory, Parser};
use settings::Settings;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

const USAGE: u8 = 2;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_diagnostics();
    raise_descriptor_limit();
    let mut runtime = match cli.command {
        Command::Serve { http: Some(_), .. } => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let outcome = runtime
        .enable_all()
        .build()
        .map_err(anyhow::Error::from)
        .and_then(|runtime| {
            let outcome = runtime.block_on(run(cli));
            // A read of a terminal, or a compilation nobody waits for, must not hold up the exit.
            runtime.shutdown_timeout(std::time::Duration::from_millis(200));
            outcome
        });
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            print::diagnostic(&format!("filecell: {error:#}"));
            ExitCode::from(USAGE)
        }
    }
}

/// `Ok(false)` is a tool error or a failed check.
async fn run(Cli { command, common }: Cli) -> anyhow::Result<bool> {
    let settings = Settings::new(common)?;
    match command {
        Command::Call {
            name,
            arguments,
            caller,
        } => call::run(&settings, &name, &arguments, &caller).await,
        Command::Serve { http, caller } => serve::run(&settings, http.as_deref(), caller)
            .await
            .map(|()| true),
        Command::Ingest(arguments) => ingest::run(&settings, arguments).await,
        Command::Audit(Audit::Show(filters)) => audit::show(&settings, &filters).map(|()| true),
        Command::Audit(Audit::Verify) => audit::verify(&settings),
        Command::Tool(Tool::List) => tools::list(&settings).await.map(|()| true),
        Command::Tool(Tool::New { name, decoder }) => {
            scaffold::write(&name, decoder).map(|()| true)
        }
        Command::Tool(Tool::Check(arguments)) => check::run(&settings, arguments).await,
        Command::Doctor { path } => doctor::run(&settings, path.as_deref()).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "filecell", &mut script);
            Ok(std::io::stdout().write_all(&script).map(|()| true)?)
        }
    }
}

/// To standard error, since standard output may be the protocol's.
fn start_diagnostics() {
    let level = std::env::var("FILECELL_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(LevelFilter::WARN);
    let format = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let own = tracing_subscriber::filter::Targets::new().with_target("filecell", level);
    let _ = tracing_subscriber::registry()
        .with(format)
        .with(own)
        .try_init();
}

/// The usual soft limit of 1,024 is less than the calls at once may hold between them.
fn raise_descriptor_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: maximum,
            maximum,
        },
    );
}

/// Ends at SIGTERM or SIGINT. The handlers are in place on return, before it is polled.
fn asked_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Drops `work` at a signal, which records it as cancelled.
async fn unless_stopped<T>(host: &crate::Host, work: impl Future<Output = T>) -> anyhow::Result<T> {
    let stop = asked_to_stop()?;
    let finished = tokio::select! {
        result = work => Some(result),
        () = stop => None,
    };
    host.settled().await;
    finished.ok_or_else(|| anyhow::anyhow!("stopped by a signal"))
}

/// For the fuzz target: how many rows `audit show` would print, and whether `audit verify` passes.
pub fn read_audit_log(folder: &std::path::Path) -> std::io::Result<(usize, bool)> {
    let mut records = crate::audit::Merged::open(folder)?;
    let rows = std::iter::from_fn(|| records.next().transpose())
        .map(|record| record.map(|record| audit::row(&record, false)));
    let rows = rows.collect::<std::io::Result<Vec<_>>>()?.len();
    Ok((
        rows,
        crate::audit::verify(folder, None)?
            .iter()
            .all(|chain| chain.fault.is_none()),
    ))
}
