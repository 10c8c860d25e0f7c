//! Office files that have a password, as [MS-OFFCRYPTO] describes them.
//!
//! The `office-crypto` crate takes a wrong password for a right one, and knows neither xls nor any hash
//! but SHA-512. So this puts the schemes together from the ciphers and hashes themselves.

mod binary;
mod package;
mod stream_cipher;

use filecell_decoder_sdk::{DecodeError, Lock, corrupt};
use filecell_office::binary::Fields;

pub use binary::unlock;
pub use package::decrypt_package;

/// What Excel encrypts with when a workbook is only protected from changes. It opens those unasked.
const BUILT_IN_PASSWORD: &str = "VelvetSweatshop";

/// The key from the caller's password, or else from Excel's own. `derive` gets it in UTF-16, and gives
/// `None` for a wrong one.
fn find_key<T>(
    password: Option<&str>,
    derive: impl Fn(&[u8]) -> Option<T>,
) -> Result<T, DecodeError> {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let key = password
        .into_iter()
        .chain([BUILT_IN_PASSWORD])
        .find_map(|password| derive(&utf16(password)));
    key.ok_or(DecodeError::Locked(if password.is_some() {
        Lock::PasswordWrong
    } else {
        Lock::PasswordMissing
    }))
}

fn damaged() -> DecodeError {
    corrupt("it is encrypted, and the part that says how is cut or damaged")
}

const UNSUPPORTED: DecodeError = DecodeError::Locked(Lock::Unsupported);

/// The header of the schemes from 2002 and 2007: a salt, and a random value with its hash, both encrypted.
struct Verifier<'a> {
    key_bytes: usize,
    salt: &'a [u8],
    value: &'a [u8],
    hash: &'a [u8],
}

impl<'a> Verifier<'a> {
    /// `fields` start after the version.
    fn read(mut fields: Fields<'a>) -> Option<Self> {
        let header_bytes = fields.skip(4)?.u32()?;
        let key_bits = Fields(fields.take(header_bytes as usize)?)
            .skip(16)?
            .u32()?;
        Some(Self {
            key_bytes: key_bits.max(40) as usize / 8,
            salt: fields.skip(4)?.take(16)?,
            value: fields.take(16)?,
            hash: fields.skip(4)?.0,
        })
    }
}
