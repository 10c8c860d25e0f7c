//! What the built-in formats are called, and how their files are recognised. The decoders declare
//! these to the host, and the tools look here when they have only a file's name.
//!
//! ```
//! use filecell_file_types::{Trait, extension_with};
//!
//! assert_eq!(extension_with(Trait::Binary, "reports/May.DOCX"), Some("docx"));
//! assert_eq!(extension_with(Trait::Binary, "a.docx.md"), None);
//! ```

use Trait::*;

pub const PDF_SIGNATURE: &[u8] = b"%PDF-";
pub const COMPOUND_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
pub const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b\x08";
pub const XZ_SIGNATURE: &[u8] = b"\xfd7zXZ\0";
pub const ZSTD_SIGNATURE: &[u8] = b"\x28\xb5\x2f\xfd";
pub const SEVEN_ZIP_SIGNATURE: &[u8] = b"7z\xbc\xaf\x27\x1c";
pub const TNEF_SIGNATURE: &[u8] = b"\x78\x9f\x3e\x22";
/// One with members, an empty one, and one that was made ready to be split.
pub const ZIP_SIGNATURES: [&[u8]; 3] = [b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08"];

/// What a tool may need to know of a format.
#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    /// Programs take a file of this name for binary data.
    Binary,
    /// A text file of this name is meant to be decoded, so its source comes with a note.
    HasSource,
    /// It is an Internet message, which can have attachments.
    Mime,
    /// A search goes into it.
    HoldsFiles,
    /// It is one other file, made smaller.
    Compressed,
    Picture,
    /// A picture that is made of shapes.
    Vector,
    /// It stays exact text, unless it is asked for as a document.
    OnRequest,
    /// It is tables alone, which are queried and not read.
    Database,
}

pub struct FileType {
    pub name: &'static str,
    /// The decoder component that reads it.
    pub decoder: Option<&'static str>,
    /// Each is a list of offsets and the bytes there.
    pub signatures: &'static [&'static [(u32, &'static [u8])]],
    /// Its decoder is offered a file of one of these names, whatever its content.
    pub extensions: &'static [&'static str],
    /// Its files can have these names too.
    pub other_extensions: &'static [&'static str],
    pub traits: &'static [Trait],
}

const UNREAD: FileType = FileType {
    name: "",
    decoder: None,
    signatures: &[],
    extensions: &[],
    other_extensions: &[],
    traits: &[Binary],
};
const PICTURE: FileType = FileType {
    decoder: Some("image"),
    traits: &[Binary, Picture],
    ..UNREAD
};
const OFFICE: FileType = FileType {
    decoder: Some("office"),
    traits: &[Binary, HasSource],
    ..UNREAD
};
const ARCHIVE: FileType = FileType {
    decoder: Some("archive"),
    traits: &[Binary, HoldsFiles],
    ..UNREAD
};

const COMPRESSED: FileType = FileType {
    traits: &[Binary, HoldsFiles, Compressed],
    ..ARCHIVE
};
const RECORDING: FileType = FileType {
    decoder: Some("media"),
    ..UNREAD
};

pub const SQLITE_SIGNATURE: &[u8] = b"SQLite format 3\0";
pub const PARQUET_SIGNATURE: &[u8] = b"PAR1\x15";

