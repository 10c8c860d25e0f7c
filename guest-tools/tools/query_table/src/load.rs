//! Putting the columns that a query needs into SQLite.

use crate::database::{Database, room};
use crate::functions::millionths;
use crate::source::Found;
use crate::sql::identifier;
use filecell_data_files::past_limit;
use filecell_sdk::Error;
use filecell_table::{Reading, Value};
use rusqlite::types::ValueRef;

/// What SQLite needs for a row besides its values, and for each column besides its value.
const ROW_BYTES: u64 = 10;
const CELL_BYTES: u64 = 1;

/// What all the tables that have been loaded have in common.
#[derive(Default)]
pub struct Loaded {
    pub notes: Vec<String>,
    bytes: u64,
    /// The sum of their numbers without their signs.
    pub magnitude: f64,
    /// Some have more than six decimals.
    pub has_long_decimals: bool,
}

pub fn as_sql<'a>(value: &'a Value<'_>) -> ValueRef<'a> {
    match value {
        Value::Null => ValueRef::Null,
        Value::Integer(number) => ValueRef::Integer(*number),
        Value::Real(number) => ValueRef::Real(*number),
        Value::Text(text) => ValueRef::Text(text.as_bytes()),
    }
}

/// Makes it anew, with no rows. `affinity` is asked by a column's place.
pub fn create(
    database: &Database,
    alias: &str,
    found: &Found,
    affinity: impl Fn(usize) -> &'static str,
) -> Result<(), Error> {
    let columns = found
        .table
        .columns
        .iter()
        .enumerate()
        .map(|(place, column)| format!("{} {}", identifier(&column.name), affinity(place)));
    let alias = identifier(alias);
    database.execute(&format!(
        "DROP TABLE IF EXISTS temp.{alias}; CREATE TEMP TABLE {alias} ({})",
        Vec::from_iter(columns).join(", ")
    ))
}

impl Loaded {
    /// `wanted` are places in the table's columns. The others stay NULL. Whole numbers are stored as
    /// reals only if the query `divides`, since they then show as `7.0` in any text made of them.
    pub fn add(
        &mut self,
        database: &Database,
        path: &str,
        (alias, found): &(String, Found),
        wanted: &[usize],
        divides: bool,
    ) -> Result<(), Error> {
        let (table, part) = (&*found.table, &*found.part);
        let overhead = table
            .row_count
            .saturating_mul(ROW_BYTES + CELL_BYTES * table.columns.len() as u64);
        self.reserve(path, overhead, found)?;
        let profiles = filecell_table::profile(part, table, wanted)?;
        self.reserve(
            path,
            profiles.iter().map(|profile| profile.bytes).sum(),
            found,
        )?;
        create(database, alias, found, |place| {
            match wanted.binary_search(&place).map(|own| &profiles[own]) {
                Ok(profile) if matches!(profile.reading, Reading::Number(_)) => {
                    if divides && !profile.has_long_integers {
                        "REAL"
                    } else {
                        "NUMERIC"
                    }
                }
                _ => "TEXT",
            }
        })?;
        self.magnitude += profiles
            .iter()
            .map(|profile| profile.magnitude)
            .sum::<f64>();
        self.notes
            .extend(part.notes().into_iter().chain(table.notes.iter().cloned()));
        self.notes.extend(
            profiles
                .iter()
                .flat_map(|profile| profile.notes.iter().cloned()),
        );

        let alias = identifier(alias);
        if wanted.is_empty() {
            let (first, count) = (identifier(&table.columns[0].name), table.row_count);
            return database.execute(&format!("WITH RECURSIVE row_numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM row_numbers LIMIT {count}) INSERT INTO temp.{alias} ({first}) SELECT NULL FROM row_numbers"));
        }
        let names = Vec::from_iter(
            wanted
                .iter()
                .map(|place| identifier(&table.columns[*place].name)),
        )
        .join(", ");
        let sql = format!(
            "INSERT INTO temp.{alias} ({names}) VALUES ({})",
            vec!["?"; wanted.len()].join(", ")
        );
        database.execute("PRAGMA temp.journal_mode = OFF; BEGIN")?;
        let mut insert = database.checked(database.connection.prepare(&sql))?;
        let (columns, mut result) = (
            Vec::from_iter(wanted.iter().map(|place| table.columns[*place].index)),
            Ok(()),
        );
        table.scan(part, &columns, |row| {
            result = (1_usize..)
                .zip(columns.iter().zip(&profiles))
                .try_for_each(|(parameter, (column, profile))| {
                    let value = row
                        .get(*column)
                        .map_or(Value::Null, |cell| profile.reading.value(cell));
                    self.has_long_decimals |=
                        matches!(value, Value::Real(number) if millionths(number).is_none());
                    insert.raw_bind_parameter(parameter, as_sql(&value))
                })
                .and_then(|()| insert.raw_execute().map(drop));
            result.is_ok()
        })?;
        database.checked(result)?;
        database.execute("COMMIT")
    }

    fn reserve(&mut self, path: &str, bytes: u64, found: &Found) -> Result<(), Error> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes <= room() {
            return Ok(());
        }
        let detail = format!(
            "the columns that the query names take at least {} MB in {} rows, and {} MB fit; name fewer or shorter ones",
            self.bytes / 1_000_000,
            found.table.row_count,
            room() / 1_000_000
        );
        Err(past_limit(path, "memory", detail))
    }
}
