//! Running a statement. SQLite itself says which tables and columns it needs, as it prepares it.

use crate::database::{Database, reason};
use crate::load::{self, Loaded};
use crate::rows::{MAX_CELL_BYTES, Writer};
use crate::source::{Found, Source};
use crate::{QueryTable, describe, fitted, note_bytes, sql};
use filecell_paging::{count, line_budget, payload_budget};
use filecell_sdk::{Answer, Error};
use filecell_table::composed;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::ValueRef;
use std::collections::HashSet;
use std::sync::mpsc;

const ONLY_SELECT: &str = "only a SELECT can be run, and it changes nothing; with no sql the tables and columns are listed";

struct Query<'a> {
    arguments: &'a QueryTable,
    database: Database,
    /// The first is the one that `path` names.
    sources: Vec<Source>,
    /// By the names that the statement uses.
    tables: Vec<(String, Found)>,
    loaded: Loaded,
}

/// What preparing a statement shows.
struct Plan {
    header: Vec<String>,
    /// By table and column.
    reads: HashSet<(String, String)>,
}

pub fn run(
    arguments: &QueryTable,
    sql: &str,
    source: Source,
    database: Database,
) -> Result<Answer, Error> {
    // What is loaded is composed. A SQLite file's text is as it was stored.
    let is_loaded = source.snapshot.is_none();
    let sql = if is_loaded { composed(sql) } else { sql.into() };
    let text = sql::Text::new(&sql);
    let mut query = Query {
        arguments,
        database,
        sources: vec![source],
        tables: Vec::new(),
        loaded: Loaded::default(),
    };
    let plan = query.plan(&sql)?;
    let (divides, may_join_on) = (text.has_operator('/'), text.may_join_on());
    for entry @ (alias, found) in &query.tables {
        let is_wanted = |name: &String| {
            plan.reads.contains(&(alias.clone(), name.clone())) || may_join_on(name)
        };
        let wanted = Vec::from_iter(
            (0..found.table.columns.len())
                .filter(|place| is_wanted(&found.table.columns[*place].name)),
        );
        let notes_before = query.loaded.notes.len();
        query.loaded.add(
            &query.database,
            &query.sources[0].path,
            entry,
            &wanted,
            divides,
        )?;
        if query.tables.len() > 1 {
            query.loaded.notes[notes_before..]
                .iter_mut()
                .for_each(|note| *note = format!("{}: {note}", filecell_table::quoted(alias)));
        }
    }
    // 1000.1 - 1000 is 0.100000000000023 in floats. Where only short decimals are added and
    // multiplied, the true result is short too, and the noise is bounded by their size.
    let is_short =
        is_loaded && !divides && !text.has_word("avg") && !query.loaded.has_long_decimals;
    let noise = if is_short {
        (query.loaded.magnitude * f64::EPSILON).min(1e-7)
    } else {
        0.0
    };
    let answer = query.answer(
        &if is_loaded {
            text.with_real_shares()
        } else {
            sql.to_string()
        },
        &plan.header,
        noise,
    );
    query.sources.iter().try_for_each(Source::check_unchanged)?;
    answer
}