pub const ALL: &[FileType] = &[
    FileType {
        name: "SQLite",
        signatures: &[&[(0, SQLITE_SIGNATURE)]],
        other_extensions: &["sqlite", "sqlite3"],
        traits: &[Binary, Trait::Database],
        ..UNREAD
    },
    FileType {
        name: "Parquet",
        signatures: &[&[(0, PARQUET_SIGNATURE)]],
        other_extensions: &["parquet"],
        traits: &[Binary, Trait::Database],
        ..UNREAD
    },
    FileType {
        name: "PDF",
        decoder: Some("pdf"),
        // Mailers and editors leave a line break or a BOM in front.
        signatures: &[
            &[(0, PDF_SIGNATURE)],
            &[(1, PDF_SIGNATURE)],
            &[(2, PDF_SIGNATURE)],
            &[(3, PDF_SIGNATURE)],
        ],
        extensions: &["pdf"],
        ..UNREAD
    },
    FileType {
        name: "PNG",
        signatures: &[&[(0, b"\x89PNG\r\n\x1a\n")]],
        other_extensions: &["png"],
        ..PICTURE
    },
    FileType {
        name: "JPEG",
        signatures: &[&[(0, b"\xff\xd8\xff")]],
        other_extensions: &["jpg", "jpeg", "jpe", "jfif"],
        ..PICTURE
    },
    FileType {
        name: "GIF",
        signatures: &[&[(0, b"GIF87a")], &[(0, b"GIF89a")]],
        other_extensions: &["gif"],
        ..PICTURE
    },
    FileType {
        name: "WebP",
        signatures: &[&[(0, b"RIFF"), (8, b"WEBP")]],
        other_extensions: &["webp"],
        ..PICTURE
    },
    FileType {
        name: "BMP",
        signatures: &[&[(0, b"BM"), (15, b"\0\0\0")]],
        other_extensions: &["bmp"],
        ..PICTURE
    },
    FileType {
        name: "TIFF",
        signatures: &[
            &[(0, b"II*\0")],
            &[(0, b"MM\0*")],
            &[(0, b"II+\0")],
            &[(0, b"MM\0+")],
        ],
        other_extensions: &["tif", "tiff"],
        ..PICTURE
    },
    FileType {
        name: "HEIC",
        signatures: &[
            &[(4, b"ftyphei")],
            &[(4, b"ftyphev")],
            &[(4, b"ftypmif1")],
            &[(4, b"ftypmsf1")],
        ],
        other_extensions: &["heic", "heif"],
        ..PICTURE
    },
    FileType {
        name: "EMF",
        signatures: &[&[(0, b"\x01\0\0\0"), (40, b" EMF")]],
        other_extensions: &["emf"],
        traits: &[Binary, Picture, Vector],
        ..PICTURE
    },
    // Each is a zip. `.key` is also what a text file with a key is called.
    FileType {
        name: "iWork",
        extensions: &["pages", "numbers"],
        traits: &[Binary],
        ..PICTURE
    },
    FileType {
        name: "Keynote",
        extensions: &["key"],
        traits: &[],
        ..PICTURE
    },
    FileType {
        name: "Office Open XML, OpenDocument, EPUB",
        signatures: &[&[(0, ZIP_SIGNATURES[0])]],
        extensions: &["docx", "pptx", "xlsx"],
        other_extensions: &[
            "docm", "dotx", "xlsm", "xlsb", "xltx", "pptm", "ppsx", "potx", "odt", "ods", "odp",
            "odg", "epub",
        ],
        ..OFFICE
    },
    FileType {
        name: "Office 97-2003",
        signatures: &[&[(0, COMPOUND_SIGNATURE)]],
        extensions: &["doc", "ppt", "xls"],
        ..OFFICE
    },
    FileType {
        name: "Outlook message",
        signatures: &[&[(0, COMPOUND_SIGNATURE)]],
        other_extensions: &["msg", "oft"],
        traits: &[HoldsFiles],
        ..OFFICE
    },
    FileType {
        name: "winmail.dat",
        signatures: &[&[(0, TNEF_SIGNATURE)]],
        traits: &[HoldsFiles],
        ..OFFICE
    },
    // Text is taken only by its name, so that a patch in the form of a mail stays exact.
    FileType {
        name: "mail",
        extensions: &["eml", "mbox"],
        traits: &[HasSource, Mime, HoldsFiles],
        ..OFFICE
    },
    FileType {
        name: "MHTML",
        extensions: &["mht", "mhtml"],
        traits: &[HasSource, Mime],
        ..OFFICE
    },
    FileType {
        name: "RTF",
        extensions: &["rtf"],
        traits: &[HasSource],
        ..OFFICE
    },
    FileType {
        name: "HTML",
        signatures: &[
            &[(0, b"<!DOCTYPE html")],
            &[(0, b"<!DOCTYPE HTML")],
            &[(0, b"<!doctype html")],
            &[(0, b"<html")],
            &[(0, b"<HTML")],
        ],
        extensions: &["html", "htm", "xhtml"],
        traits: &[OnRequest],
        ..OFFICE
    },
    FileType {
        name: "notebook",
        extensions: &["ipynb"],
        traits: &[OnRequest],
        ..OFFICE
    },
    FileType {
        name: "zip",
        signatures: &[
            &[(0, ZIP_SIGNATURES[0])],
            &[(0, ZIP_SIGNATURES[1])],
            &[(0, ZIP_SIGNATURES[2])],
        ],
        extensions: &["zip"],
        other_extensions: &["jar"],
        ..ARCHIVE
    },
    FileType {
        name: "tar",
        signatures: &[&[(257, b"ustar")]],
        extensions: &["tar"],
        ..ARCHIVE
    },
    FileType {
        name: "gzip",
        signatures: &[&[(0, GZIP_SIGNATURE)]],
        other_extensions: &["gz", "tgz"],
        ..COMPRESSED
    },
    FileType {
        name: "xz",
        signatures: &[&[(0, XZ_SIGNATURE)]],
        other_extensions: &["xz", "txz"],
        ..COMPRESSED
    },
    FileType {
        name: "zstd",
        // The second is a frame with no data, which parallel compressors start with.
        signatures: &[&[(0, ZSTD_SIGNATURE)], &[(0, b"\x50\x2a\x4d\x18")]],
        other_extensions: &["zst", "zstd", "tzst"],
        ..COMPRESSED
    },
    FileType {
        name: "bzip2",
        // A block follows the level, or else the end.
        signatures: &[
            &[(0, b"BZh"), (4, b"1AY&SY")],
            &[(0, b"BZh"), (4, b"\x17rE8P\x90")],
        ],
        other_extensions: &["bz2", "tbz", "tbz2"],
        ..COMPRESSED
    },
    FileType {
        name: "7z",
        signatures: &[&[(0, SEVEN_ZIP_SIGNATURE)]],
        other_extensions: &["7z"],
        ..ARCHIVE
    },
    FileType {
        name: "audio",
        signatures: &[
            &[(0, b"ID3\x02")],
            &[(0, b"ID3\x03")],
            &[(0, b"ID3\x04")],
            &[(0, b"fLaC\0")],
            &[(0, b"fLaC\x80")],
            &[(0, b"OggS\0")],
            &[(0, b"RIFF"), (8, b"WAVE")],
            &[(0, b"FORM"), (8, b"AIF")],
        ],
        // These can start with a frame, which has no signature to speak of.
        extensions: &["mp3", "aac"],
        other_extensions: &["m4a", "wav", "ogg", "oga", "opus", "flac", "aiff"],
        ..RECORDING
    },
    FileType {
        name: "video",
        signatures: &[
            &[(0, b"\0"), (4, b"ftyp")],
            &[(0, b"RIFF"), (8, b"AVI ")],
            &[(0, b"\x1a\x45\xdf\xa3")],
        ],
        extensions: &["mov"],
        other_extensions: &["mp4", "m4v", "3gp", "avi", "mkv", "webm"],
        ..RECORDING
    },
    FileType {
        name: "other pictures",
        other_extensions: &["avif", "ico", "psd", "wdp", "svm"],
        traits: &[Binary, Picture],
        ..UNREAD
    },
    FileType {
        name: "metafiles",
        other_extensions: &["wmf", "pict"],
        traits: &[Binary, Picture, Vector],
        ..UNREAD
    },
    FileType {
        name: "SVG",
        other_extensions: &["svg"],
        traits: &[Picture],
        ..UNREAD
    },
    // Names that text files also have, such as `.key` and `.db`, are left out.
    FileType {
        name: "other binary data",
        other_extensions: &[
            "rar", "exe", "dll", "wasm", "sqlite", "sqlite3", "parquet", "ttf", "otf", "woff",
            "woff2",
        ],
        ..UNREAD
    },
];

