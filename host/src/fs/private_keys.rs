//! Files that are denied by their content. A `.pem` can as well be a certificate, and a `.key` a
//! Keynote presentation.

use super::backups;
use super::error::FsError;
use super::folder::Folder;
use super::path::file_name;
use super::root::Root;
use super::source::Source;
use memchr::memmem;

const EXTENSIONS: [&[u8]; 3] = [b".pem", b".key", b".p8"];
/// SSH's keys are given names such as `id_rsa_work`.
const PREFIXES: [&[u8]; 4] = [b"id_rsa", b"id_dsa", b"id_ecdsa", b"id_ed25519"];
/// One of these is in the first line of a key: PEM, OpenPGP, SSH2, PuTTY, OpenVPN and age.
const MARKS: [&[u8]; 6] = [
    b"PRIVATE KEY-----",
    b"PRIVATE KEY BLOCK-----",
    b"PRIVATE KEY ----",
    b"PuTTY-User-Key-File-",
    b"OpenVPN Static key V",
    b"AGE-SECRET-KEY-1",
];
/// A key can follow its chain of certificates, which takes some kilobytes.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;

/// The path is in lower case.
pub(super) fn has_key_name(path: &[u8]) -> bool {
    let is_key_name = |path: &[u8]| {
        let name = file_name(path);
        PREFIXES.iter().any(|start| name.starts_with(start))
            || EXTENSIONS.iter().any(|end| name.ends_with(end))
    };
    is_key_name(path) || backups::originals(path).iter().any(|it| is_key_name(it))
}

fn is_private_key(mut bytes: Vec<u8>) -> bool {
    // In DER a key is a sequence that starts with its version. A certificate or a public key
    // starts with another sequence, or with a long number.
    if let [0x30, length, rest @ ..] = &bytes[..]
        && let Some([2, 1, 0 | 1, ..]) = rest.get(length.saturating_sub(0x80).into()..)
    {
        return true;
    }
    // A presentation is a zip, and may well show a key on a slide.
    if bytes.starts_with(b"PK\x03\x04") {
        return false;
    }
    // PowerShell saves text as UTF-16.
    bytes.retain(|byte| *byte != 0);
    MARKS
        .iter()
        .any(|mark| memmem::find(&bytes, mark).is_some())
}

impl Root {
    /// Refuses an unpacked member, or the content of a compressed file, that is named like a key and
    /// holds a private one.
    pub fn check_member_not_key(&self, member: &Source) -> Result<(), FsError> {
        let path = member.path();
        let folder = &path[..path.len() - file_name(path).len()];
        let may_be_key = |name: &[u8]| self.policy.may_be_key(&[folder, name].concat());
        if may_be_key(member.name()) || may_be_key(member.stored_name()) {
            check_content(member)?;
        }
        Ok(())
    }
}

/// Refuses a file in `folder` that holds a private key, whatever its name.
pub(super) fn check_entry(folder: &Folder, name: &[u8]) -> Result<(), FsError> {
    match folder.open_file(name, Vec::new()) {
        // Nothing can be read from it, then.
        Err(FsError::PermissionDenied) => Ok(()),
        file => check_content(&file?),
    }
}

fn check_content(file: &Source) -> Result<(), FsError> {
    if is_private_key(file.read_at(0, file.size().min(MAX_SEARCHED_BYTES) as usize)?) {
        return Err(FsError::Denied);
    }
    Ok(())
}
