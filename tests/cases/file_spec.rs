//! A file as a case describes it.

use crate::support::{archives, files, make_pipe, repository};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

/// A page that is only a picture.
const SCANNED_PAGE: &str = "300 0 0 300 150 250 cm BI /W 2 /H 1 /CS /G /BPC 8 /F /AHx ID 00ff> EI";

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum FileSpec {
    Plain(String),
    Text {
        text: String,
        encoding: Option<String>,
        mode: Option<u32>,
        modified: Option<u64>,
    },
    Repeat {
        repeat: String,
        times: usize,
    },
    Hex {
        hex: String,
    },
    Lines {
        lines: usize,
    },
    Png {
        png: [u32; 2],
        cut: Option<usize>,
    },
    Pdf {
        pdf: Vec<String>,
        times: Option<usize>,
        cut: Option<usize>,
    },
    Fixture {
        fixture: String,
        cut: Option<usize>,
    },
    Zip {
        zip: Members,
        cut: Option<usize>,
    },
    Tar {
        tar: Members,
        cut: Option<usize>,
    },
    Gzip {
        gzip: Box<FileSpec>,
        cut: Option<usize>,
    },
    Mail {
        mail: Members,
    },
    Link {
        symlink: String,
    },
    Pipe {
        fifo: bool,
    },
    Entries {
        entries: usize,
    },
    RawEntry {
        raw_entry: String,
    },
    Sparse {
        sparse: u64,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Members {
    ByName(BTreeMap<String, FileSpec>),
    /// For an order, or two of one name.
    Listed(Vec<(String, FileSpec)>),
}

impl Members {
    fn contents(&self) -> Vec<(&String, Vec<u8>)> {
        match self {
            Self::ByName(members) => members
                .iter()
                .map(|(name, spec)| (name, spec.content()))
                .collect(),
            Self::Listed(members) => members
                .iter()
                .map(|(name, spec)| (name, spec.content()))
                .collect(),
        }
    }
}

impl FileSpec {
    pub fn create(&self, root: &Path, name: &str) {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match self {
            Self::Link { symlink: target } => {
                symlink(target.replace("{root}", root.to_str().unwrap()), path).unwrap()
            }
            Self::Pipe { fifo: true } => make_pipe(&path),
            Self::Entries { entries } => {
                fs::create_dir(&path).unwrap();
                for number in 0..*entries {
                    fs::write(path.join(format!("f{number:06}.txt")), "").unwrap();
                }
            }
            Self::RawEntry { raw_entry } => {
                fs::create_dir_all(&path).unwrap();
                fs::write(
                    path.join(OsStr::from_bytes(&hex::decode(raw_entry).unwrap())),
                    "",
                )
                .unwrap();
            }
            Self::Sparse { sparse } => fs::File::create(path).unwrap().set_len(*sparse).unwrap(),
            _ => {
                fs::write(&path, self.content()).unwrap();
                if let Self::Text {
                    modified: Some(seconds),
                    ..
                } = self
                {
                    let time = UNIX_EPOCH + Duration::from_secs(*seconds);
                    fs::File::open(&path).unwrap().set_modified(time).unwrap();
                }
                fs::set_permissions(
                    path,
                    fs::Permissions::from_mode(self.mode().unwrap_or(0o644)),
                )
                .unwrap();
            }
        }
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::Text { mode, .. } => *mode,
            _ => None,
        }
    }

    pub fn content(&self) -> Vec<u8> {
        let (mut bytes, cut) = match self {
            Self::Plain(text) => (encode(text, None), None),
            Self::Text { text, encoding, .. } => (encode(text, encoding.as_deref()), None),
            Self::Repeat { repeat, times } => (repeat.repeat(*times).into(), None),
            Self::Hex { hex } => (hex::decode(hex).unwrap(), None),
            Self::Lines { lines } => (files::lines(*lines).into(), None),
            Self::Png {
                png: [width, height],
                cut,
            } => (files::grey_png(*width, *height), *cut),
            Self::Pdf { pdf, times, cut } => {
                let page = |text: &String| {
                    if text.is_empty() {
                        SCANNED_PAGE.into()
                    } else {
                        files::at(72, 720, text)
                    }
                };
                let pages: Vec<_> = pdf
                    .iter()
                    .cycle()
                    .take(pdf.len() * times.unwrap_or(1))
                    .map(page)
                    .collect();
                (files::pdf(&pages), *cut)
            }
            Self::Fixture { fixture, cut } => (
                fs::read(repository().join("tests/fixtures").join(fixture)).unwrap(),
                *cut,
            ),
            Self::Zip { zip, cut } => (archives::zip(&zip.contents()), *cut),
            Self::Tar { tar, cut } => (archives::tar(&tar.contents()), *cut),
            Self::Gzip { gzip, cut } => (archives::gzip(&gzip.content()), *cut),
            Self::Mail { mail } => (archives::mail(&mail.contents()), None),
            _ => panic!("this kind of file has no content"),
        };
        bytes.truncate(cut.unwrap_or(usize::MAX));
        bytes
    }
}

fn encode(text: &str, encoding: Option<&str>) -> Vec<u8> {
    match encoding {
        None => text.into(),
        Some("utf-16-le") => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(label) => encoding_rs::Encoding::for_label(label.as_bytes())
            .unwrap()
            .encode(text)
            .0
            .into(),
    }
}
