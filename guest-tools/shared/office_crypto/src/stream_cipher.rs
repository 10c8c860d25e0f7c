//! The two RC4 schemes of doc, xls and ppt. Each has a key of its own for every numbered block.

use crate::{UNSUPPORTED, Verifier, damaged, find_key};
use filecell_decoder_sdk::DecodeError;
use filecell_office::binary::Fields;
use md5::{Digest, Md5};
use rc4::{KeyInit, Rc4, StreamCipher};
use sha1::Sha1;

pub enum Key {
    /// Of Office 97: five bytes of an MD5 digest.
    Old([u8; 5]),
    /// Of Office 2002: a SHA-1 digest, and how many bytes each block's key has.
    New(Vec<u8>, usize),
}

impl Key {
    /// `header` starts with the scheme's version.
    pub fn find(header: &[u8], password: Option<&str>) -> Result<Self, DecodeError> {
        let mut fields = Fields(header);
        match (fields.u16(), fields.u16()) {
            (Some(1), Some(1)) => {
                let (salt, secrets) = fields.take(16).zip(fields.take(32)).ok_or_else(damaged)?;
                find_key(password, |password| {
                    let digest =
                        Md5::digest([&Md5::digest(password)[..5], salt].concat().repeat(16));
                    Self::Old(*digest.first_chunk()?).verified::<Md5>(secrets.into())
                })
            }
            (Some(2..=4), Some(2)) => {
                let verifier = Verifier::read(fields)
                    .filter(|verifier| verifier.key_bytes <= 16)
                    .ok_or_else(damaged)?;
                find_key(password, |password| {
                    let digest = Sha1::digest([verifier.salt, password].concat()).to_vec();
                    Self::New(digest, verifier.key_bytes)
                        .verified::<Sha1>([verifier.value, verifier.hash.get(..20)?].concat())
                })
            }
            _ => Err(UNSUPPORTED),
        }
    }

    /// `secrets` are a random value of 16 bytes, and its hash.
    fn verified<D: Digest>(self, mut secrets: Vec<u8>) -> Option<Self> {
        self.decrypt(0, &mut secrets);
        let (value, stated) = secrets.split_at(16);
        (D::digest(value)[..] == *stated).then_some(self)
    }

    pub fn decrypt(&self, block: u32, data: &mut [u8]) {
        let block = block.to_le_bytes();
        let key = match self {
            Self::Old(start) => Md5::digest([&start[..], &block].concat()).to_vec(),
            Self::New(start, length) => {
                let mut key = Sha1::digest([&start[..], &block].concat())[..*length].to_vec();
                // The shortest kind is padded.
                key.resize(if *length == 5 { 16 } else { *length }, 0);
                key
            }
        };
        if let Ok(mut cipher) = Rc4::new_from_slice(&key) {
            cipher.apply_keystream(data);
        }
    }

    /// A whole stream, whose blocks are numbered from 0.
    pub fn decrypt_stream(&self, stored: &[u8], block_bytes: usize) -> Vec<u8> {
        let mut plain = stored.to_vec();
        plain
            .chunks_mut(block_bytes)
            .zip(0..)
            .for_each(|(data, block)| self.decrypt(block, data));
        plain
    }
}