/// A path's extension, in lower case, if it is that of a format which has the trait.
pub fn extension_with(wanted: Trait, path: impl AsRef<[u8]>) -> Option<&'static str> {
    let path = path.as_ref();
    let extension = &path[path.iter().rposition(|byte| *byte == b'.')? + 1..];
    let names = |format: &'static FileType| {
        // No decoder is tried on text that has one of the others.
        let others = if wanted == HasSource {
            &[]
        } else {
            format.other_extensions
        };
        format.extensions.iter().chain(others).copied()
    };
    ALL.iter()
        .filter(|format| format.traits.contains(&wanted))
        .flat_map(names)
        .find(|known| known.as_bytes().eq_ignore_ascii_case(extension))
}

/// The name of the format with this trait whose signature a file starts with.
pub fn signed_with(wanted: Trait, head: &[u8]) -> Option<&'static str> {
    let is_there = |(offset, bytes): &(u32, &[u8])| {
        head.get(*offset as usize..)
            .is_some_and(|rest| rest.starts_with(bytes))
    };
    let fits = |format: &&FileType| {
        format.traits.contains(&wanted)
            && format
                .signatures
                .iter()
                .any(|parts| parts.iter().all(is_there))
    };
    ALL.iter().find(fits).map(|format| format.name)
}

/// What one of the built-in decoders declares to the host.
#[cfg(feature = "decoder")]
pub fn formats_of(decoder: &str) -> Vec<filecell_decoder_sdk::Format> {
    use filecell_decoder_sdk::Format;
    let declare = |format: &FileType| {
        let start = Format {
            extensions: format
                .extensions
                .iter()
                .copied()
                .map(String::from)
                .collect(),
            on_request: format.traits.contains(&OnRequest),
            ..Format::new(format.name)
        };
        format
            .signatures
            .iter()
            .fold(start, |declared, parts| declared.signature_at(parts))
    };
    ALL.iter()
        .filter(|format| format.decoder == Some(decoder))
        .map(declare)
        .collect()
}
