//! A digest at a file's end, which shows that filecell wrote it and that nobody has changed it since.
//! It is a comment to a zip and to a PDF alike.

use filecell_sdk::{Error, File};
use sha2::{Digest, Sha256};

const PREFIX: &str = "\n%filecell ";
const BYTES: usize = PREFIX.len() + 32 + 1;

fn stamp(digest: Sha256) -> String {
    format!("{PREFIX}{}\n", hex::encode(&digest.finalize()[..16]))
}

pub fn add(bytes: &mut Vec<u8>, is_zip: bool) {
    // A zip ends with the length of its comment.
    if let Some(length) = bytes.last_chunk_mut().filter(|_| is_zip) {
        *length = (BYTES as u16).to_le_bytes();
    }
    let stamp = stamp(Sha256::new_with_prefix(&bytes));
    bytes.extend(stamp.as_bytes());
}

pub fn is_as_written(file: &File) -> Result<bool, Error> {
    const STEP: usize = 1 << 20;
    let end = file.size().saturating_sub(BYTES as u64);
    let (found, mut digest) = (file.read_at(end, BYTES)?, Sha256::new());
    if !found.starts_with(PREFIX.as_bytes()) {
        return Ok(false);
    }
    for offset in (0..end).step_by(STEP) {
        digest.update(file.read_at(offset, (end - offset).min(STEP as u64) as usize)?);
    }
    Ok(stamp(digest).as_bytes() == found)
}
