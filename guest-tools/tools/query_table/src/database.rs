//! The connection. A SQLite file is its `main` database, and other files' tables are loaded into `temp`.

use crate::source::{Source, place_named, same_name};
use crate::sql::identifier;
use crate::{functions, vfs};
use filecell_data_files::{memory_limit, past_limit};
use filecell_sdk::Error;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

pub struct Database {
    pub connection: Connection,
    path: String,
}

/// What SQLite may take. The rest is for the readers, and for what the allocator wastes.
pub fn room() -> u64 {
    memory_limit() / 4 * 3
}

fn connect(source: &Source) -> rusqlite::Result<Connection> {
    #[cfg(not(target_family = "wasm"))]
    vfs::sqlite3_os_init();
    let name = source
        .snapshot
        .clone()
        .map_or(":memory:".into(), |snapshot| vfs::add(snapshot));
    // The flag is for the temporary tables. The file itself cannot be written.
    let connection =
        Connection::open_with_flags_and_vfs(name, OpenFlags::SQLITE_OPEN_READ_WRITE, vfs::NAME)?;
    // Otherwise a misspelt "column" is a string, whose sum is 0.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.execute_batch(&format!(
        "PRAGMA hard_heap_limit = {}; PRAGMA temp_store = MEMORY",
        room()
    ))?;
    functions::add_unicode_case(&connection)?;
    if source.snapshot.is_none() {
        functions::add_exact_sums(&connection)?;
        functions::add_unicode_collation(&connection)?;
    }
    Ok(connection)
}

/// SQLite's own words.
pub fn reason(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. }
        | rusqlite::Error::SqliteFailure(_, Some(msg)) => msg.clone(),
        rusqlite::Error::MultipleStatement => "it must be one statement".into(),
        other => other.to_string(),
    }
}

/// The error if the file or a limit is at fault, and not the statement.
fn fault(path: &str, error: &rusqlite::Error) -> Option<Error> {
    vfs::take_failure().or_else(|| match error.sqlite_error_code()? {
        ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => Some(Error::corrupt(path, reason(error))),
        ErrorCode::OutOfMemory => Some(past_limit(path, "memory", "the query holds too much at once; name fewer columns, or filter the rows before they are sorted or joined".into())),
        _ => None,
    })
}

impl Database {
    pub fn open(source: &Source) -> Result<Self, Error> {
        let path = source.path.clone();
        let connection = connect(source).map_err(|error| {
            fault(&path, &error).unwrap_or_else(|| Error::corrupt(&path, reason(&error)))
        })?;
        Ok(Self { connection, path })
    }

    pub fn fault(&self, error: &rusqlite::Error) -> Option<Error> {
        fault(&self.path, error)
    }

    /// For a statement of our own.
    pub fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T, Error> {
        result.map_err(|error| {
            self.fault(&error).unwrap_or_else(|| {
                Error::unsupported(
                    &self.path,
                    format!(
                        "SQLite cannot hold or open a table of it: {}",
                        reason(&error)
                    ),
                )
            })
        })
    }

    pub fn execute(&self, sql: &str) -> Result<(), Error> {
        self.checked(self.connection.execute_batch(sql))
    }

    fn pairs(&self, sql: &str, parameters: &[&str]) -> Result<Vec<(String, String)>, Error> {
        let mut statement = self.checked(self.connection.prepare(sql))?;
        let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
            Ok((row.get(0)?, row.get(1)?))
        });
        self.checked(rows.and_then(Iterator::collect))
    }

    /// A SQLite file's tables, and then its views.
    pub fn tables(&self, schema: &str) -> Result<Vec<String>, Error> {
        let sql = format!(
            r"SELECT name, type FROM {schema}.sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY type, rowid"
        );
        Ok(self
            .pairs(&sql, &[])?
            .into_iter()
            .map(|(name, _)| name)
            .collect())
    }

    /// Each with the type that it was declared with.
    pub fn columns(&self, table: &str) -> Result<Vec<(String, String)>, Error> {
        self.pairs(
            "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1",
            &[table],
        )
    }

    /// Lets `alias` stand for a table of a SQLite file. False if it has none of that name.
    pub fn add_alias(&self, alias: &str, schema: &str, name: &str) -> Result<bool, Error> {
        let tables = self.tables(schema)?;
        let named = tables.iter().find(|own| same_name(own, name));
        let Some(table) = named.or_else(|| tables.get(place_named(name)?)) else {
            return Ok(false);
        };
        self.execute(&format!(
            "CREATE TEMP VIEW {} AS SELECT * FROM {schema}.{}",
            identifier(alias),
            identifier(table)
        ))?;
        Ok(true)
    }

    /// Gives the name of its schema. `None` if it is no SQLite file.
    pub fn attach(&self, source: &Source) -> Result<Option<String>, Error> {
        let Some(snapshot) = source.snapshot.clone() else {
            return Ok(None);
        };
        let name = vfs::add(snapshot);
        self.execute(&format!("ATTACH '{name}' AS file{name}"))?;
        Ok(Some(format!("file{name}")))
    }
}
