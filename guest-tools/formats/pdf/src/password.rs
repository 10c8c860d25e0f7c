//! Opening a locked file. The library takes a password's bytes as they are, and before revision 5
//! knows only the user's. So each thing that the given password can stand for is tried.

use crate::strings;
use filecell_decoder_sdk::{DecodeError, Lock, corrupt};
use hayro::hayro_syntax::object::{self, Dict, FromBytes};
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use md5::{Digest, Md5};
use memchr::memmem;
use rc4::{KeyInit, Rc4, StreamCipher};
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

/// What the standard fills a short password up with.
const PADDING: &[u8; 32] = b"\x28\xBF\x4E\x5E\x4E\x75\x8A\x41\x64\x00\x4E\x56\xFF\xFA\x01\x08\
    \x2E\x2E\x00\xB6\xD0\x68\x3E\x80\x2F\x0C\xA9\xFE\x64\x53\x69\x7A";
/// How far before its `/Standard` the encryption dictionary can begin.
const MAX_DICTIONARY_BYTES: usize = 2048;

pub fn open(bytes: Vec<u8>, password: Option<&str>) -> Result<Pdf, DecodeError> {
    let bytes = Arc::new(bytes);
    // A password that is not needed must not get in the way.
    let error = match Pdf::new(bytes.clone()) {
        Ok(pdf) => return Ok(pdf),
        Err(error) => error,
    };
    let encryption = encryption(&bytes);
    match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => {}
        // Where the library has to rebuild the index, it does not say that the file is locked.
        LoadPdfError::Invalid if encryption.is_some() => {}
        LoadPdfError::Invalid => return Err(corrupt("its structure cannot be read as a PDF's")),
        LoadPdfError::Decryption(_) => return Err(DecodeError::Locked(Lock::Unsupported)),
    }
    let spellings = spellings(password.ok_or(DecodeError::Locked(Lock::PasswordMissing))?);
    let as_owners = spellings
        .iter()
        .filter_map(|owner| user_password(encryption.as_ref()?, owner));
    let opened = spellings
        .iter()
        .cloned()
        .chain(as_owners)
        .find_map(|candidate| {
            // SAFETY: these passwords are bytes and often not UTF-8, but the library asks for a `str`.
            // All that it does with it is to call `as_bytes`, so no code relies on it being valid.
            let candidate = unsafe { str::from_utf8_unchecked(&candidate) };
            Pdf::new_with_password(bytes.clone(), candidate).ok()
        });
    opened.ok_or(DecodeError::Locked(Lock::PasswordWrong))
}

/// Newer files want normalised UTF-8 and older ones PDFDocEncoding. Some programs write Windows'
/// code page instead.
fn spellings(password: &str) -> Vec<Vec<u8>> {
    let normalised: String = password.nfkc().collect();
    let composed: String = password.nfc().collect();
    let mut spellings = vec![password.into(), normalised.into_bytes()];
    spellings.extend(strings::encode(&composed));
    spellings.push(encoding_rs::WINDOWS_1252.encode(&composed).0.into());
    spellings.dedup();
    spellings
}

/// The encryption dictionary is never compressed, so it can be found without the file's index.
fn encryption(bytes: &[u8]) -> Option<Dict<'_>> {
    memmem::rfind_iter(bytes, b"/Standard").find_map(|place| {
        let from = place.saturating_sub(MAX_DICTIONARY_BYTES);
        memmem::rfind_iter(&bytes[from..place], b"<<")
            .filter_map(|start| Dict::from_bytes(&bytes[from + start..]))
            .find(|dict| dict.contains_key("O") && dict.contains_key("R"))
    })
}

/// Before revision 5, the `O` entry is the user's password, encrypted with the owner's. This is
/// Algorithm 7 of ISO 32000.
fn user_password(encryption: &Dict<'_>, owner: &[u8]) -> Option<Vec<u8>> {
    let (rehashes, rounds, key_bits) = match encryption.get::<u8>("R")? {
        2 => (0, 1, 40),
        3 => (50, 20, encryption.get::<usize>("Length").unwrap_or(40)),
        4 => (50, 20, 128),
        _ => return None,
    };
    let padded: Vec<u8> = owner
        .iter()
        .chain(PADDING)
        .take(PADDING.len())
        .copied()
        .collect();
    let mut hash = Md5::digest(padded);
    for _ in 0..rehashes {
        hash = Md5::digest(hash);
    }
    let mut user = encryption
        .get::<object::String<'_>>("O")?
        .as_bytes()
        .get(..PADDING.len())?
        .to_vec();
    for round in (0..rounds).rev() {
        let key: Vec<u8> = hash
            .get(..key_bits / 8)?
            .iter()
            .map(|byte| byte ^ round)
            .collect();
        Rc4::new_from_slice(&key).ok()?.apply_keystream(&mut user);
    }
    Some(user)
}