impl Query<'_> {
    /// Prepares it until no table is missing. Those that are added have no rows yet.
    fn plan(&mut self, sql: &str) -> Result<Plan, Error> {
        let mut tried = HashSet::new();
        loop {
            let error = match self.prepare(sql) {
                Ok(Some(plan)) => return Ok(plan),
                Ok(None) => return Err(Error::argument("sql", ONLY_SELECT)),
                Err(error) => error,
            };
            match reason(&error).strip_prefix("no such table: ") {
                Some(name) if tried.insert(name.to_owned()) && self.add_table(name)? => {}
                _ => return Err(self.failure(&error)),
            }
        }
    }

    /// `None` if it is anything but a SELECT.
    fn prepare(&mut self, sql: &str) -> rusqlite::Result<Option<Plan>> {
        let (sender, actions) = mpsc::channel();
        let connection = &mut self.database.connection;
        // Some pragmas act as they are prepared, so these are refused and not just noted.
        connection.authorizer(Some(move |context: AuthContext<'_>| match context.action {
            AuthAction::Read {
                table_name,
                column_name,
            } => {
                let _ = sender.send(Some((table_name.to_owned(), column_name.to_owned())));
                Authorization::Allow
            }
            AuthAction::Pragma { .. }
            | AuthAction::Attach { .. }
            | AuthAction::Detach { .. }
            | AuthAction::Transaction { .. }
            | AuthAction::Savepoint { .. } => {
                let _ = sender.send(None);
                Authorization::Deny
            }
            _ => Authorization::Allow,
        }))?;
        let prepared = connection.prepare(sql).map(|statement| {
            let is_select = statement.readonly() && statement.column_count() > 0;
            is_select.then(|| statement.column_names().map(Into::into).collect())
        });
        connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
        let Some(reads) = actions.try_iter().collect() else {
            return Ok(None);
        };
        Ok(prepared?.map(|header| Plan { header, reads }))
    }

    /// False if nothing has this name.
    fn add_table(&mut self, name: &str) -> Result<bool, Error> {
        if self.sources[0].snapshot.is_some() && self.database.add_alias(name, "main", name)? {
            return Ok(true);
        }
        let found = match self.sources[0].table(name)? {
            None if name.contains(['.', '/']) => {
                let (source, inner) = self.open_joined(name)?;
                let (schema, found) = (self.database.attach(&source)?, source.table(inner)?);
                self.sources.push(source);
                if let Some(schema) = schema {
                    return self.database.add_alias(name, &schema, inner);
                }
                found
            }
            found => found,
        };
        let Some(found) = found else { return Ok(false) };
        load::create(&self.database, name, &found, |_| "")?;
        self.tables.push((name.into(), found));
        Ok(true)
    }

    /// A path, or a path and one of its tables, as in `budget.xlsx/Costs`.
    fn open_joined<'n>(&self, name: &'n str) -> Result<(Source, &'n str), Error> {
        let open = |path| Source::open_joined(path, self.arguments.encoding.as_deref());
        match (open(name), name.rsplit_once('/')) {
            (Err(error @ (Error::NotFound(_) | Error::NotDirectory(_))), Some((path, inner))) => {
                Ok((open(path).map_err(|_| error)?, inner))
            }
            (source, _) => Ok((source?, "t")),
        }
    }

    fn failure(&self, error: &rusqlite::Error) -> Error {
        self.database.fault(error).unwrap_or_else(|| {
            // Why a column is text matters more than the list of them.
            let causes = Vec::from_iter(
                self.loaded
                    .notes
                    .iter()
                    .filter(|note| note.contains("stays text"))
                    .map(|note| note.trim_end_matches('.')),
            );
            let help = if causes.is_empty() {
                describe::summary(&self.sources[0], &self.database, &self.tables)
            } else {
                causes.join(". ")
            };
            Error::argument("sql", format!("{}. {help}", reason(error)))
        })
    }

    fn answer(&self, sql: &str, header: &[String], noise: f64) -> Result<Answer, Error> {
        let version = self
            .sources
            .iter()
            .fold(0, |all: u64, source| all.rotate_left(7) ^ source.version);
        let start = self.arguments.start(version)?;
        let notes = fitted(
            self.sources
                .iter()
                .flat_map(|source| source.notes.clone())
                .chain(self.loaded.notes.clone()),
        );
        let room = payload_budget(
            self.arguments,
            note_bytes(&notes) + Writer::NOTE_BYTES + self.sources[0].path.len() + 60,
        );
        let mut writer = Writer::new((room / 2 / header.len()).clamp(16, MAX_CELL_BYTES), noise);
        let mut payload = writer.line(header.iter().map(|name| ValueRef::Text(name.as_bytes())));

        let mut statement = self
            .database
            .connection
            .prepare(sql)
            .map_err(|error| self.failure(&error))?;
        let mut rows = statement.query([]).map_err(|error| self.failure(&error))?;
        let (mut done, mut has_more) = (0, false);
        while let Some(row) = rows.next().map_err(|error| self.failure(&error))? {
            if done >= start {
                let line = writer.line(
                    (0..header.len()).map(|column| row.get_ref(column).unwrap_or(ValueRef::Null)),
                );
                has_more = payload.len() + line.len() > room || done - start >= line_budget();
                if has_more {
                    break;
                }
                payload.push_str(&line);
            }
            done += 1;
        }
        if payload.len() > room || (has_more && done == start) {
            return Err(Error::argument(
                "sql",
                format!(
                    "one row of its {} columns is more than an answer holds; select fewer",
                    header.len()
                ),
            ));
        }
        let range = match (start, has_more) {
            (0, false) => format!("{}.", count(done, "row")),
            (_, false) => format!("Rows {}-{done} of {done}.", start + 1),
            (_, true) => format!("Rows {}-{done}; there are more.", start + 1),
        };
        let answer = Answer::text(payload)
            .note(range)
            .notes(writer.notes())
            .notes(notes);
        Ok(if has_more {
            answer.next(&self.arguments.continued(&self.sources[0], version, done))
        } else {
            answer
        })
    }
}
