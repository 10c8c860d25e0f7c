//! Mail: its headers and its body as text, and its attachments as members. [`Mailbox`] reads
//! Internet mail, [`Outlook`] a msg file, and [`winmail`] what Outlook sends in place of attachments.
//!
//! The text never names an attachment. Its name may be denied, so the tool asks the host for them.

mod flowed;
mod headers;
mod mbox;
mod mime;
mod outlook;
mod signed;
mod tnef;

pub use mbox::{is_mail, mailbox_start};
pub use mime::Mailbox;
pub use outlook::{Outlook, PROPERTIES as OUTLOOK_PROPERTIES};
pub use tnef::winmail;

use filecell_document::{Block, Blocks, Notice, Notices, ObjectKind, one_line};
use filecell_office::binary::Fields;
use filecell_office::reader::Passage;
use std::collections::BTreeSet;

/// One message, as it is written.
#[derive(Default)]
struct Letter {
    headers: Vec<String>,
    body: Blocks,
    notices: Notices,
}

impl Letter {
    fn header(&mut self, name: &str, value: Option<impl AsRef<str>>) {
        let value = one_line(value.as_ref().map_or("", AsRef::as_ref));
        if !value.is_empty() {
            self.headers.push(format!("{name}: {value}"));
        }
    }

    /// Its day, its sender and its subject, for the outline of a mailbox.
    fn summary(&self) -> String {
        let value = |name: &str| {
            self.headers
                .iter()
                .find_map(|header| header.strip_prefix(name))
        };
        let day =
            value("Date: ").and_then(|date| date.split('T').next().filter(|day| day.len() == 10));
        // The address alone is enough to search for, and every row costs tokens.
        let sender = value("From: ").and_then(|from| from.trim_end_matches('>').rsplit('<').next());
        let subject = value("Subject: ").unwrap_or("(no subject)");
        Vec::from_iter(day.into_iter().chain(sender).chain([subject])).join(" | ")
    }

    fn plain_body(&mut self, body: &str) {
        self.body.push(plain(body));
    }

    fn html_body(&mut self, body: &str) {
        let converted = filecell_html::convert(body, "");
        if converted
            .pictures
            .iter()
            .any(|address| address.starts_with("http"))
        {
            self.notices.add(Notice::WebPictures);
        }
        self.body.group(converted.blocks);
    }

    /// A mail's plain form nearly always repeats its HTML. It is written only if it says much else.
    fn plain_alternative(&mut self, body: &str) {
        let (written, own) = (words(self.strings()), words([body]));
        if 2 * own.difference(&written).count() > own.len() {
            let mut form = Blocks::from(ObjectKind::PlainForm.bare());
            form.push(plain(body.trim()));
            self.body.append(form.stacked());
        }
    }

    fn strings(&self) -> impl Iterator<Item = &str> {
        self.headers
            .iter()
            .map(String::as_str)
            .chain(self.body.strings())
    }

    fn finish(mut self) -> Passage {
        if self
            .strings()
            .any(|text| text.contains(char::REPLACEMENT_CHARACTER))
        {
            self.notices.add(Notice::InvalidBytesInMail);
        }
        let mut blocks = Blocks::from(self.headers.join("\n"));
        blocks.append(self.body);
        Passage {
            blocks,
            notices: self.notices,
        }
    }
}

fn plain(body: &str) -> Block {
    Block::Plain(body.replace("\r\n", "\n").into())
}

fn words<'a>(texts: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let words = texts
        .into_iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn person(name: Option<&str>, address: Option<&str>) -> String {
    match (name.unwrap_or_default().trim(), address.unwrap_or_default()) {
        (name, "") => name.into(),
        (name, address) if name.is_empty() || name == address => address.into(),
        (name, address) => format!("{name} <{address}>"),
    }
}

/// An attachment is one file, whatever separators its name has.
fn file_name(name: &str) -> String {
    one_line(name).replace(['/', '\\'], "_")
}

/// The RTF that Outlook stores a body as.
fn unpack_rtf(stored: &[u8]) -> Option<Vec<u8>> {
    // The library trusts the size that is stated, and the format compresses by 9 at the most.
    let (size, is_compressed) = (
        Fields(stored).skip(4)?.u32()? as usize,
        stored.get(8..16)?.starts_with(b"LZFu"),
    );
    Some(match is_compressed {
        true if size / 9 <= stored.len() => compressed_rtf::decompress_rtf(stored)
            .ok()?
            .chars()
            .map(|c| c as u8)
            .collect(),
        true => return None,
        false => stored[16..].into(),
    })
}
