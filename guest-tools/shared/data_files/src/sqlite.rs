//! A SQLite file as of its last commit, read in place.
//!
//! SQLite would replay a write-ahead log itself, but only with shared memory and locks, which a
//! sandbox lacks. The format is at <https://www.sqlite.org/fileformat2.html#walformat>.

use filecell_sdk::Error;
use filecell_text::Bytes;
use std::collections::HashMap;

const LOG_HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
/// Its lowest bit says that the checksums are big-endian.
const LOG_MAGIC: u32 = 0x377f_0682;
/// Two bytes of a database's header that are 2 if it uses a log, and else 1.
const MODE_OFFSETS: [u64; 2] = [18, 19];

pub struct Snapshot<B> {
    file: B,
    log: Option<Log<B>>,
}

struct Log<B> {
    file: B,
    page_bytes: u64,
    /// Where the newest committed content of a page is, by its number from 1.
    pages: HashMap<u64, u64>,
    page_count: u64,
}

pub fn uses_log(head: &[u8]) -> bool {
    head.get(MODE_OFFSETS[0] as usize) == Some(&2)
}

/// Whether a rollback journal is that of a transaction which has begun to change the database.
pub fn is_hot_journal(head: &[u8]) -> bool {
    head.starts_with(&[0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7])
}

fn word(bytes: &[u8], index: usize) -> u32 {
    bytes
        .as_chunks()
        .0
        .get(index)
        .map_or(0, |word| u32::from_be_bytes(*word))
}

fn checksum([mut first, mut second]: [u32; 2], bytes: &[u8], is_big_endian: bool) -> [u32; 2] {
    for pair in bytes.as_chunks::<8>().0 {
        let [a, b] = [word(pair, 0), word(pair, 1)].map(|word| {
            if is_big_endian {
                word
            } else {
                word.swap_bytes()
            }
        });
        first = first.wrapping_add(a).wrapping_add(second);
        second = second.wrapping_add(b).wrapping_add(first);
    }
    [first, second]
}

impl<B: Bytes> Log<B> {
    /// `None` if it has no commit. As in SQLite, it ends at the first frame that is not valid.
    fn read(file: B) -> Result<Option<Self>, Error> {
        let header = file.read_at(0, LOG_HEADER_BYTES)?;
        let (magic, page_bytes) = (word(&header, 0), word(&header, 2) as usize);
        if header.len() < LOG_HEADER_BYTES
            || magic & !1 != LOG_MAGIC
            || !page_bytes.is_power_of_two()
            || !(512..=65536).contains(&page_bytes)
        {
            return Ok(None);
        }
        let is_big_endian = magic & 1 == 1;
        let mut sum = checksum([0, 0], &header[..24], is_big_endian);
        if sum != [word(&header, 6), word(&header, 7)] {
            return Ok(None);
        }
        let (mut pages, mut uncommitted, mut page_count) = (HashMap::new(), Vec::new(), 0);
        let frame_bytes = FRAME_HEADER_BYTES + page_bytes;
        for offset in (LOG_HEADER_BYTES as u64..file.size()).step_by(frame_bytes) {
            let frame = file.read_at(offset, frame_bytes)?;
            // Frames from before the log was last restarted have other salts.
            if frame.len() < frame_bytes || frame[8..16] != header[16..24] {
                break;
            }
            sum = checksum(
                checksum(sum, &frame[..8], is_big_endian),
                &frame[FRAME_HEADER_BYTES..],
                is_big_endian,
            );
            if sum != [word(&frame, 4), word(&frame, 5)] {
                break;
            }
            uncommitted.push((word(&frame, 0).into(), offset + FRAME_HEADER_BYTES as u64));
            if let count @ 1.. = word(&frame, 1) {
                pages.extend(uncommitted.drain(..));
                page_count = count.into();
            }
        }
        Ok((page_count > 0).then_some(Self {
            file,
            page_bytes: page_bytes as u64,
            pages,
            page_count,
        }))
    }
}

impl<B: Bytes> Snapshot<B> {
    pub fn new(file: B, log: Option<B>) -> Result<Self, Error> {
        Ok(Self {
            file,
            log: log.map(Log::read).transpose()?.flatten(),
        })
    }
}

impl<B: Bytes> Bytes for Snapshot<B> {
    fn size(&self) -> u64 {
        self.log
            .as_ref()
            .map_or(self.file.size(), |log| log.page_count * log.page_bytes)
    }

    /// SQLite never reads across the end of a page.
    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        let logged = self
            .log
            .as_ref()
            .and_then(|log| Some((log, log.pages.get(&(offset / log.page_bytes + 1))?)));
        let mut bytes = match logged {
            Some((log, start)) => log.file.read_at(start + offset % log.page_bytes, length)?,
            None => self.file.read_at(offset, length)?,
        };
        for place in MODE_OFFSETS
            .into_iter()
            .filter_map(|mode| mode.checked_sub(offset))
        {
            bytes
                .get_mut(place as usize)
                .into_iter()
                .for_each(|mode| *mode = 1);
        }
        Ok(bytes)
    }
}
