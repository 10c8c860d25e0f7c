//! The target for what `query_table` parses itself.

use crate::memory::within_memory;
use filecell_data_files::sqlite::Snapshot;
use filecell_data_files::{Part, TextFile, csv::Csv, json};
use filecell_sdk::Error;
use filecell_text::{Bytes, Charset};

/// CSV, JSON, or a SQLite file's write-ahead log.
pub fn tables(data: &[u8]) {
    within_memory(|| {
        let snapshot = Snapshot::new(Vec::new(), Some(data.to_vec())).unwrap();
        assert!(snapshot.read_at(0, 100).unwrap().len() <= 100);
        let _ = read_text(data);
    });
}

fn read_text(data: &[u8]) -> Result<(), Error> {
    let file = TextFile::new("a", data.to_vec(), Charset::of(data));
    if json::is_json("a", &file.sample()?) {
        json::parts(file)?.iter().try_for_each(|part| read(&**part))
    } else {
        read(&Csv::new(file)?)
    }
}

fn read(part: &dyn Part) -> Result<(), Error> {
    // Each table is a pass of its own.
    for table in part.tables()?.iter().take(8) {
        assert!(!table.columns.is_empty());
        let profiles =
            filecell_table::profile(part, table, &Vec::from_iter(0..table.columns.len()))?;
        let (columns, mut rows) = (
            Vec::from_iter(table.columns.iter().map(|column| column.index)),
            0,
        );
        table.scan(part, &columns, |row| {
            for (column, profile) in columns.iter().zip(&profiles) {
                std::hint::black_box(row.get(*column).map(|cell| profile.reading.value(cell)));
            }
            rows += 1;
            true
        })?;
        // `count(*)` loads nothing, and goes by the count alone.
        assert_eq!(rows, table.row_count);
    }
    Ok(())
}
