//! Reading the log back, in bounded memory, whatever is in the files.

use super::chain::{chains, file_name};
use super::line::{self, Head};
use super::record::VERSION;
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// The lines of one chain, across its files.
struct Lines {
    files: std::vec::IntoIter<PathBuf>,
    reader: Option<BufReader<File>>,
    path: PathBuf,
    number: u64,
}

enum Line {
    Whole(Vec<u8>),
    /// The end of a file, with no line feed.
    Torn,
}

impl Lines {
    fn new(folder: &Path, chain: &str, parts: &[u64]) -> Self {
        let files: Vec<_> = parts
            .iter()
            .map(|part| folder.join(file_name(chain, *part)))
            .collect();
        Self {
            files: files.into_iter(),
            reader: None,
            path: PathBuf::new(),
            number: 0,
        }
    }

    fn place(&self) -> String {
        format!(
            "{:?} line {}",
            self.path.file_name().unwrap_or_default(),
            self.number
        )
    }

    fn next(&mut self) -> io::Result<Option<Line>> {
        loop {
            if let Some(reader) = &mut self.reader {
                let mut line = Vec::new();
                if reader
                    .by_ref()
                    .take(line::LONGEST)
                    .read_until(b'\n', &mut line)?
                    > 0
                {
                    self.number += 1;
                    let is_whole = line.pop_if(|byte| *byte == b'\n').is_some()
                        || (line.len() as u64 == line::LONGEST && reader.skip_until(b'\n').is_ok());
                    return Ok(Some(if is_whole {
                        Line::Whole(line)
                    } else {
                        Line::Torn
                    }));
                }
            }
            let Some(path) = self.files.next() else {
                return Ok(None);
            };
            let file = crate::state::private().read(true).open(&path);
            self.reader = Some(BufReader::new(file.map_err(|error| {
                io::Error::new(error.kind(), format!("{path:?}: {error}"))
            })?));
            (self.path, self.number) = (path, 0);
        }
    }
}

/// Every chain's records in order of time.
pub(crate) struct Merged {
    chains: Vec<(Lines, Value)>,
    order: BinaryHeap<Reverse<(String, usize)>>,
    /// The first few lines that are not records, and how many there are.
    pub unreadable: (Vec<String>, u64),
}

impl Merged {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let chains: Vec<_> = chains(folder)?
            .iter()
            .map(|(chain, parts)| (Lines::new(folder, chain, parts), Value::Null))
            .collect();
        let mut merged = Self {
            chains,
            order: BinaryHeap::new(),
            unreadable: (Vec::new(), 0),
        };
        for index in 0..merged.chains.len() {
            merged.advance(index)?;
        }
        Ok(merged)
    }

    pub fn next(&mut self) -> io::Result<Option<Value>> {
        let Some(Reverse((_, index))) = self.order.pop() else {
            return Ok(None);
        };
        let record = self.chains[index].1.take();
        self.advance(index)?;
        Ok(Some(record))
    }

    fn advance(&mut self, index: usize) -> io::Result<()> {
        let (lines, ahead) = &mut self.chains[index];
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
                *ahead = record;
                break;
            }
            self.unreadable.1 += 1;
            if self.unreadable.0.len() < 10 {
                self.unreadable.0.push(format!("{} {fault}", lines.place()));
            }
        }
        Ok(())
    }
}

#[derive(serde::Serialize)]
pub(crate) struct ChainReport {
    pub chain: String,
    /// The records that hold, up to any fault.
    pub records: u64,
    /// The last hash that holds. Kept elsewhere, it shows a later loss of the chain's end.
    pub head: String,
    pub notes: Vec<String>,
    pub fault: Option<String>,
}

pub(crate) fn verify(folder: &Path, key: Option<&[u8]>) -> io::Result<Vec<ChainReport>> {
    chains(folder)?
        .into_iter()
        .map(|(chain, parts)| verify_chain(folder, chain, &parts, key))
        .collect()
}

fn verify_chain(
    folder: &Path,
    chain: String,
    parts: &[u64],
    key: Option<&[u8]>,
) -> io::Result<ChainReport> {
    let mut lines = Lines::new(folder, &chain, parts);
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
                .push(format!("{} is torn, as after a crash", lines.place()));
            continue;
        };
        match follow(&line, head.as_ref(), key) {
            Ok(next) if head.is_none() => {
                report.notes.push(format!(
                    "its older files are gone: it starts at record {}",
                    next.seq
                ));
                head = Some(next);
            }
            Ok(next) => head = Some(next),
            Err(fault) => {
                report.fault = Some(format!("{} {fault}", lines.place()));
                break;
            }
        }
        report.records += 1;
    }
    report.head = head.unwrap_or_default().hash;
    Ok(report)
}

fn follow(line: &[u8], head: Option<&Head>, key: Option<&[u8]>) -> Result<Head, &'static str> {
    let link = line::parse(line).ok_or("is not a record")?;
    match (link.keyed, key) {
        _ if link.v > VERSION => Err("was written by a later version of filecell"),
        (true, None) => Err("is keyed, and no key was given"),
        (false, Some(_)) => Err("is not keyed, so anyone could have written it"),
        (true, Some(_)) if !line::is_intact(line, &link, key) => {
            Err("was changed, or the key is not the one it was written with")
        }
        (false, None) if !line::is_intact(line, &link, key) => Err("was changed"),
        _ if head.is_some_and(|head| {
            head.hash != link.prev || head.seq.checked_add(1) != Some(link.seq)
        }) =>
        {
            Err("does not follow the record before it: records were removed, added or reordered")
        }
        _ => Ok(Head {
            seq: link.seq,
            hash: link.hash,
        }),
    }
}
