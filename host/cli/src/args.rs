//! The command line. This one definition feeds parsing, help and completions.

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use filecell_host::config::BlockKind;
use filecell_host::failure::ErrorCode;
use std::path::PathBuf;

/// Sandboxed file tools for AI agents.
#[derive(Parser)]
#[command(
    name = "filecell",
    version,
    after_help = "\
Examples:
  filecell call read path=README.md
  filecell serve --workspace ~/project
  filecell ingest photo.jpg --workspace ~/project
  filecell audit show --outcome not_found --since 1h
  filecell changes --caller chat-7 --since yesterday
  filecell doctor uploads/bill.pdf

Exit status: 0 for success, 1 for a tool error or a failed check, 2 for usage or set-up."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Common options")]
pub(crate) struct Common {
    /// The directory that tools are confined to, a name under [workspaces], or tenant:NAME [default: ., but serve has none]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub workspace: Option<PathBuf>,
    /// The folder for the audit log, the outbox, the undo history and the kept text [default: one in the user's state directory]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub state: Option<PathBuf>,
    /// A TOML configuration; flags add to it and override it
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Recognise the text of scans and photos, with the PP-OCR models in this folder
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub ocr: Option<PathBuf>,
    /// Load a third party's tool or decoder
    #[arg(long, global = true, value_name = "FILE.wasm")]
    pub tool: Vec<PathBuf>,
    /// Let a tool stage effects, such as stamp=attach,write
    #[arg(long, global = true, value_name = "TOOL=EFFECTS")]
    pub grant: Vec<String>,
    /// Offer write_file, edit_file and copy_file
    #[arg(long, global = true)]
    pub allow_write: bool,
    /// Offer move_file, delete_file and undo_change
    #[arg(long, global = true)]
    pub allow_manage: bool,
    /// Offer only these tools
    #[arg(long, global = true, value_name = "TOOLS", value_delimiter = ',')]
    pub offer: Option<Vec<String>>,
    /// Send these blocks to every client, also one that is not known to pass them on to its model
    #[arg(long, global = true, value_name = "BLOCKS", value_delimiter = ',')]
    pub send: Vec<BlockKind>,
    /// Send these blocks to no client, and say so in words
    #[arg(long, global = true, value_name = "BLOCKS", value_delimiter = ',')]
    pub omit: Vec<BlockKind>,
    /// Deny more paths, in gitignore syntax
    #[arg(long, global = true, value_name = "PATTERN")]
    pub deny: Vec<String>,
    /// Show another folder, read-only, as NAME/ in the workspace
    #[arg(long, global = true, value_name = "NAME=DIR")]
    pub mount: Vec<String>,
    /// Set a limit, such as time=2s or memory=64MiB
    #[arg(long, global = true, value_name = "NAME=VALUE")]
    pub limit: Vec<String>,
    /// Show where a tool or decoder crashed, as RUST_BACKTRACE=1 does
    #[arg(long, global = true)]
    pub backtrace: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make one tool call
    #[command(after_help = "\
Examples:
  filecell call read path=report.pdf pages=2-5
  filecell call search '{\"pattern\": \"Invoice \\\\d+\", \"glob\": \"*.pdf\"}'

The payload goes to standard output; notes and errors go to standard error.")]
    Call {
        /// The tool; `filecell tool list` shows them
        #[arg(value_name = "TOOL")]
        name: String,
        /// KEY=VALUE pairs, or one JSON object, or - to read that from standard input
        arguments: Vec<String>,
        /// Who the audit log says called
        #[arg(long, default_value = "cli")]
        caller: String,
    },
    /// Serve MCP over standard input and output, or over HTTP
    #[command(after_help = "\
Examples:
  filecell serve --workspace ~/project --allow-write
  FILECELL_TOKEN=$(openssl rand -hex 32) filecell serve --workspace ~/project --http 8787
  filecell serve --config filecell.toml --http 0.0.0.0:8787

Over HTTP, SIGHUP reloads the configuration.")]
    Serve {
        /// Serve Streamable HTTP here. A port alone means loopback
        #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "8787")]
        http: Option<String>,
        /// Who the audit log says called, where no token says [default: mcp]
        #[arg(long)]
        caller: Option<String>,
    },
    /// Print a signed token for the tenant that --workspace names
    #[command(after_help = "\
Example:
  filecell token --config filecell.toml --workspace acme --caller chat-7 --ingest --for 15m")]
    Token(Token),
    /// Copy a file into the workspace's uploads/, and print the hint for the model
    #[command(after_help = "\
Examples:
  filecell ingest /var/lib/chat/media/photo.jpg --from /var/lib/chat/media --workspace ~/project
  curl -s \"$URL\" | filecell ingest - --name bill.pdf")]
    Ingest(Ingest),
    /// Decode the workspace's documents now and keep their text, so that no search has to wait
    #[command(after_help = "\
