//! `query_table`: one SQLite `SELECT` on the tables of a file.

mod database;
mod describe;
mod functions;
mod load;
mod query;
mod rows;
mod source;
mod sql;
mod vfs;

use database::Database;
use filecell_sdk::{Answer, Error, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use source::Source;

/// Count, add up, filter or join rows exactly, with one SQLite SELECT on a spreadsheet, CSV, JSON,
/// SQLite or Parquet file, or on a document's tables. Leave sql out to see the tables and columns.
#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct QueryTable {
    /// The file, relative to the workspace.
    path: String,
    /// The first table is t. Others go by name, and another file by its path in double quotes.
    sql: Option<String>,
    /// The encoding of text that is not UTF-8, such as "windows-1252".
    encoding: Option<String>,
    /// Where to go on, from the previous answer.
    cursor: Option<String>,
}

impl Tool for QueryTable {
    const NAME: &str = "query_table";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        let source = Source::open(&self.path, self.encoding.as_deref())?;
        let database = Database::open(&source)?;
        match self
            .sql
            .as_deref()
            .map(str::trim)
            .filter(|sql| !sql.is_empty())
        {
            Some(sql) => query::run(&self, sql, source, database),
            None => describe::run(&self, &source, &database),
        }
    }
}

impl QueryTable {
    /// How many rows or tables the earlier answers had. `version` stands for all that is queried.
    fn start(&self, version: u64) -> Result<u64, Error> {
        let Some(cursor) = &self.cursor else {
            return Ok(0);
        };
        match filecell_paging::cursor::decode::<(u64, u64)>(self.scope(), cursor)? {
            (earlier, done) if earlier == version => Ok(done),
            _ => Err(Error::argument(
                "cursor",
                "a file has changed since it was made; leave it out and query again",
            )),
        }
    }

    fn continued(&self, source: &Source, version: u64, done: u64) -> Self {
        let cursor = filecell_paging::cursor::encode(self.scope(), &(version, done));
        Self {
            path: source.path.clone(),
            cursor: Some(cursor),
            ..self.clone()
        }
    }

    fn scope(&self) -> &str {
        self.sql.as_deref().unwrap_or_default()
    }
}

/// Each once, and within a third of an answer.
fn fitted(notes: impl IntoIterator<Item = String>) -> Vec<String> {
    let (mut kept, mut room, mut left_out) = (Vec::new(), filecell_sdk::text_budget() / 3, 0);
    for note in notes {
        if kept.contains(&note) {
            continue;
        } else if let Some(rest) = room.checked_sub(note.len() + 1) {
            room = rest;
            kept.push(note);
        } else {
            left_out += 1;
        }
    }
    kept.extend((left_out > 0).then(|| format!("There is no room for {left_out} more such notes; a query on fewer columns gives theirs.")));
    kept
}

fn note_bytes(notes: &[String]) -> usize {
    notes.iter().map(|note| note.len() + 1).sum()
}

filecell_sdk::export!(QueryTable);

#[cfg(test)]
mod tests {
    use super::*;
    use filecell_sdk::testing::Scratch;

    #[test]
    fn only_a_select_runs() {
        let workspace = Scratch::new().file("a.csv", "A\n1\n");
        let run = |sql: &str| {
            workspace.run(QueryTable {
                path: "a.csv".into(),
                sql: Some(sql.into()),
                encoding: None,
                cursor: None,
            })
        };
        assert!(run("select * from t").is_ok());
        for sql in [
            "pragma hard_heap_limit",
            "delete from t returning *",
            "attach '0' as other",
        ] {
            assert!(
                matches!(run(sql), Err(Error::InvalidArguments(bad)) if bad.reason.contains("only a SELECT")),
                "{sql}"
            );
        }
    }
}
