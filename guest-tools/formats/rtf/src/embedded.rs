//! The pictures and objects of an RTF file, which are written in hexadecimal.

use filecell_office::binary::Fields;
use filecell_office::compound;
use filecell_office::embedded::{Embedded, bitmap_file, ole};

#[derive(Default)]
pub struct Blob {
    pub bytes: Vec<u8>,
    /// The first digit of a byte whose second is on the next line.
    high_digit: Option<u32>,
    /// A picture's, once its kind has been stated.
    extension: Option<&'static str>,
}

impl Blob {
    pub fn add_digits(&mut self, text: &[u8]) {
        for digit in text
            .iter()
            .filter_map(|byte| char::from(*byte).to_digit(16))
        {
            match self.high_digit.take() {
                Some(high) => self.bytes.push((high << 4 | digit) as u8),
                None => self.high_digit = Some(digit),
            }
        }
    }

    pub fn word(&mut self, word: &str) {
        self.extension = Some(match word {
            "pngblip" => "png",
            "jpegblip" => "jpg",
            "emfblip" => "emf",
            "wmetafile" => "wmf",
            "macpict" => "pict",
            "dibitmap" => "bmp",
            _ => return,
        });
    }

    pub fn into_picture(self, number: usize) -> Option<Embedded> {
        let extension = self.extension?;
        let bytes = if extension == "bmp" {
            bitmap_file(&self.bytes)?
        } else {
            self.bytes
        };
        Some(Embedded::new(
            format!("pictures/{number}.{extension}"),
            &bytes,
        ))
    }

    /// After a version and a kind come three names and the object's own data, each with its length.
    pub fn into_object(self, number: usize) -> Option<Embedded> {
        let mut fields = Fields(self.bytes.get(8..)?);
        let counted = || {
            let length = fields.u32()?;
            fields.take(length as usize)
        };
        let (data, stem) = (
            std::iter::from_fn(counted).nth(3)?,
            format!("objects/{number}"),
        );
        if data.starts_with(compound::SIGNATURE) {
            return ole::of_bytes(data.into(), &stem);
        }
        ole::packaged_file(data, &stem).or_else(|| Some(Embedded::new(format!("{stem}.bin"), data)))
    }
}
