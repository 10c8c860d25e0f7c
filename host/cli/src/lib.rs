//! The `filecell` command: [`run`] parses a command line, and each subcommand has a module.
//! The binary and the Python and Node packages call it. It is not a stable API.

#![forbid(unsafe_code)]

mod add;
mod args;
mod audit;
mod call;
mod changes;
mod check;
mod doctor;
mod fuzzing;
mod help;
mod index;
mod ingest;
mod options;
mod outbox;
mod place;
mod precompile;
mod print;
mod scaffold;
mod serve;
mod signals;
mod table;
mod tenant;
mod time;
mod token;
mod tools;
mod undo;

pub use filecell_host::sandbox::{share_signals, use_precompiled};
pub use fuzzing::{read_audit_log, serve_http, serve_lines};
pub use precompile::precompile_builtins;

use args::{Audit, Cli, Command, Outbox, Tenant, Tool};
use clap::FromArgMatches;
use options::Options;
use std::ffi::OsString;
use std::process::ExitCode;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

const USAGE_EXIT_CODE: u8 = 2;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    run(std::env::args_os()).into()
}

/// Runs a command line, whose first word is the program's name, and gives the exit code.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let matches = help::command().get_matches_from(arguments);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let wants_backtraces = cli.common.backtrace
        || std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
    start_logging(wants_backtraces);
    filecell_fs::process::raise_descriptor_limit();
    let mut runtime = match cli.command {
        Command::Serve { http: Some(_), .. } => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let outcome = runtime
        .enable_all()
        .build()
        .map_err(anyhow::Error::from)
        .and_then(|runtime| {
            help::check_token_options(&matches)?;
            let outcome = runtime.block_on(run_command(cli));
            // A read of a terminal, or a compilation nobody waits for, must not hold up the exit.
            runtime.shutdown_timeout(std::time::Duration::from_millis(200));
            outcome
        });
    match outcome {
        Ok(true) => 0,
        Ok(false) => 1,
        Err(error) => {
            print::diagnostic(&format!("filecell: {error:#}"));
            USAGE_EXIT_CODE
        }
    }
}

/// `Ok(false)` is a tool error or a failed check.
async fn run_command(Cli { command, common }: Cli) -> anyhow::Result<bool> {
    let options = match command {
        Command::Tool(Tool::Add { .. }) => add::options(common)?,
        _ => Options::new(common)?,
    };
    match command {
        Command::Call {
            name,
            arguments,
            caller,
        } => call::run(&options, &name, &arguments, &caller).await,
        Command::Serve { http: None, caller } => {
            serve::over_stdio(&options, caller).await.map(|()| true)
        }
        Command::Serve {
            http: Some(address),
            caller,
        } => serve::over_http(options, &address, caller)
            .await
            .map(|()| true),
        Command::Prepare => {
            options.host().await?.prepare().await?;
            Ok(true)
        }
        Command::Token(arguments) => token::run(&options, arguments).map(|()| true),
        Command::Ingest(arguments) => ingest::run(&options, arguments).await,
        Command::Index { path, caller } => index::run(&options, &path, &caller).await,
        Command::Changes(arguments) => changes::run(&options, arguments).await.map(|()| true),
        Command::Undo(arguments) => undo::run(&options, arguments).await,
        Command::Outbox(Outbox::List) => outbox::list(&options).map(|()| true),
        Command::Outbox(Outbox::Get { id, by }) => outbox::get(&options, &id, &by).await,
        Command::Outbox(Outbox::Ack { ids, by }) => outbox::acknowledge(&options, &ids, &by).await,
        Command::Tenant(Tenant::List) => tenant::list(&options).map(|()| true),
        Command::Tenant(Tenant::Erase { name, yes, by }) => {
            tenant::erase(&options, &name, yes, &by).await
        }
        Command::Audit(Audit::Show(filters)) => audit::show(&options, &filters).map(|()| true),
        Command::Audit(Audit::Verify) => audit::verify(&options),
        Command::Tool(Tool::List) => tools::list(&options).await.map(|()| true),
        Command::Tool(Tool::New {
            name,
            decoder,
            language,
        }) => scaffold::write(&name, decoder, language).map(|()| true),
        Command::Tool(Tool::Check(arguments)) => check::run(&options, arguments).await,
        Command::Tool(Tool::Add { file }) => add::run(&options, &file).await,
        Command::Doctor { path } => doctor::run(&options, path.as_deref()).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut help::command(), "filecell", &mut script);
            print::bytes(&script)?;
            Ok(true)
        }
    }
}

/// To standard error, since standard output may be the protocol's.
pub fn start_diagnostics() {
    start_logging(false);
}

fn start_logging(with_backtraces: bool) {
    let level = std::env::var("FILECELL_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(LevelFilter::WARN);
    let format = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let mut own = tracing_subscriber::filter::Targets::new().with_target("filecell", level);
    if with_backtraces {
        own = own.with_target(filecell_host::sandbox::BACKTRACE_TARGET, LevelFilter::DEBUG);
    }
    let _ = tracing_subscriber::registry()
        .with(format)
        .with(own)
        .try_init();
}
