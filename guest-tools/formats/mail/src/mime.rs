//! Internet mail: one message, a mailbox of them, or a web page that was saved in that form.

use super::mbox::{self, Stored};
use super::{Letter, file_name, flowed, headers, person};
use filecell_decoder_sdk::{ContainerKind, DecodeError, Overview};
use filecell_document::{Notice, Page};
use filecell_office::embedded::{Data, Embedded};
use filecell_office::reader::{Passage, Reader};
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Address, Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use std::cell::RefCell;
use std::rc::Rc;

pub struct Mailbox {
    messages: Vec<Stored>,
    is_web_page: bool,
}

fn parse(raw: &[u8]) -> Option<Message<'_>> {
    let mut message = MessageParser::default().parse(raw)?;
    headers::mend(&mut message, raw);
    Some(message)
}

impl Mailbox {
    /// The decoder's own file, whose first message is at `start`.
    pub fn in_own_file(start: u64) -> Result<Self, DecodeError> {
        Self::new(mbox::messages(start))
    }

    pub fn of_one(mut message: Vec<u8>) -> Result<Self, DecodeError> {
        message.drain(..mbox::blank_start(&message));
        Self::new(vec![Stored::InMemory(message.into())])
    }

    fn new(messages: Vec<Stored>) -> Result<Self, DecodeError> {
        let raw = messages.first().ok_or(DecodeError::NotMine)?.bytes()?;
        let first = MessageParser::default().parse_headers(&raw[..]);
        let first = first.ok_or(DecodeError::NotMine)?;
        // Any text can start with a word and a colon.
        let signs = [
            first.from().is_some(),
            first.to().is_some(),
            first.date().is_some(),
            first.subject().is_some(),
            first.message_id().is_some(),
        ];
        if signs.into_iter().filter(|sign| *sign).count() < 2 && first.content_type().is_none() {
            return Err(DecodeError::NotMine);
        }
        // A browser puts its own name there.
        let has_sender = first
            .header_raw("From")
            .is_some_and(|sender| sender.contains('@'));
        let is_web_page = messages.len() == 1
            && [first.to(), first.cc(), first.bcc()]
                .iter()
                .all(Option::is_none)
            && !has_sender
            && first.received().is_none()
            && first.is_content_type("multipart", "related");
        Ok(Self {
            messages,
            is_web_page,
        })
    }

    /// `index` counts from 0.
    pub fn message(&self, index: usize) -> Passage {
        self.letter(index).finish()
    }

    fn letter(&self, index: usize) -> Letter {
        let mut letter = Letter::default();
        let (raw, is_signed) = match self.messages[index].open() {
            Ok(opened) => opened,
            // The other messages of a mailbox are still worth reading.
            Err(_) => {
                letter.notices.add(Notice::MessageTooLarge);
                return letter;
            }
        };
        letter.notices.extend(is_signed.then_some(Notice::Signed));
        let raw = &raw[..];
        let Some(message) = parse(raw) else {
            letter.notices.add(Notice::MessageDamaged);
            return letter;
        };
        if !self.is_web_page {
            write_headers(&message, &mut letter);
        } else if message.parts.iter().any(|part| {
            part.content_type()
                .is_some_and(|kind| kind.ctype() == "image")
        }) {
            letter.notices.add(Notice::Pictures);
        }
        let body = self.body(&message);
        for part in &body {
            match &part.body {
                PartType::Html(_) if self.is_web_page => letter
                    .body
                    .group(filecell_html::convert(&html_of(part, raw), "").blocks),
                PartType::Html(_) => letter.html_body(&html_of(part, raw)),
                _ => letter.plain_body(&text_of(part)),
            }
        }
        let is_shown = |part: &MessagePart<'_>| body.iter().any(|shown| std::ptr::eq(*shown, part));
        for part in message
            .text_bodies()
            .filter(|part| is_running_text(part) && !is_shown(part))
        {
            letter.plain_alternative(&text_of(part));
        }
        if message.parts.iter().all(MessagePart::is_multipart) {
            letter.notices.add(Notice::PartsUnclear);
        }
        if message.parts.iter().any(|part| part.is_encoding_problem) {
            letter.notices.add(Notice::MessageCut);
        }
        let sealed = [
            ("multipart", "encrypted"),
            ("application", "pkcs7-mime"),
            ("application", "x-pkcs7-mime"),
        ];
        if sealed
            .into_iter()
            .any(|(kind, subtype)| message.is_content_type(kind, subtype))
        {
            letter.notices.add(Notice::Sealed);
        }
        letter
    }

