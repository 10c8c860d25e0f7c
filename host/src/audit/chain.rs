//! Writing the log. A chain is a series of files, `NAME.000001.jsonl` and on; whoever holds the
//! lock on its last file is its one writer.

use super::line::{self, Head};
use super::{AuditSink, Record, record};
use crate::{lock, state};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

pub(super) fn file_name(chain: &str, part: u64) -> String {
    format!("{chain}.{part:06}.jsonl")
}

/// Each chain in a folder, with its parts in order.
pub(super) fn chains(folder: &Path) -> io::Result<BTreeMap<String, Vec<u64>>> {
    let mut chains = BTreeMap::<String, Vec<u64>>::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let parsed = name.to_str().and_then(|name| {
            let (chain, part) = name.strip_suffix(".jsonl")?.rsplit_once('.')?;
            part.parse()
                .ok()
                .filter(|part| file_name(chain, *part) == name)
                .map(|part| (chain, part))
        });
        if let Some((chain, part)) = parsed {
            chains.entry(chain.into()).or_default().push(part);
        }
    }
    chains.values_mut().for_each(|parts| parts.sort_unstable());
    Ok(chains)
}

pub(crate) struct ChainFile {
    folder: PathBuf,
    key: Option<Vec<u8>>,
    most_bytes: u64,
    tail: Mutex<Tail>,
}

struct Tail {
    file: Arc<File>,
    chain: String,
    part: u64,
    length: u64,
    head: Head,
    /// The file ends in half a line. That is left as evidence, and the chain goes on in the next.
    torn: bool,
}

impl ChainFile {
    pub fn open(folder: PathBuf, key: Option<Vec<u8>>, most_bytes: u64) -> io::Result<Self> {
        state::make_folder(&folder)?;
        let turn = take_turn(&folder)?;
        let free = chains(&folder)?
            .into_iter()
            .find_map(|(chain, parts)| adopt(&folder, chain, &parts, key.as_deref()));
        let tail = match free {
            Some(tail) => tail,
            None => start(
                &folder,
                uuid::Uuid::now_v7().simple().to_string(),
                1,
                Head::default(),
            )?,
        };
        drop(turn);
        Ok(Self {
            folder,
            key,
            most_bytes,
            tail: tail.into(),
        })
    }

    /// An append takes a few microseconds, and waking a thread that slept on the lock takes far more.
    fn tail_for_append(&self) -> MutexGuard<'_, Tail> {
        const SPINS: usize = 2000;
        let attempt = |_| {
            self.tail
                .try_lock()
                .inspect_err(|_| std::hint::spin_loop())
                .ok()
        };
        (0..SPINS)
            .find_map(attempt)
            .unwrap_or_else(|| lock(&self.tail))
    }
}

/// Keeps a process from adopting a file in the instant when its writer is moving to the next.
fn take_turn(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    handle.lock()?;
    Ok(handle)
}

fn start(folder: &Path, chain: String, part: u64, head: Head) -> io::Result<Tail> {
    let file = state::make_file(folder, &file_name(&chain, part))?;
    file.try_lock()?;
    File::open(folder)?.sync_all()?;
    Ok(Tail {
        file: file.into(),
        chain,
        part,
        length: 0,
        head,
        torn: false,
    })
}

/// Takes over a chain that is free and writable, and whose last record this process could have made.
fn adopt(folder: &Path, chain: String, parts: &[u64], key: Option<&[u8]>) -> Option<Tail> {
    let path = |part: u64| folder.join(file_name(&chain, part));
    let part = *parts.last()?;
    let file = state::private()
        .read(true)
        .append(true)
        .open(path(part))
        .ok()?;
    file.try_lock().ok()?;
    let length = file.metadata().ok().filter(fs::Metadata::is_file)?.len();
    let (mut last, torn) = last_line(&file).ok()?;
    for earlier in parts.iter().rev().skip(1) {
        if last.is_none() {
            last = last_line(&state::private().read(true).open(path(*earlier)).ok()?)
                .ok()?
                .0;
        }
    }
    let head = match last {
        Some(last) => {
            let link = line::parse(&last)
                .filter(|link| link.v == record::VERSION && line::is_intact(&last, link, key))?;
            Head {
                seq: link.seq,
                hash: link.hash,
            }
        }
        None if parts[0] == 1 => Head::default(),
        None => return None,
    };
    if torn {
        tracing::warn!(
            "the audit file {:?} ends in a torn line, as after a crash; it is kept, and the chain goes on in a new file",
            path(part)
        );
    }
    Some(Tail {
        file: file.into(),
        chain,
        part,
        length,
        head,
        torn,
    })
}

/// The last whole line, and whether anything follows it.
fn last_line(file: &File) -> io::Result<(Option<Vec<u8>>, bool)> {
    let length = file.metadata()?.len();
    let mut window = 8 << 10;
    loop {
        let mut end = vec![0; length.min(window) as usize];
        let start = length - end.len() as u64;
        file.read_exact_at(&mut end, start)?;
        let mut pieces = end.rsplitn(3, |byte| *byte == b'\n');
        let (torn, last, before) = (pieces.next(), pieces.next(), pieces.next());
        if before.is_some() || start == 0 {
            return Ok((
                last.map(Vec::from),
                torn.is_some_and(|torn| !torn.is_empty()),
            ));
        }
        if window > 2 * line::LONGEST {
            return Err(io::ErrorKind::InvalidData.into());
        }
        window *= 8;
    }
}

impl AuditSink for ChainFile {
    fn append(&self, record: &Record) -> io::Result<()> {
        let mut json = Vec::with_capacity(1024);
        serde_json::to_writer(&mut json, record)?;
        let mut tail = self.tail_for_append();
        if tail.torn || tail.length >= self.most_bytes {
            tail.file.sync_data()?;
            let _turn = take_turn(&self.folder)?;
            *tail = start(
                &self.folder,
                tail.chain.clone(),
                tail.part.saturating_add(1),
                tail.head.clone(),
            )?;
        }
        let head = line::seal(&mut json, &tail.head, self.key.as_deref());
        if let Err(error) = (&*tail.file).write_all(&json) {
            tail.torn = tail.file.set_len(tail.length).is_err();
            return Err(error);
        }
        tail.length += json.len() as u64;
        tail.head = head;
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        // Other calls go on appending meanwhile.
        let file = lock(&self.tail).file.clone();
        file.sync_data()
    }
}
