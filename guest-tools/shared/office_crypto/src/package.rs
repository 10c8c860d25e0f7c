//! An encrypted docx, xlsx or pptx: a compound file around the zip, which is encrypted with AES.

use crate::{UNSUPPORTED, Verifier, damaged, find_key};
use aes::cipher::{BlockModeDecrypt, KeyIvInit, block_padding::NoPadding};
use base64::Engine;
use filecell_decoder_sdk::{DecodeError, corrupt};
use filecell_office::binary::Fields;
use filecell_office::compound::Compound;
use filecell_office::xml::{self, Element, number};
use sha2::Digest;

const BLOCK_BYTES: usize = 16;
const SEGMENT_BYTES: usize = 4096;
/// The most that the format allows.
const MAX_ROUNDS: u32 = 10_000_000;
const STANDARD_ROUNDS: u32 = 50_000;
/// What is hashed after the password, for the key to each of the three secrets.
const FOR_VALUE: [u8; 8] = [0xfe, 0xa7, 0xd2, 0x76, 0x3b, 0x4b, 0x9e, 0x79];
const FOR_HASH: [u8; 8] = [0xd7, 0xaa, 0x0f, 0x6d, 0x30, 0x61, 0x34, 0x4e];
const FOR_KEY: [u8; 8] = [0x14, 0x6e, 0x0b, 0xe7, 0xab, 0xac, 0xd0, 0xd6];

/// Hashes two pieces, one after the other.
type Hash = fn(&[u8], &[u8]) -> Vec<u8>;

fn hash_with<D: Digest>(first: &[u8], second: &[u8]) -> Vec<u8> {
    D::new()
        .chain_update(first)
        .chain_update(second)
        .finalize()
        .to_vec()
}

fn stretch(hash: Hash, salt: &[u8], password: &[u8], rounds: u32) -> Vec<u8> {
    (0..rounds).fold(hash(salt, password), |digest, round| {
        hash(&round.to_le_bytes(), &digest)
    })
}

/// Cuts or pads a key or an initial vector.
fn sized(mut bytes: Vec<u8>, length: usize) -> Vec<u8> {
    bytes.resize(length, 0x36);
    bytes
}

/// AES in CBC mode, on the whole blocks of `data`.
fn decrypt(key: &[u8], vector: &[u8], data: &mut [u8]) -> Option<()> {
    let whole = data.len() / BLOCK_BYTES * BLOCK_BYTES;
    let data = &mut data[..whole];
    match key.len() {
        16 => cbc::Decryptor::<aes::Aes128>::new_from_slices(key, vector)
            .ok()?
            .decrypt_padded::<NoPadding>(data)
            .ok()?,
        24 => cbc::Decryptor::<aes::Aes192>::new_from_slices(key, vector)
            .ok()?
            .decrypt_padded::<NoPadding>(data)
            .ok()?,
        _ => cbc::Decryptor::<aes::Aes256>::new_from_slices(key, vector)
            .ok()?
            .decrypt_padded::<NoPadding>(data)
            .ok()?,
    };
    Some(())
}

/// AES with each block by itself. That is CBC with the chaining taken out again.
fn decrypt_blocks(key: &[u8], data: &mut [u8]) -> Option<()> {
    for segment in data.chunks_mut(SEGMENT_BYTES) {
        let stored = segment.to_vec();
        decrypt(key, &[0; BLOCK_BYTES], segment)?;
        segment
            .iter_mut()
            .skip(BLOCK_BYTES)
            .zip(stored)
            .for_each(|(byte, before)| *byte ^= before);
    }
    Some(())
}

/// The zip inside the file.
pub fn decrypt_package(file: &Compound, password: Option<&str>) -> Result<Vec<u8>, DecodeError> {
    // Without this part it is under rights management, which no password opens.
    let about = file.stream("EncryptionInfo").map_err(|_| UNSUPPORTED)?;
    let (mut fields, mut package) = (Fields(&about), file.stream("EncryptedPackage")?);
    let (size, data) = package.split_first_chunk_mut().ok_or_else(damaged)?;
    let size = u64::from_le_bytes(*size);
    match (fields.u16(), fields.u16()) {
        (Some(4), Some(4)) => agile(fields.skip(4).ok_or_else(damaged)?.0, password, data)?,
        (Some(2..=4), Some(2)) => {
            standard(&Verifier::read(fields).ok_or_else(damaged)?, password, data)?
        }
        _ => return Err(UNSUPPORTED),
    }
    package.drain(..8);
    if size > package.len() as u64 {
        return Err(corrupt("its encrypted data ends early"));
    }
    package.truncate(size as usize);
    Ok(package)
}

