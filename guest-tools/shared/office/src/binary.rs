//! The fields of a binary record, which Office stores with the low byte first.

/// What is left of a record. Each method gives `None` if it ends too early.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// Passes over fields that do not matter here.
    pub fn skip(&mut self, count: usize) -> Option<&mut Self> {
        self.take(count)?;
        Some(self)
    }

    fn array<const COUNT: usize>(&mut self) -> Option<[u8; COUNT]> {
        self.take(COUNT)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn i16(&mut self) -> Option<i16> {
        self.array().map(i16::from_le_bytes)
    }

    pub fn i32(&mut self) -> Option<i32> {
        self.array().map(i32::from_le_bytes)
    }

    /// The bytes up to a zero, which is passed over.
    pub fn terminated(&mut self) -> Option<&'a [u8]> {
        let text = self.take(self.0.iter().position(|byte| *byte == 0)?);
        self.skip(1)?;
        text
    }

    /// UTF-16 text after its length in two bytes.
    pub fn short_utf16(&mut self) -> Option<String> {
        let count = self.u16()?;
        self.utf16(count.into())
    }

    pub fn f64(&mut self) -> Option<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// A workbook's short form of a number: an integer or the top of a float, perhaps in hundredths.
    pub fn short_number(&mut self) -> Option<f64> {
        let bits = self.u32()?;
        let number = if bits & 2 != 0 {
            f64::from(bits.cast_signed() >> 2)
        } else {
            f64::from_bits(u64::from(bits & !3) << 32)
        };
        Some(if bits & 1 != 0 {
            number / 100.0
        } else {
            number
        })
    }

    /// `count` is in UTF-16 units.
    pub fn utf16(&mut self, count: usize) -> Option<String> {
        let bytes = self.take(count.checked_mul(2)?)?;
        Some(
            encoding_rs::UTF_16LE
                .decode_without_bom_handling(bytes)
                .0
                .into(),
        )
    }

    /// UTF-16 text after its length in four bytes.
    pub fn counted_utf16(&mut self) -> Option<String> {
        let count = self.u32()?;
        self.utf16(count as usize)
    }
}

/// UTF-16 text, up to a zero if it has one.
pub fn utf16(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0;
    text.split('\0').next().unwrap_or_default().into()
}
