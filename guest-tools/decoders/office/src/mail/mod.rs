//! Mail: its headers and its body as text, and its attachments as members.
//!
//! The text never names an attachment. Its name may be denied, so the tool asks the host for them.

mod mbox;
mod mime;
mod outlook;

pub use mbox::mailbox_start;
pub use mime::{Mailbox, is_mail};
pub use outlook::{Outlook, PROPERTIES as OUTLOOK_PROPERTIES};

use crate::html;
use crate::notes::Notes;
use filecell_decoder_contract::Page;
use filecell_markup::{mark, one_line};
use std::collections::BTreeSet;

const SEALED: &str = "It is encrypted or signed as a whole, and what is sealed in it is not read.";

/// One message, as it is written.
#[derive(Default)]
struct Letter {
    text: String,
    notes: Notes,
}

impl Letter {
    fn header(&mut self, name: &str, value: Option<impl AsRef<str>>) {
        let value = one_line(value.as_ref().map_or("", AsRef::as_ref));
        if !value.is_empty() {
            self.text += &format!("{name}: {value}\n");
        }
    }

    fn plain_body(&mut self, body: &str) {
        if body.trim().is_empty() {
            return;
        }
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += body
            .replace("\r\n", "\n")
            .trim_end()
            .trim_start_matches('\n');
        self.text.push('\n');
    }

    fn html_body(&mut self, body: &str) {
        let converted = html::convert(body, "");
        if converted
            .pictures
            .iter()
            .any(|address| address.starts_with("http"))
        {
            self.notes
                .add("Pictures that it loads from the web are marked, and not fetched.");
        }
        self.plain_body(&converted.text);
    }

    /// A mail's plain form nearly always repeats its HTML. It is written only if it says much else.
    fn plain_alternative(&mut self, body: &str) {
        let (written, own) = (words(&self.text), words(body));
        if 2 * own.difference(&written).count() > own.len() {
            self.plain_body(&format!(
                "{}\n{}",
                mark("its other form, as plain text", ""),
                body.trim()
            ));
        }
    }

    fn finish(mut self) -> (Page, String) {
        if self.text.contains(char::REPLACEMENT_CHARACTER) {
            self.notes.add_loss(
                "Some bytes are not valid in the encoding that it states, and are shown as U+FFFD.",
            );
        }
        (self.notes.into_page(String::new()), self.text)
    }
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_alphanumeric())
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