    /// The parts that are read as text. Of a message in two forms this is the HTML, which is what
    /// its reader sees. A saved workbook has a part for each sheet.
    fn body<'a>(&self, message: &'a Message<'a>) -> Vec<&'a MessagePart<'a>> {
        if self.is_web_page {
            return message
                .parts
                .iter()
                .filter(|part| matches!(part.body, PartType::Html(_)))
                .collect();
        }
        message
            .html_bodies()
            .filter(|part| is_running_text(part))
            .collect()
    }
}

fn is_running_text(part: &MessagePart<'_>) -> bool {
    part.is_text() && part.attachment_name().is_none()
}

impl Reader for Mailbox {
    fn overview(&self) -> Overview {
        match self.messages.len() {
            _ if self.is_web_page => {
                Overview::unpaged("Web page in one file").holding(ContainerKind::Document)
            }
            1 => Overview::unpaged("Mail").holding(ContainerKind::Mail),
            count => Overview::paged("Mailbox", "message", count).holding(ContainerKind::Mail),
        }
    }

    fn read(&mut self, index: usize, page: &mut Page) -> Result<(), DecodeError> {
        let letter = self.letter(index);
        if self.messages.len() > 1 {
            page.title(&letter.summary());
        }
        letter.finish().write(page);
        Ok(())
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        let (mut members, last_parsed) = (Vec::new(), Rc::new(LastParsed::default()));
        for (stored, number) in self.messages.iter().zip(1..) {
            let (raw, _) = stored.open()?;
            let Some(message) = parse(&raw) else { continue };
            let folder = if self.messages.len() > 1 {
                format!("{number}/")
            } else {
                String::new()
            };
            let is_body =
                |id: &u32| message.html_body.contains(id) || message.text_body.contains(id);
            let leaves = message
                .parts
                .iter()
                .zip(0..)
                .filter(|(part, _)| !part.is_multipart());
            let parts = leaves.filter(|(part, id)| !(is_running_text(part) && is_body(id)));
            for ((part, id), count) in parts.zip(1..) {
                let name = format!("{folder}{}", name_of(part, count));
                // Of such a part, the parser gives what is stored and not what that stands for.
                let is_cut = part.is_encoding_problem
                    && part
                        .content_transfer_encoding()
                        .is_some_and(|name| name.eq_ignore_ascii_case("base64"));
                let data = if is_cut {
                    Data::Damaged
                } else {
                    let (stored, size) = (stored.clone(), content(part, &raw).len() as u64);
                    let last_parsed = last_parsed.clone();
                    let read = move || last_parsed.part(number, &stored, id as usize);
                    Data::Deferred(Rc::new(read), size)
                };
                let in_type = part.content_type().and_then(|kind| kind.attribute("name"));
                members.push(Embedded {
                    name,
                    spellings: Vec::from_iter(in_type.map(|name| format!("{folder}{name}"))),
                    pages: vec![number],
                    data,
                });
            }
        }
        Ok(members)
    }
}

/// The number of the message that was last unpacked from, and the content of each of its parts. A
/// mailbox's attachments do not all fit in memory, and parsing a message for each would be quadratic.
#[derive(Default)]
struct LastParsed(RefCell<Option<(u32, Vec<Vec<u8>>)>>);

