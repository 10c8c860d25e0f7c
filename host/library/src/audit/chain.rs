//! Writing the log. A chain is a series of files, `NAME.000001.jsonl` and on. Whoever holds the lock
//! on its last file is its one writer.

use super::line::{self, Head};
use super::record::{Record, VERSION};
use super::sink::AuditSink;
use filecell_fs::{Dir, FileId, FileKind, Metadata, ambient, is_exhaustion};
use filecell_util::lock;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

pub(super) fn file_name(chain: &str, part: u64) -> String {
    format!("{chain}.{part:06}.jsonl")
}

fn parse_file_name(name: &str) -> Option<(&str, u64)> {
    let (chain, part) = name.strip_suffix(".jsonl")?.rsplit_once('.')?;
    let part = part.parse().ok()?;
    (file_name(chain, part) == name).then_some((chain, part))
}

/// Each chain in a folder, with its parts in order.
pub(super) fn chains(dir: &Dir) -> io::Result<BTreeMap<String, Vec<u64>>> {
    let mut chains = BTreeMap::<String, Vec<u64>>::new();
    for name in dir.names()? {
        if let Some((chain, part)) = parse_file_name(&name) {
            chains.entry(chain.into()).or_default().push(part);
        }
    }
    for parts in chains.values_mut() {
        parts.sort_unstable();
    }
    Ok(chains)
}

/// Appends to one chain in a folder.
pub(super) struct ChainWriter {
    folder: PathBuf,
    key: Option<Vec<u8>>,
    max_file_bytes: u64,
    /// `None` after its file was lost, until another has been opened.
    tail: Mutex<Option<Tail>>,
}

/// The last file of a chain, locked.
struct Tail {
    dir: Dir,
    chain: String,
    part: u64,
    /// Shared, so that it can be synced while other calls append.
    file: Arc<File>,
    /// Where the file should be, and what should be found there.
    path: PathBuf,
    id: FileId,
    length: u64,
    head: Head,
    /// The file ends in half a line. That is left as evidence, and the chain continues in the next.
    is_torn: bool,
    /// The length of the last record, if it could not be written.
    refused_bytes: Option<usize>,
}

impl ChainWriter {
    pub fn open(folder: PathBuf, key: Option<Vec<u8>>, max_file_bytes: u64) -> io::Result<Self> {
        let tail = Tail::open(&folder, key.as_deref())?;
        Ok(Self {
            folder,
            key,
            max_file_bytes,
            tail: Mutex::new(Some(tail)),
        })
    }

    /// Checks that the next record would have a file to go to, and room if the last had none.
    pub fn check(&self) -> io::Result<()> {
        let mut slot = lock(&self.tail);
        let tail = self.ready(&mut slot)?;
        // A server that is not ready gets no calls, so no record would show that there is room again.
        if let Some(bytes) = tail.refused_bytes {
            let written = (&*tail.file).write_all(&vec![b' '; bytes]);
            tail.file.set_len(tail.length)?;
            written?;
            tail.refused_bytes = None;
        }
        Ok(())
    }

    /// Gives a tail that is in place and has room.
    fn ready<'a>(&self, slot: &'a mut Option<Tail>) -> io::Result<&'a mut Tail> {
        // Writes to a deleted file succeed, so without this check records would vanish in silence.
        if let Some(lost) = slot.take_if(|tail| !tail.is_in_place()) {
            tracing::warn!(
                "the audit file {:?} was deleted, moved or changed; the log continues in what is there now",
                lost.path
            );
        }
        let tail = match slot {
            Some(tail) => tail,
            None => slot.insert(Tail::open(&self.folder, self.key.as_deref())?),
        };
        if tail.is_torn || tail.length >= self.max_file_bytes {
            match tail.next_part(&self.folder) {
                Ok(next) => *tail = next,
                Err(error) if tail.is_torn => return Err(error),
                // A file that is a little too long is better than a call that fails.
                Err(error) => tracing::warn!("the next audit file cannot be started yet: {error}"),
            }
        }
        Ok(tail)
    }

    /// An append takes a few microseconds, and waking a thread that slept on the lock takes far more.
    fn lock_with_spinning(&self) -> MutexGuard<'_, Option<Tail>> {
        const SPINS: usize = 2000;
        for _ in 0..SPINS {
            if let Ok(tail) = self.tail.try_lock() {
                return tail;
            }
            std::hint::spin_loop();
        }
        lock(&self.tail)
    }
}

impl AuditSink for ChainWriter {
    fn append(&self, record: &Record) -> io::Result<()> {
        let mut json = Vec::with_capacity(1024);
        serde_json::to_writer(&mut json, record)?;
        let mut slot = self.lock_with_spinning();
        let tail = self.ready(&mut slot)?;
        let head = line::append_chain_fields(&mut json, &tail.head, self.key.as_deref());
        if let Err(error) = (&*tail.file).write_all(&json) {
            // If the half line cannot be taken back, the length no longer matches, and the next
            // append opens the file again and finds it torn.
            let _ = tail.file.set_len(tail.length);
            tail.refused_bytes = Some(json.len());
            return Err(error);
        }
        tail.length += json.len() as u64;
        tail.head = head;
        tail.refused_bytes = None;
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let file = lock(&self.tail).as_ref().map(|tail| tail.file.clone());
        file.map_or(Ok(()), |file| file.sync_data())
    }
}

