//! Reading the log back, in bounded memory, whatever is in the files.

use super::chain::{chains, file_name};
use super::line::{self, Head};
use super::record::VERSION;
use filecell_fs::{Dir, ambient};
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

const MAX_UNREADABLE_EXAMPLES: usize = 10;

/// The lines of one chain, across its files.
struct Lines {
    dir: Dir,
    chain: String,
    /// The numbers of the files that are still to be read.
    parts: std::vec::IntoIter<u64>,
    reader: Option<BufReader<File>>,
    /// The file and line last read, and the end of the last whole line in it.
    part: u64,
    number: u64,
    offset: u64,
}

enum Line {
    Whole(Vec<u8>),
    /// The end of a file, with no line feed.
    Torn,
}

impl Lines {
    fn new(dir: &Dir, chain: &str, parts: &[u64]) -> Self {
        Self {
            dir: dir.clone(),
            chain: chain.into(),
            parts: Vec::from(parts).into_iter(),
            reader: None,
            part: 0,
            number: 0,
            offset: 0,
        }
    }

    fn position(&self) -> String {
        format!(
            "{:?} line {}",
            file_name(&self.chain, self.part),
            self.number
        )
    }

    /// Goes on after the last whole line, since what followed it may have been only half written.
    fn resume(&mut self, dir: &Dir, parts: &[u64]) -> io::Result<()> {
        if let Some(reader) = &mut self.reader {
            reader.seek(SeekFrom::Start(self.offset))?;
        }
        self.dir = dir.clone();
        self.parts =
            Vec::from_iter(parts.iter().copied().filter(|part| *part > self.part)).into_iter();
        Ok(())
    }

    fn next(&mut self) -> io::Result<Option<Line>> {
        loop {
            if let Some(reader) = &mut self.reader {
                let mut line = Vec::new();
                if reader
                    .by_ref()
                    .take(line::MAX_BYTES)
                    .read_until(b'\n', &mut line)?
                    > 0
                {
                    self.number += 1;
                    let is_whole = line.pop_if(|byte| *byte == b'\n').is_some()
                        || (line.len() as u64 == line::MAX_BYTES
                            && reader.skip_until(b'\n').is_ok());
                    if !is_whole {
                        return Ok(Some(Line::Torn));
                    }
                    self.offset = if line.len() as u64 == line::MAX_BYTES {
                        reader.stream_position()?
                    } else {
                        self.offset + line.len() as u64 + 1
                    };
                    return Ok(Some(Line::Whole(line)));
                }
            }
            let Some(part) = self.parts.next() else {
                return Ok(None);
            };
            let name = file_name(&self.chain, part);
            let file = self
                .dir
                .open_file(&name)
                .map_err(|error| io::Error::new(error.kind(), format!("{name:?}: {error}")))?;
            self.reader = Some(BufReader::new(file));
            (self.part, self.number, self.offset) = (part, 0, 0);
        }
    }
}

/// Every chain's records in order of time.
#[derive(Default)]
pub struct MergedRecords {
    /// Each chain, with the record that it will give next.
    chains: Vec<(Lines, Value)>,
    /// The time of each of those records, with the index of its chain.
    order: BinaryHeap<Reverse<(String, usize)>>,
    /// How many lines so far were not records, and where the first few are.
    pub unreadable: u64,
    pub unreadable_examples: Vec<String>,
}