impl LastParsed {
    fn part(&self, number: u32, message: &Stored, id: usize) -> Vec<u8> {
        let mut last = self.0.borrow_mut();
        last.take_if(|(kept, _)| *kept != number);
        let (_, parts) =
            last.get_or_insert_with(|| (number, contents(message).unwrap_or_default()));
        parts.get(id).cloned().unwrap_or_default()
    }
}

fn contents(message: &Stored) -> Option<Vec<Vec<u8>>> {
    let (raw, _) = message.open().ok()?;
    let parts = parse(&raw)?.parts;
    Some(parts.iter().map(|part| content(part, &raw)).collect())
}

fn text_of(part: &MessagePart<'_>) -> String {
    let text = part.text_contents().unwrap_or_default();
    let says = |name, wanted| {
        part.content_type()
            .and_then(|kind| kind.attribute(name))
            .is_some_and(|value| value.eq_ignore_ascii_case(wanted))
    };
    if says("format", "flowed") {
        flowed::unfold(text, says("delsp", "yes"))
    } else {
        text.into()
    }
}

/// Where the mail states no encoding for a page, the page may.
fn html_of(part: &MessagePart<'_>, raw: &[u8]) -> String {
    match part
        .content_type()
        .and_then(|kind| kind.attribute("charset"))
    {
        Some(_) => part.text_contents().unwrap_or_default().into(),
        None => filecell_html::decode(&content(part, raw)),
    }
}

fn write_headers(message: &Message<'_>, letter: &mut Letter) {
    let people = |address: &Address<'_>| {
        Vec::from_iter(address.iter().map(|one| person(one.name(), one.address()))).join(", ")
    };
    letter.header("From", message.from().map(people));
    letter.header("Reply-To", message.reply_to().map(people));
    // Each of these can be there more than once.
    letter.header(
        "To",
        Some(Vec::from_iter(message.all_to().map(people)).join(", ")),
    );
    letter.header(
        "Cc",
        Some(Vec::from_iter(message.all_cc().map(people)).join(", ")),
    );
    letter.header(
        "Bcc",
        Some(Vec::from_iter(message.all_bcc().map(people)).join(", ")),
    );
    let date = message
        .date()
        .filter(|date| date.is_valid())
        .map(|date| date.to_rfc3339());
    letter.header("Date", date.as_deref().or(message.header_raw("Date")));
    letter.header("Subject", message.subject());
}

/// `count` numbers the parts that have no name of their own.
fn name_of(part: &MessagePart<'_>, count: u32) -> String {
    let location = part
        .content_location()
        .and_then(|address| address.split(['?', '#']).next()?.rsplit('/').next());
    if let Some(name) = part
        .attachment_name()
        .or(location)
        .filter(|name| !name.trim().is_empty())
    {
        // Some programs send the whole path that the file had.
        return name.trim_end_matches(['/', '\\']).into();
    }
    if let PartType::Message(inner) = &part.body {
        return format!("{}.eml", file_name(inner.subject().unwrap_or("message")));
    }
    let extension = match part
        .content_type()
        .and_then(|kind| kind.subtype())
        .unwrap_or("plain")
    {
        "calendar" => "ics",
        "vcard" | "x-vcard" => "vcf",
        "jpeg" => "jpg",
        "rfc822" => "eml",
        "ms-tnef" => "dat",
        subtype @ ("png" | "gif" | "webp" | "pdf" | "html" | "css" | "csv" | "zip") => subtype,
        _ if part.is_text() => "txt",
        _ => "bin",
    };
    format!("part-{count}.{extension}")
}

/// The bytes that were attached. The parser turns text into UTF-8, which is another file.
fn content(part: &MessagePart<'_>, raw: &[u8]) -> Vec<u8> {
    let stored = raw.get(part.raw_body_offset() as usize..part.raw_end_offset() as usize);
    let exact = stored
        .filter(|_| part.is_text())
        .and_then(|stored| match part.encoding {
            Encoding::None => Some(stored.into()),
            Encoding::QuotedPrintable => quoted_printable_decode(stored),
            Encoding::Base64 => base64_decode(stored),
        });
    exact.unwrap_or_else(|| part.contents().into())
}