impl Tail {
    /// Takes over a free chain in the folder, or starts a new one.
    fn open(folder: &Path, key: Option<&[u8]>) -> io::Result<Self> {
        let dir = ambient::create_private_dir(folder)?;
        {
            // Keeps this process from taking a file in the instant when its writer moves to the next.
            let _lock = dir.lock()?;
            for (chain, parts) in chains(&dir)? {
                match Self::take_over(&dir, folder, chain, &parts, key) {
                    Ok(Some(tail)) => return Ok(tail),
                    Err(error) if is_exhaustion(&error) => return Err(error),
                    // It is in use, or is another user's.
                    Ok(None) | Err(_) => {}
                }
            }
        }
        Self::create(
            &dir,
            folder,
            uuid::Uuid::now_v7().simple().to_string(),
            1,
            Head::default(),
        )
    }

    fn next_part(&self, folder: &Path) -> io::Result<Self> {
        self.file.sync_data()?;
        Self::create(
            &self.dir,
            folder,
            self.chain.clone(),
            self.part.saturating_add(1),
            self.head.clone(),
        )
    }

    fn create(dir: &Dir, folder: &Path, chain: String, part: u64, head: Head) -> io::Result<Self> {
        let dir_lock = dir.lock()?;
        let name = file_name(&chain, part);
        let file = dir.create_private(&name)?;
        let claim = || {
            file.try_lock()?;
            dir_lock.sync()?;
            Metadata::of(&file)
        };
        // An empty file that was left here would keep every later attempt from making it.
        let metadata = claim().inspect_err(|_| drop(dir.remove_file(&name)))?;
        Ok(Self {
            dir: dir.clone(),
            chain,
            part,
            file: file.into(),
            path: folder.join(name),
            id: metadata.id,
            length: 0,
            head,
            is_torn: false,
            refused_bytes: None,
        })
    }

    /// `None` unless this process could have written the chain's last record, with its key.
    fn take_over(
        dir: &Dir,
        folder: &Path,
        chain: String,
        parts: &[u64],
        key: Option<&[u8]>,
    ) -> io::Result<Option<Self>> {
        let Some((&part, earlier_parts)) = parts.split_last() else {
            return Ok(None);
        };
        let name = file_name(&chain, part);
        let file = dir.open_appending(&name)?;
        file.try_lock()?;
        let metadata = Metadata::of(&file)?;
        if metadata.kind != FileKind::File {
            return Ok(None);
        }
        let FileEnd {
            mut last_line,
            is_torn,
        } = read_end(&file)?;
        for earlier in earlier_parts.iter().rev() {
            if last_line.is_none() {
                last_line = read_end(&dir.open_file(file_name(&chain, *earlier))?)?.last_line;
            }
        }
        let head = match last_line {
            Some(last) => match line::parse(&last) {
                Some(fields) if fields.v == VERSION && line::is_intact(&last, &fields, key) => {
                    Head {
                        seq: fields.seq,
                        hash: fields.hash,
                    }
                }
                _ => return Ok(None),
            },
            None if parts[0] == 1 => Head::default(),
            None => return Ok(None),
        };
        let path = folder.join(name);
        if is_torn {
            tracing::warn!(
                "the audit file {path:?} ends in a torn line, as after a crash; it is kept, and the chain continues in a new file"
            );
        }
        Ok(Some(Self {
            dir: dir.clone(),
            chain,
            part,
            file: file.into(),
            path,
            id: metadata.id,
            length: metadata.size,
            head,
            is_torn,
            refused_bytes: None,
        }))
    }

    /// Whether the path still names this file, with what this writer put there. A restore that
    /// copies over the file keeps its identity, but not its length.
    fn is_in_place(&self) -> bool {
        ambient::metadata(&self.path)
            .is_ok_and(|found| found.id == self.id && found.size == self.length)
    }
}

struct FileEnd {
    /// The last whole line, if there is one.
    last_line: Option<Vec<u8>>,
    /// Whether anything follows it.
    is_torn: bool,
}

/// Reads backwards, in a window that grows until it holds a whole line.
fn read_end(file: &File) -> io::Result<FileEnd> {
    let length = Metadata::of(file)?.size;
    let mut window = 8 << 10;
    loop {
        let mut end = vec![0; length.min(window) as usize];
        let start = length - end.len() as u64;
        filecell_fs::read_exact_at(file, &mut end, start)?;
        let mut pieces = end.rsplitn(3, |byte| *byte == b'\n');
        let (after, last, before) = (pieces.next(), pieces.next(), pieces.next());
        if before.is_some() || start == 0 {
            return Ok(FileEnd {
                last_line: last.map(Vec::from),
                is_torn: after.is_some_and(|after| !after.is_empty()),
            });
        }
        if window > 2 * line::MAX_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        window *= 8;
    }
}
