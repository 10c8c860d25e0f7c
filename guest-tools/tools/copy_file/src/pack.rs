//! A zip that goes to the host as it is written.

use filecell_file_types::{Trait, extension_with};
use filecell_sdk::{Draft, Error, File, Target};
use std::io::{BufWriter, Write};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use zip::result::ZipError;
use zip::write::{SimpleFileOptions, StreamWriter, ZipWriter};

const CHUNK_BYTES: usize = 1 << 20;

pub struct Zip<'a> {
    path: &'a str,
    writer: ZipWriter<StreamWriter<BufWriter<Draft<'a>>>>,
}

fn failure(path: &str, error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => Error::io(path, error),
        other => Error::unsupported(path, other),
    }
}

/// In UTC, since a zip's times have no zone. `None` is now.
fn dated(modified: Option<Duration>) -> SimpleFileOptions {
    let seconds = modified
        .or_else(|| SystemTime::now().duration_since(UNIX_EPOCH).ok())
        .unwrap_or_default()
        .as_secs();
    let time = jiff::Timestamp::from_second(seconds as i64)
        .ok()
        .map(|time| jiff::tz::Offset::UTC.to_datetime(time));
    let time = time.and_then(|at| {
        zip::DateTime::from_date_and_time(
            at.year() as u16,
            at.month() as u8,
            at.day() as u8,
            at.hour() as u8,
            at.minute() as u8,
            at.second() as u8,
        )
        .ok()
    });
    SimpleFileOptions::default().last_modified_time(time.unwrap_or_default())
}

impl<'a> Zip<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self {
            path: target.path(),
            writer: ZipWriter::new_stream(BufWriter::with_capacity(CHUNK_BYTES, target.draft())),
        }
    }

    pub fn add(
        &mut self,
        name: &str,
        file: &File,
        modified: Option<Duration>,
    ) -> Result<(), Error> {
        // A denial comes with the first read, and must come before the entry is begun.
        let mut chunk = file.read_at(0, file.size().min(CHUNK_BYTES as u64) as usize)?;
        // Most binary formats are compressed already.
        let level = extension_with(Trait::Binary, name).map(|_| 1);
        let options = dated(modified)
            .compression_level(level)
            .large_file(file.size() >= 1 << 31);
        // Windows would take a backslash for a folder, and `..\` for a way out.
        self.writer
            .start_file(name.replace('\\', "_"), options)
            .map_err(|error| failure(self.path, error))?;
        let mut done = 0;
        while !chunk.is_empty() {
            self.writer
                .write_all(&chunk)
                .map_err(|error| Error::io(self.path, error))?;
            done += chunk.len() as u64;
            chunk = file.read_at(done, (file.size() - done).min(CHUNK_BYTES as u64) as usize)?;
        }
        if done < file.size() {
            Err(Error::Conflict(file.path().into()))
        } else {
            Ok(())
        }
    }

    pub fn add_folder(&mut self, name: &str) -> Result<(), Error> {
        self.writer
            .add_directory(name.replace('\\', "_"), dated(None))
            .map_err(|error| failure(self.path, error))
    }

    pub fn finish(self) -> Result<(), Error> {
        let buffered = self
            .writer
            .finish()
            .map_err(|error| failure(self.path, error))?
            .into_inner();
        buffered
            .into_inner()
            .map_err(|error| Error::io(self.path, error.into_error()))?
            .finish()
    }
}