impl MergedRecords {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let mut merged = Self::default();
        merged.catch_up(folder)?;
        Ok(merged)
    }

    /// Takes in what has been written since. Call it once [`Self::next`] has given `None`.
    pub fn catch_up(&mut self, folder: &Path) -> io::Result<()> {
        let dir = ambient::open_dir(folder)?;
        for (chain, parts) in chains(&dir)? {
            let known = self
                .chains
                .iter()
                .position(|(lines, _)| lines.chain == chain);
            match known {
                Some(index) => self.chains[index].0.resume(&dir, &parts)?,
                None => self
                    .chains
                    .push((Lines::new(&dir, &chain, &parts), Value::Null)),
            }
            self.advance(known.unwrap_or(self.chains.len() - 1))?;
        }
        Ok(())
    }

    pub fn next_record(&mut self) -> io::Result<Option<Value>> {
        let Some(Reverse((_, index))) = self.order.pop() else {
            return Ok(None);
        };
        let record = self.chains[index].1.take();
        self.advance(index)?;
        Ok(Some(record))
    }

    fn advance(&mut self, index: usize) -> io::Result<()> {
        let (lines, next_record) = &mut self.chains[index];
        while let Some(line) = lines.next()? {
            let (record, fault) = match line {
                Line::Whole(line) => (
                    serde_json::from_slice(&line).unwrap_or(Value::Null),
                    "is not a record",
                ),
                Line::Torn => (Value::Null, "is torn"),
            };
            if let Some(time) = record["time"].as_str() {
                self.order.push(Reverse((time.into(), index)));
                *next_record = record;
                break;
            }
            self.unreadable += 1;
            if self.unreadable_examples.len() < MAX_UNREADABLE_EXAMPLES {
                self.unreadable_examples
                    .push(format!("{} {fault}", lines.position()));
            }
        }
        Ok(())
    }
}

/// What `audit verify` found in one chain.
#[derive(serde::Serialize)]
pub struct ChainReport {
    pub chain: String,
    /// How many records are intact, up to any fault.
    pub records: u64,
    /// The last intact hash. Kept elsewhere, it shows a later loss of the chain's end.
    pub head: String,
    pub notes: Vec<String>,
    pub fault: Option<String>,
}

pub fn verify(folder: &Path, key: Option<&[u8]>) -> io::Result<Vec<ChainReport>> {
    let dir = ambient::open_dir(folder)?;
    chains(&dir)?
        .into_iter()
        .map(|(chain, parts)| verify_chain(&dir, chain, &parts, key))
        .collect()
}

fn verify_chain(
    dir: &Dir,
    chain: String,
    parts: &[u64],
    key: Option<&[u8]>,
) -> io::Result<ChainReport> {
    let mut lines = Lines::new(dir, &chain, parts);
    let mut report = ChainReport {
        chain,
        records: 0,
        head: String::new(),
        notes: Vec::new(),
        fault: None,
    };
    // Where the oldest files were pruned, the first record that is left is taken at its word.
    let mut head = (parts.first() == Some(&1)).then(Head::default);
    while let Some(line) = lines.next()? {
        let Line::Whole(line) = line else {
            report
                .notes
                .push(format!("{} is torn, as after a crash", lines.position()));
            continue;
        };
        match check_line(&line, head.as_ref(), key) {
            Ok(next) if head.is_none() => {
                report.notes.push(format!(
                    "its older files are gone: it starts at record {}",
                    next.seq
                ));
                head = Some(next);
            }
            Ok(next) => head = Some(next),
            Err(fault) => {
                report.fault = Some(format!("{} {fault}", lines.position()));
                break;
            }
        }
        report.records += 1;
    }
    report.head = head.unwrap_or_default().hash;
    Ok(report)
}

/// Checks that a line is intact and follows `head`, and gives the new head.
fn check_line(line: &[u8], head: Option<&Head>, key: Option<&[u8]>) -> Result<Head, &'static str> {
    let fields = line::parse(line).ok_or("is not a record")?;
    match (fields.keyed, key) {
        _ if fields.v > VERSION => Err("was written by a later version of filecell"),
        (true, None) => Err("is keyed, and no key was given"),
        (false, Some(_)) => Err("is not keyed, so anyone could have written it"),
        (true, Some(_)) if !line::is_intact(line, &fields, key) => {
            Err("was changed, or the key is not the one it was written with")
        }
        (false, None) if !line::is_intact(line, &fields, key) => Err("was changed"),
        _ if head.is_some_and(|head| {
            head.hash != fields.prev || head.seq.checked_add(1) != Some(fields.seq)
        }) =>
        {
            Err("does not follow the record before it: records were removed, added or reordered")
        }
        _ => Ok(Head {
            seq: fields.seq,
            hash: fields.hash,
        }),
    }
}
