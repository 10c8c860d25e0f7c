//! What a file has to query: its tables, their columns and a few rows.

use crate::database::{Database, reason};
use crate::load::as_sql;
use crate::rows::Writer;
use crate::source::{Found, Source};
use crate::sql::identifier;
use crate::{QueryTable, fitted, note_bytes};
use filecell_paging::{Deadline, count, line_budget, payload_budget};
use filecell_sdk::{Answer, Error};
use filecell_table::{Value, quoted};
use rusqlite::types::ValueRef;

const SAMPLE_ROWS: usize = 3;
const MAX_CELL_BYTES: usize = 100;
const MAX_SUMMARY_BYTES: usize = 1500;

#[derive(Default)]
struct Description {
    name: String,
    row_count: u64,
    /// With their types.
    columns: Vec<(String, &'static str)>,
    rows: Vec<String>,
    notes: Vec<String>,
}

/// As it must be written in SQL, on one line.
fn spelled(name: &str) -> String {
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && name.starts_with(|c: char| !c.is_ascii_digit());
    // SAFETY: it reads so many bytes, and keeps nothing.
    let is_keyword = is_word
        && unsafe { rusqlite::ffi::sqlite3_keyword_check(name.as_ptr().cast(), name.len() as _) }
            != 0;
    Writer::new(300, 0.0).text(&if is_word && !is_keyword {
        name.into()
    } else {
        identifier(name)
    })
}

fn of_loaded(found: &Found, writer: &mut Writer) -> Result<Description, Error> {
    let (table, part) = (&*found.table, &*found.part);
    let profiles = filecell_table::profile(part, table, &Vec::from_iter(0..table.columns.len()))?;
    let (indexes, mut rows) = (
        Vec::from_iter(table.columns.iter().map(|column| column.index)),
        Vec::new(),
    );
    table.scan(part, &indexes, |row| {
        let values = indexes.iter().zip(&profiles).map(|(column, profile)| {
            row.get(*column)
                .map_or(Value::Null, |cell| profile.reading.value(cell))
        });
        rows.push(writer.line(Vec::from_iter(values).iter().map(as_sql)));
        rows.len() < SAMPLE_ROWS
    })?;
    Ok(Description {
        name: found.name.clone(),
        row_count: table.row_count,
        columns: table
            .columns
            .iter()
            .zip(&profiles)
            .map(|(column, profile)| (column.name.clone(), profile.reading.name()))
            .collect(),
        rows,
        notes: [part.notes(), table.notes.clone()]
            .into_iter()
            .chain(profiles.into_iter().map(|profile| profile.notes))
            .flatten()
            .collect(),
    })
}

fn type_name(declared: &str) -> &'static str {
    let has = |words: &[&str]| {
        words
            .iter()
            .any(|word| declared.to_uppercase().contains(word))
    };
    match () {
        () if has(&["DATE", "TIME"]) => "date",
        () if has(&["CHAR", "CLOB", "TEXT"]) => "text",
        () if has(&["INT", "REAL", "FLOA", "DOUB", "NUM", "DEC", "BOOL"]) => "number",
        () if has(&["BLOB"]) => "bytes",
        () => "any",
    }
}

fn of_stored(database: &Database, name: &str, writer: &mut Writer) -> Result<Description, Error> {
    let (connection, table) = (&database.connection, identifier(name));
    let mut description = Description {
        name: name.into(),
        ..Description::default()
    };
    let mut read = || {
        description.row_count =
            connection.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| {
                row.get::<_, i64>(0)
            })? as u64;
        let mut statement =
            connection.prepare(&format!("SELECT * FROM {table} LIMIT {SAMPLE_ROWS}"))?;
        let width = statement.column_count();
        let lines = statement.query_map([], |row| {
            Ok(writer.line((0..width).map(|column| row.get_ref(column).unwrap_or(ValueRef::Null))))
        })?;
        lines.collect::<rusqlite::Result<_>>()
    };
    match read() {
        Ok(rows) => {
            description.rows = rows;
            description.columns = database
                .columns(name)?
                .into_iter()
                .map(|(name, declared)| (name, type_name(&declared)))
                .collect();
        }
        // A view or a virtual table can need what only its own program has.
        Err(error) => description.notes.push(database.fault(&error).map_or_else(
            || Ok(format!("It cannot be queried: {}.", reason(&error))),
            Err,
        )?),
    }
    Ok(description)
}