Examples:
  filecell index --workspace ~/project
  filecell index uploads --config filecell.toml --workspace tenant:acme

Give it the server's --state or --config, and the same decoders, OCR models and limits.")]
    Index {
        /// A folder or a file in the workspace
        #[arg(default_value = ".")]
        path: String,
        /// Who the audit log says indexed it
        #[arg(long, default_value = "cli")]
        caller: String,
    },
    /// List the changes that tools made to files, and whether each is undone
    #[command(after_help = "\
Examples:
  filecell changes --workspace ~/project --diff
  filecell changes --config filecell.toml --caller chat-7 --since yesterday --until today")]
    Changes(Changes),
    /// Take back a change, or all of one caller's
    #[command(after_help = "\
Examples:
  filecell undo --workspace ~/project
  filecell undo 17-3fa92c
  filecell undo --config filecell.toml --caller chat-7 --all --dry-run

A change's id is in its receipt, and in `filecell changes`.")]
    Undo(Undo),
    /// Empty the queue of attachments by hand
    #[command(subcommand)]
    Outbox(Outbox),
    /// List or erase tenants
    #[command(subcommand)]
    Tenant(Tenant),
    /// Compile every tool and decoder into the cache, so that no first call waits for that
    Prepare,
    /// Read or check the audit log
    #[command(subcommand)]
    Audit(Audit),
    /// List, start, check or add tools
    #[command(subcommand)]
    Tool(Tool),
    /// Find out whether it is the model or the tool
    #[command(after_help = "\
Examples:
  filecell doctor                      what in this workspace could trip a model
  filecell doctor uploads/bill.pdf     each step that the resolver takes, with bytes")]
    Doctor {
        /// A path as the model wrote it
        path: Option<String>,
    },
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  filecell completions bash > ~/.local/share/bash-completion/completions/filecell"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct Token {
    /// Who the audit log says called
    #[arg(long, value_name = "WHO")]
    pub caller: String,
    /// Let it upload
    #[arg(long)]
    pub ingest: bool,
    /// Let it list, fetch and acknowledge queued attachments
    #[arg(long)]
    pub outbox: bool,
    /// How long it is valid
    #[arg(long = "for", value_name = "TIME", default_value = "1h", value_parser = humantime::parse_duration)]
    pub lifetime: std::time::Duration,
}

#[derive(Args)]
pub(crate) struct Ingest {
    /// The file, or - for standard input
    pub file: PathBuf,
    /// The name to store it under [default: the file's own]
    #[arg(long, required_if_eq("file", "-"))]
    pub name: Option<String>,
    /// Refuse a FILE that is not inside this folder; a relative FILE is taken from there
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub from: Option<PathBuf>,
    /// Who the audit log says sent it
    #[arg(long, default_value = "cli")]
    pub caller: String,
}

#[derive(Args)]
pub(crate) struct Period {
    /// Only from this time on: 2026-01-31, "2026-01-31 09:00", yesterday, or 2h for two hours ago. Without an offset it is UTC
    #[arg(long, value_name = "TIME", value_parser = super::time::parse, allow_hyphen_values = true)]
    since: Option<String>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = super::time::parse, allow_hyphen_values = true)]
    until: Option<String>,
}

impl Period {
    /// `time` is as records write it.
    pub fn covers(&self, time: &str) -> bool {
        self.since.as_deref().is_none_or(|since| since <= time)
            && self.until.as_deref().is_none_or(|until| time < until)
    }
}

#[derive(Args)]
pub(crate) struct Changes {
    /// Only this caller's
    #[arg(long)]
    pub caller: Option<String>,
    #[command(flatten)]
    pub period: Period,
    /// Also show the lines that each added and removed
    #[arg(long)]
    pub diff: bool,
}

#[derive(Args)]
pub(crate) struct Undo {
    /// The change's id [default: the latest that is not yet undone]
    pub change: Option<String>,
    /// Only a change that this caller made
    #[arg(long)]
    pub caller: Option<String>,
    /// All of that caller's changes, newest first
    #[arg(long, requires = "caller", conflicts_with = "change")]
    pub all: bool,
    /// Only say what would be undone, and what could not be
    #[arg(long)]
    pub dry_run: bool,
    /// Who the audit log says undid it
    #[arg(long, value_name = "WHO", default_value = "cli")]
    pub by: String,
}