/// The scheme of Office 2007.
fn standard(
    verifier: &Verifier<'_>,
    password: Option<&str>,
    data: &mut [u8],
) -> Result<(), DecodeError> {
    let hash: Hash = hash_with::<sha1::Sha1>;
    if ![16, 24, 32].contains(&verifier.key_bytes) {
        return Err(UNSUPPORTED);
    }
    let key = find_key(password, |password| {
        let mut digest = hash(
            &stretch(hash, verifier.salt, password, STANDARD_ROUNDS),
            &[0; 4],
        );
        digest.resize(64, 0);
        let half = |pad: u8| hash(&Vec::from_iter(digest.iter().map(|byte| byte ^ pad)), &[]);
        let key = sized([half(0x36), half(0x5c)].concat(), verifier.key_bytes);
        let mut secrets = [verifier.value, verifier.hash].concat();
        decrypt_blocks(&key, &mut secrets)?;
        let (value, stated) = secrets.split_at(BLOCK_BYTES);
        stated.starts_with(&hash(value, &[])).then_some(key)
    })?;
    decrypt_blocks(&key, data).ok_or_else(damaged)
}

/// How the newer scheme encrypts the data, or the key to it.
struct Cipher {
    hash: Hash,
    salt: Vec<u8>,
    key_bytes: usize,
}

/// The scheme of Office 2010 and later, which is described in XML.
fn agile(about: &[u8], password: Option<&str>, data: &mut [u8]) -> Result<(), DecodeError> {
    let text = String::from_utf8_lossy(about);
    let document = xml::parse(
        text.trim_start_matches('\u{FEFF}').trim_end_matches('\0'),
        "EncryptionInfo",
    )?;
    let root = document.root_element();
    let of_data = root.child("keyData").ok_or_else(damaged)?;
    let of_key = root
        .descendants_named("encryptedKey")
        .find(|key| key.attr("spinCount").is_some())
        .ok_or(UNSUPPORTED)?;
    let bytes = |text: Option<&str>| base64::prelude::BASE64_STANDARD.decode(text?).ok();
    let [for_data, for_key] = [of_data, of_key].map(|node| {
        (node.attr("cipherAlgorithm")? == "AES"
            && node.attr("cipherChaining")? == "ChainingModeCBC")
            .then_some(())?;
        let hash: Hash = match &*node.attr("hashAlgorithm")?.replace('-', "") {
            "SHA1" => hash_with::<sha1::Sha1>,
            "SHA256" => hash_with::<sha2::Sha256>,
            "SHA384" => hash_with::<sha2::Sha384>,
            "SHA512" => hash_with::<sha2::Sha512>,
            _ => return None,
        };
        let key_bits =
            number::<usize>(node.attr("keyBits")).filter(|bits| [128, 192, 256].contains(bits))?;
        Some(Cipher {
            hash,
            salt: bytes(node.attr("saltValue"))?,
            key_bytes: key_bits / 8,
        })
    });
    let (
        for_data,
        Cipher {
            hash,
            salt,
            key_bytes,
        },
    ) = for_data.zip(for_key).ok_or(UNSUPPORTED)?;
    let rounds = number(of_key.attr("spinCount"))
        .filter(|rounds| *rounds <= MAX_ROUNDS)
        .ok_or_else(damaged)?;
    let key = find_key(password, |password| {
        let digest = stretch(hash, &salt, password, rounds);
        let secret = |name: &str, purpose: [u8; 8]| {
            let mut secret = bytes(of_key.attr(name))?;
            decrypt(
                &sized(hash(&digest, &purpose), key_bytes),
                &sized(salt.clone(), BLOCK_BYTES),
                &mut secret,
            )?;
            Some(secret)
        };
        let value = sized(secret("encryptedVerifierHashInput", FOR_VALUE)?, salt.len());
        secret("encryptedVerifierHashValue", FOR_HASH)?
            .starts_with(&hash(&value, &[]))
            .then_some(())?;
        Some(sized(
            secret("encryptedKeyValue", FOR_KEY)?,
            for_data.key_bytes,
        ))
    })?;
    for (segment, number) in data.chunks_mut(SEGMENT_BYTES).zip(0_u32..) {
        let vector = sized(
            (for_data.hash)(&for_data.salt, &number.to_le_bytes()),
            BLOCK_BYTES,
        );
        decrypt(&key, &vector, segment).ok_or_else(damaged)?;
    }
    Ok(())
}