impl Description {
    /// Within about `room` bytes.
    fn text(&self, is_first: bool, room: usize) -> String {
        let alias = if is_first { " (or t)" } else { "" };
        let size = if self.columns.is_empty() {
            String::new()
        } else {
            format!(", {}", count(self.row_count, "row"))
        };
        let mut text = format!("Table {}{alias}{size}\n", spelled(&self.name));
        for (place, (name, kind)) in self.columns.iter().enumerate() {
            let entry = format!("{} ({kind})", spelled(name));
            if text.len() + entry.len() + 40 > room {
                return text + &format!("and {} more columns\n", self.columns.len() - place);
            }
            text.push_str(&entry);
            text.push(if place + 1 < self.columns.len() {
                '\t'
            } else {
                '\n'
            });
        }
        for row in &self.rows {
            if text.len() + row.len() <= room {
                text.push_str(row);
            }
        }
        text
    }
}

fn no_tables(source: &Source) -> Answer {
    let advice = if filecell_sdk::is_offered("read") {
        " For its text, use read."
    } else {
        ""
    };
    Answer::default()
        .note(format!("No table was found in it.{advice}"))
        .notes(fitted(source.part_notes()))
}

pub fn run(arguments: &QueryTable, source: &Source, database: &Database) -> Result<Answer, Error> {
    let (start, deadline) = (arguments.start(source.version)? as usize, Deadline::start());
    let (stored, loaded) = (database.tables("main")?, source.tables(usize::MAX)?);
    let total = stored.len() + loaded.len();
    if total == 0 {
        return Ok(no_tables(source));
    }
    let (mut writer, mut payload, mut notes) = (
        Writer::new(MAX_CELL_BYTES, 0.0),
        String::new(),
        source.notes.clone(),
    );
    let mut done = start;
    while done < total && (done == start || !deadline.is_near()) {
        let description = match stored.get(done) {
            Some(name) => of_stored(database, name, &mut writer)?,
            None => of_loaded(&loaded[done], &mut writer)?,
        };
        let label = if total > 1 {
            format!("{}: ", quoted(&description.name))
        } else {
            String::new()
        };
        let own_notes = fitted(
            description
                .notes
                .iter()
                .map(|note| format!("{label}{note}")),
        );
        let room = payload_budget(
            arguments,
            note_bytes(&notes)
                + note_bytes(&own_notes)
                + Writer::NOTE_BYTES
                + source.path.len()
                + 60,
        );
        let text = description.text(done == 0, if done == start { room } else { usize::MAX });
        let lines = (done - start + 1) * (SAMPLE_ROWS + 3) + notes.len() + own_notes.len();
        if done > start && (payload.len() + text.len() + 1 > room || lines as u64 > line_budget()) {
            break;
        }
        payload = if done == start {
            text
        } else {
            format!("{payload}\n{text}")
        };
        notes.extend(own_notes);
        done += 1;
    }
    let answer = Answer::text(payload).notes(writer.notes()).notes(notes);
    if done >= total {
        return Ok(answer);
    }
    let range = format!("Tables {}-{done} of {total}.", start + 1);
    Ok(answer
        .note(range)
        .next(&arguments.continued(source, source.version, done as u64)))
}

/// The tables and columns that exist, for an error. Those that the statement `used` come first.
pub fn summary(source: &Source, database: &Database, used: &[(String, Found)]) -> String {
    let entry = |name: &str, columns: &mut dyn Iterator<Item = &String>| {
        format!(
            "{} ({})",
            spelled(name),
            Vec::from_iter(columns.map(|name| spelled(name))).join(", ")
        )
    };
    let loaded = |name: &str, found: &Found| {
        entry(
            name,
            &mut found.table.columns.iter().map(|column| &column.name),
        )
    };
    let mut entries = Vec::from_iter(used.iter().map(|(alias, found)| loaded(alias, found)));
    for found in source.opened_tables() {
        if !used
            .iter()
            .any(|(_, other)| std::rc::Rc::ptr_eq(&other.table, &found.table))
        {
            entries.push(loaded(&found.name, &found));
        }
    }
    entries.extend(source.unopened().map(spelled));
    for name in database.tables("main").unwrap_or_default() {
        entries.push(entry(
            &name,
            &mut database
                .columns(&name)
                .unwrap_or_default()
                .iter()
                .map(|(name, _)| name),
        ));
    }
    let list = entries.join("; ");
    match list.floor_char_boundary(MAX_SUMMARY_BYTES) {
        0 => "No table was found in the file".into(),
        end if end < list.len() => format!(
            "The tables: {}\u{2026} With no sql, all are listed",
            &list[..end]
        ),
        _ => format!("The tables: {list}"),
    }
}