#[derive(Subcommand)]
pub(crate) enum Outbox {
    /// List the attachments that wait to be sent, oldest first
    List,
    /// Write an attachment to standard output. It stays queued
    Get {
        id: String,
        /// Who the audit log says fetched it
        #[arg(long, value_name = "WHO", default_value = "cli")]
        by: String,
    },
    /// Remove attachments from the outbox, and log them as delivered
    Ack {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Who the audit log says delivered them
        #[arg(long, value_name = "WHO", default_value = "cli")]
        by: String,
    },
}

#[derive(Subcommand)]
pub(crate) enum Tenant {
    /// Show what each tenant stores, and when it was last used
    List,
    /// Remove a tenant's files, history, kept text and queued attachments for good, and revoke its tokens. The audit log stays
    Erase {
        name: String,
        /// Go ahead. Without it, only say what would be removed
        #[arg(long)]
        yes: bool,
        /// Who the audit log says erased it
        #[arg(long, value_name = "WHO", default_value = "cli")]
        by: String,
    },
}

fn outcomes() -> PossibleValuesParser {
    let codes = ErrorCode::ALL.iter().map(|code| code.as_str());
    PossibleValuesParser::new(["ok", "error", "pending"].into_iter().chain(codes))
}

#[derive(Subcommand)]
pub(crate) enum Audit {
    /// Show the records of all chains, in order of time
    #[command(after_help = "\
Examples:
  filecell audit show --tool read --outcome not_found --code-points
  filecell audit show --since 2h --retryable --json
  filecell audit show --config filecell.toml --workspace tenant:acme --path uploads/bill.pdf")]
    Show(Filters),
    /// Check that no record was changed, removed or reordered
    Verify,
}

#[derive(Args)]
pub(crate) struct Filters {
    /// Only this outcome: ok, an error code, or error for every code
    #[arg(long, value_parser = outcomes(), hide_possible_values = true)]
    pub outcome: Option<String>,
    /// Only failures that a retry could help; with =false, only the others
    #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    pub retryable: Option<bool>,
    /// Only this caller
    #[arg(long)]
    pub caller: Option<String>,
    /// Only calls that asked for, opened or changed this file, or anything in this folder
    #[arg(long)]
    pub path: Option<String>,
    #[command(flatten)]
    pub period: Period,
    /// Show characters that are not plain ASCII as code points
    #[arg(long)]
    pub code_points: bool,
    /// Go on showing records as they are written
    #[arg(long, short)]
    pub follow: bool,
}

#[derive(Subcommand)]
pub(crate) enum Tool {
    /// Show the tools that are offered, their grants, and the decoders
    List,
    /// Write a folder with a small working tool
    #[command(after_help = "\
Examples:
  filecell tool new word_count
  filecell tool new word_count --language python")]
    New {
        /// The tool's name, which is also the folder's
        name: String,
        /// Write a decoder instead, which is in Rust
        #[arg(long)]
        decoder: bool,
        /// The language to write it in
        #[arg(long, value_enum, default_value_t)]
        language: Language,
    },
    /// Inspect a component, and try it on a scratch workspace of awkward files
    #[command(after_help = "\
Examples:
  filecell tool check word_count.wasm
  filecell tool check --sample a.cards --sample b.cards cards.wasm
  filecell tool check --fuzz 30 --seed 1 word_count.wasm")]
    Check(Check),
    /// Show what a component is and asks for, and pin it in the configuration
    #[command(after_help = "\
Examples:
  filecell tool add word_count.wasm --config filecell.toml
  filecell tool add stamp.wasm --grant stamp=write

The configuration is filecell.toml unless --config names another, and is made if it is missing.")]
    Add {
        /// The component
        file: PathBuf,
    },
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(crate) enum Language {
    #[default]
    Rust,
    Python,
    Javascript,
}

#[derive(Args)]
pub(crate) struct Check {
    /// The component
    pub file: PathBuf,
    /// A file that it should read. It is tried whole, to its last page, and then damaged
    #[arg(long, value_name = "FILE")]
    pub sample: Vec<PathBuf>,
    /// Also drive it for this long with arguments generated from its schema
    #[arg(long, value_name = "SECONDS")]
    pub fuzz: Option<u32>,
    /// The seed of those arguments [default: random, and printed]
    #[arg(long, value_name = "N", requires = "fuzz")]
    pub seed: Option<u64>,
    /// Try only these arguments, as an earlier check printed them
    #[arg(long, value_name = "JSON", conflicts_with = "fuzz")]
    pub replay: Option<String>,
}
