//! 7z. A member's id is its place in the list.

use crate::max_listed;
use filecell_decoder_sdk::{
    Contents, DecodeError, Lock, Member, Source, copy_to_sink, corrupt, memory, sink,
};
use filecell_document::Notice;
use sevenz_rust2::{Archive, ArchiveEntry, BlockDecoder, EncoderMethod, Error, Password};
use std::collections::BTreeMap;
use std::io::{self, Read};

pub struct SevenZip {
    archive: Archive,
    password: Password,
    /// Members are compressed together in a block, which unpacks only from its start. So the
    /// neighbours of the one that was asked for are kept, or a search would take quadratic time.
    neighbours: BTreeMap<usize, Vec<u8>>,
    /// So that reading a single member does not unpack what follows it.
    has_unpacked: bool,
}

fn is_link(entry: &ArchiveEntry) -> bool {
    const UNIX_KIND: u32 = 0o170_000 << 16;
    entry.has_windows_attributes && entry.windows_attributes & UNIX_KIND == 0o120_000 << 16
}

fn memory_kib() -> usize {
    (memory() / 2 / 1024).try_into().unwrap_or(usize::MAX)
}

/// `may_be_locked`: a wrong password shows only as data that makes no sense.
fn failure(error: Error, may_be_locked: bool) -> DecodeError {
    match error {
        Error::PasswordRequired => DecodeError::Locked(Lock::PasswordMissing),
        Error::MaxMemLimited { actaul_kb, .. } => DecodeError::TooLarge(format!("it takes {actaul_kb} KiB of memory to unpack")),
        Error::UnsupportedCompressionMethod(_) | Error::Unsupported(_) => {
            DecodeError::Unsupported("it is compressed in a way that is not read here; it needs packing again with the usual method, LZMA2".into())
        }
        Error::MaybeBadPassword(_) => DecodeError::Locked(Lock::PasswordWrong),
        _ if may_be_locked => DecodeError::Locked(Lock::PasswordWrong),
        _ => corrupt("it is cut, or its data does not match its checksum"),
    }
}

impl SevenZip {
    pub fn open(password: Option<String>) -> Result<Self, DecodeError> {
        let password = password
            .as_deref()
            .map_or_else(Password::empty, Password::new);
        let read = |password| {
            Archive::read_with_memory_limit(&mut Source::buffered_from(0), password, memory_kib())
        };
        let archive = match read(&Password::empty()) {
            Err(Error::PasswordRequired) => read(&password).map_err(|error| failure(error, true)),
            plain => plain.map_err(|error| failure(error, false)),
        };
        Ok(Self {
            archive: archive?,
            password,
            neighbours: BTreeMap::new(),
            has_unpacked: false,
        })
    }

    fn is_locked(&self, block: usize) -> bool {
        let coders = &self.archive.blocks[block].coders;
        coders
            .iter()
            .any(|coder| coder.encoder_method_id() == EncoderMethod::ID_AES256_SHA256)
    }

    pub fn list(&self) -> Contents {
        let files = &self.archive.files;
        let member = |(entry, id): (&ArchiveEntry, u64)| Member {
            name: entry.name.clone() + if entry.is_directory { "/" } else { "" },
            id,
            size: Some(entry.size),
            pages: Vec::new(),
        };
        let shown = files
            .iter()
            .zip(0..)
            .filter(|(entry, _)| !is_link(entry) && !entry.is_anti_item);
        let notices = [
            (0..self.archive.blocks.len())
                .any(|block| self.is_locked(block))
                .then_some(Notice::MembersLocked),
            files.iter().any(is_link).then_some(Notice::LinksLeftOut),
        ];
        Contents {
            members: shown.take(max_listed()).map(member).collect(),
            notices: notices.into_iter().flatten().collect(),
        }
    }

    pub fn unpack(&mut self, id: u64) -> Result<(), DecodeError> {
        let wanted = id as usize;
        if let Some(kept) = self.neighbours.get(&wanted) {
            kept.chunks(1 << 20).for_each(sink::write);
            return Ok(());
        }
        let map = &self.archive.stream_map;
        // An empty file is in no block.
        let Some(block) = *map
            .file_block_index
            .get(wanted)
            .ok_or(DecodeError::NotMine)?
        else {
            return Ok(());
        };
        let (is_locked, mut source) = (self.is_locked(block), Source::buffered_from(0));
        let decoder = BlockDecoder::new_with_memory_limit(
            1,
            memory_kib(),
            block,
            &self.archive,
            &self.password,
            &mut source,
        );
        let mut room = if std::mem::replace(&mut self.has_unpacked, true) {
            memory() / 4
        } else {
            0
        };
        let keeps_all = decoder
            .entries()
            .iter()
            .fold(0, |sum, entry| entry.size.saturating_add(sum))
            <= room;
        let (mut places, mut is_written) = (map.block_first_file_index[block].., false);
        self.neighbours.clear();
        let unpacked = decoder.for_each_entries(&mut |entry, data: &mut dyn Read| {
            let place = places.next().unwrap_or_default();
            if place == wanted {
                is_written = copy_to_sink(data)? == entry.size;
            } else if (keeps_all || place > wanted) && entry.size <= room {
                let mut bytes = Vec::new();
                room = room.saturating_sub(data.read_to_end(&mut bytes)? as u64);
                self.neighbours
                    .extend((bytes.len() as u64 == entry.size).then_some((place, bytes)));
            } else if place > wanted {
                return Ok(false);
            } else {
                io::copy(data, &mut io::sink())?;
            }
            Ok(true)
        });
        // Damage after the member is not its own.
        match unpacked {
            _ if is_written => Ok(()),
            Ok(_) => Err(corrupt("the archive ends in the middle of it")),
            Err(error) => Err(failure(error, is_locked)),
        }
    }
}
