//! `filecell audit`

mod filter;
mod rows;

pub(super) use rows::row;

use super::args::Filters;
use super::options::Options;
use super::print;
use anyhow::{Context, ensure};
use filecell_contract::names::escape;
use filecell_host::audit::{self, MergedRecords};
use filecell_host::state;
use filter::{Filter, Sought};
use rows::Intents;
use serde_json::{Value, json};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

/// The log is polled, since it may be on a volume that other machines write to.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

fn text<'a>(record: &'a Value, field: &str) -> &'a str {
    record[field].as_str().unwrap_or_default()
}

pub(super) fn is_failure(record: &Value) -> bool {
    !matches!(text(record, "outcome"), "ok" | "pending")
}

/// In order of time. The state folder need not have a log.
pub(super) fn for_each_record(state: &Path, mut visit: impl FnMut(Value)) -> anyhow::Result<()> {
    let folder = state.join(state::AUDIT);
    let unreadable = || format!("cannot read the audit log in {folder:?}");
    let mut records = match MergedRecords::open(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        records => records.with_context(unreadable)?,
    };
    while let Some(record) = records.next_record().with_context(unreadable)? {
        visit(record);
    }
    Ok(())
}

/// Refuses a caller that the log has never seen.
pub(super) fn check_caller(options: &Options, caller: &str) -> anyhow::Result<()> {
    let mut sought = Sought::new("caller", caller);
    for place in options.states()? {
        for_each_record(&place.state, |record| sought.look_at(&record))?;
    }
    sought.check()
}

pub(super) fn show(options: &Options, filters: &Filters) -> anyhow::Result<()> {
    let (folder, filter) = (options.audit_folder()?, Filter::new(options, filters)?);
    let unreadable = || format!("cannot read {folder:?}");
    if !folder.try_exists().with_context(unreadable)? {
        print::diagnostic(&format!("There is no audit log in {folder:?} yet."));
        if !filters.follow {
            return Ok(());
        }
    }
    let (mut records, mut sought) = (MergedRecords::default(), filter.sought());
    let (mut has_workspace, mut has_others) = (false, false);
    let mut print_all = || {
        let mut printer = Printer::new(&filter, filters, options.flags.json)?;
        loop {
            match records.catch_up(&folder) {
                Err(error) if filters.follow && error.kind() == io::ErrorKind::NotFound => {}
                other => other?,
            }
            while let Some(record) = records.next_record()? {
                let is_in_workspace = filter.is_in_workspace(&record);
                has_workspace |= is_in_workspace;
                has_others |= !is_in_workspace;
                sought.iter_mut().for_each(|sought| sought.look_at(&record));
                printer.add(record)?;
            }
            if !filters.follow {
                return printer.finish();
            }
            printer.out.flush()?;
            std::thread::sleep(FOLLOW_INTERVAL);
        }
    };
    match print_all() {
        // The reader has had enough, so the rest of the log was not looked at.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
        printed => printed.with_context(unreadable)?,
    }
    if records.unreadable > 0 {
        print::diagnostic(&format!(
            "Lines skipped: {}. {}.",
            records.unreadable,
            records.unreadable_examples.join("; ")
        ));
    }
    match options.narrowed_place()?.filter(|_| !has_workspace) {
        Some(place) if !place.exists() => return Err(place.unknown(options)),
        Some(place) if has_others => print::diagnostic(&format!(
            "No record has the workspace {:?}. Leave --workspace out to see the others in this log.",
            place.name
        )),
        _ => {}
    }
    sought.iter().try_for_each(Sought::check)
}

struct Printer<'a> {
    out: BufWriter<io::StdoutLock<'static>>,
    filter: &'a Filter<'a>,
    code_points: bool,
    /// `None` for JSON, which keeps every record.
    intents: Option<Intents>,
}

impl<'a> Printer<'a> {
    fn new(filter: &'a Filter<'a>, filters: &Filters, as_json: bool) -> io::Result<Self> {
        let mut out = BufWriter::new(io::stdout().lock());
        if !as_json {
            writeln!(out, "{}", rows::heading())?;
        }
        Ok(Self {
            out,
            filter,
            code_points: filters.code_points,
            intents: (!as_json).then(Intents::default),
        })
    }

    fn add(&mut self, record: Value) -> io::Result<()> {
        match &mut self.intents {
            Some(intents) => intents
                .fold(record)
                .iter()
                .try_for_each(|record| self.row(record)),
            None if self.filter.matches(&record) => {
                writeln!(self.out, "{}", print::json_text(&record))
            }
            None => Ok(()),
        }
    }

    fn row(&mut self, record: &Value) -> io::Result<()> {
        if !self.filter.matches(record) {
            return Ok(());
        }
        writeln!(self.out, "{}", row(record, self.code_points))
    }

    fn finish(mut self) -> io::Result<()> {
        for intent in self.intents.take().unwrap_or_default().unfinished() {
            self.row(&intent)?;
        }
        self.out.flush()
    }
}

pub(super) fn verify(options: &Options) -> anyhow::Result<bool> {
    let folder = options.audit_folder()?;
    let absent = format!(
        "there is no audit log in {folder:?}; give the --workspace or --state that the server has"
    );
    ensure!(folder.try_exists().unwrap_or(true), absent);
    let chains = audit::verify(&folder, options.config.audit_key()?.as_deref())
        .with_context(|| format!("cannot read the audit log in {folder:?}"))?;
    ensure!(!chains.is_empty(), absent);
    let intact = chains.iter().all(|chain| chain.fault.is_none());
    if options.flags.json {
        print::json(&json!({ "ok": intact, "chains": chains }))?;
        return Ok(intact);
    }
    for chain in &chains {
        let name = escape(chain.chain.as_bytes());
        match &chain.fault {
            Some(fault) => print::line(format!(
                "chain {name}: BROKEN: {fault} (intact records before it: {})",
                chain.records
            ))?,
            None => print::line(format!(
                "chain {name}: ok, records: {}, head {}",
                chain.records, chain.head
            ))?,
        }
        chain
            .notes
            .iter()
            .try_for_each(|note| print::line(format!("  note: {note}")))?;
    }
    Ok(intact)
}
