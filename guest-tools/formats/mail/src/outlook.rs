//! Outlook's msg, as [MS-OXMSG] describes it: a compound file with a stream for each property.

use super::{Letter, file_name, person, signed, unpack_rtf};
use encoding_rs::{Encoding, WINDOWS_1252};
use filecell_decoder_sdk::{ContainerKind, DecodeError, Overview};
use filecell_document::{Notice, Page};
use filecell_office::binary::utf16;
use filecell_office::compound::{self, Compound};
use filecell_office::embedded::{Embedded, ole};
use filecell_office::reader::{Passage, Reader};
use mail_parser::DateTime;

/// The stream of the properties that have a fixed size.
pub const PROPERTIES: &str = "__properties_version1.0";
const PROPERTY_BYTES: usize = 16;
const NAMED_PROPERTIES: &str = "__nameid_version1.0";

const CLASS: u16 = 0x001A;
const SUBJECT: u16 = 0x0037;
const SENT: u16 = 0x0039;
const START: u16 = 0x0060;
const END: u16 = 0x0061;
const RECIPIENT_KIND: u16 = 0x0C15;
const DELIVERED: u16 = 0x0E06;
const PLAIN_BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;
const DISPLAY_NAME: u16 = 0x3001;
const ATTACHED_DATA: u16 = 0x3701;
const MEDIA_TYPE: u16 = 0x370E;
const INTERNET_CODE_PAGE: u16 = 0x3FDE;
const CODE_PAGE: u16 = 0x3FFD;
/// Each list has the best first.
const SENDER_NAMES: [u16; 2] = [0x0042, 0x0C1A];
const SENDER_ADDRESSES: [u16; 4] = [0x5D02, 0x0065, 0x5D01, 0x0C1F];
const RECIPIENT_ADDRESSES: [u16; 2] = [0x39FE, 0x3003];
const FILE_NAMES: [u16; 3] = [0x3707, 0x3704, DISPLAY_NAME];

pub struct Outlook(pub Compound);

/// The message itself, a recipient or an attachment.
struct Item<'a> {
    file: &'a Compound,
    storage: String,
    fixed: Vec<u8>,
    /// Of text that is not UTF-16.
    encoding: &'static Encoding,
}

impl<'a> Item<'a> {
    fn message(file: &'a Compound) -> Self {
        let message = Self::at(file, String::new(), WINDOWS_1252);
        // The second is what it was sent in, and the first what it is stored in.
        let stated = message.code_page(CODE_PAGE).or(message
            .code_page(INTERNET_CODE_PAGE)
            .filter(|sent| *sent != encoding_rs::UTF_8));
        Self {
            encoding: stated.unwrap_or(WINDOWS_1252),
            ..message
        }
    }

    fn at(file: &'a Compound, storage: String, encoding: &'static Encoding) -> Self {
        let fixed = file
            .stream(&format!("{storage}/{PROPERTIES}"))
            .unwrap_or_default();
        Self {
            file,
            storage,
            fixed,
            encoding,
        }
    }

    fn children(&self, prefix: &str) -> impl Iterator<Item = Self> {
        self.file
            .storages("", prefix)
            .into_iter()
            .map(|storage| Self::at(self.file, storage, self.encoding))
    }

    fn path(&self, id: u16, kind: u16) -> String {
        format!("{}/__substg1.0_{id:04X}{kind:04X}", self.storage)
    }

    fn bytes(&self, id: u16) -> Option<Vec<u8>> {
        self.file.stream(&self.path(id, 0x0102)).ok()
    }

    fn text(&self, id: u16) -> Option<String> {
        let wide = self
            .file
            .stream(&self.path(id, 0x001F))
            .map(|bytes| utf16(&bytes));
        let narrow = |_| {
            self.file
                .stream(&self.path(id, 0x001E))
                .map(|bytes| self.encoding.decode(&bytes).0.replace('\0', ""))
        };
        wide.or_else(narrow)
            .ok()
            .filter(|text| !text.trim().is_empty())
    }

    /// The stream's header is of several lengths, so its entries are counted from the end.
    fn number(&self, id: u16) -> Option<u64> {
        let header_bytes = if self.storage.is_empty() { 24 } else { 8 };
        let mut entries = self
            .fixed
            .get(header_bytes..)?
            .rchunks_exact(PROPERTY_BYTES);
        let entry = entries.find(|entry| entry[2..4] == id.to_le_bytes())?;
        Some(u64::from_le_bytes(entry[8..].try_into().ok()?))
    }

    fn code_page(&self, id: u16) -> Option<&'static Encoding> {
        codepage::to_encoding(self.number(id)? as u16)
    }

    /// It is stored in tenths of a microsecond since 1601.
    fn time(&self, id: u16) -> Option<String> {
        const SECONDS_TO_1970: i64 = 11_644_473_600;
        let seconds = (self.number(id)? / 10_000_000) as i64 - SECONDS_TO_1970;
        Some(DateTime::from_timestamp(seconds))
            .filter(DateTime::is_valid)
            .map(|time| time.to_rfc3339())
    }

    /// Within one organisation, an address is a path in its directory, which means nothing outside.
    fn person(&self, names: &[u16], addresses: &[u16]) -> String {
        let address = addresses
            .iter()
            .filter_map(|id| self.text(*id))
            .find(|address| !address.starts_with('/'));
        person(
            names.iter().find_map(|id| self.text(*id)).as_deref(),
            address.as_deref(),
        )
    }

    fn html_body(&self) -> Option<String> {
        let encoding = self.code_page(INTERNET_CODE_PAGE).unwrap_or(self.encoding);
        let body = self
            .bytes(HTML_BODY)
            .map(|bytes| encoding.decode(&bytes).0.into())
            .or_else(|| self.text(HTML_BODY));
        // Outlook does not always store it in the encoding that it names. Its other forms are then better.
        body.filter(|body: &String| {
            !body.contains(char::REPLACEMENT_CHARACTER) || self.text(PLAIN_BODY).is_none()
        })
    }

    fn rtf_body(&self) -> Option<Passage> {
        let rtf = unpack_rtf(&self.bytes(RTF_BODY)?)?;
        // This kind only wraps the plain text.
        let is_plain = memchr::memmem::find(&rtf[..rtf.len().min(200)], b"\\fromtext").is_some();
        if is_plain && self.text(PLAIN_BODY).is_some() {
            return None;
        }
        Some(filecell_rtf::read(&rtf).0).filter(|body| !body.blocks.is_empty())
    }

    /// `count` numbers one that has no name.
    fn attachment(&self, count: usize) -> Option<Embedded> {
        let name = FILE_NAMES.into_iter().find_map(|id| self.text(id));
        let stem = name.as_deref().map_or(format!("part-{count}"), file_name);
        if let Some(bytes) = self.bytes(ATTACHED_DATA) {
            // Outlook keeps a signed message whole, with its own attachments in it.
            let is_signed = self
                .text(MEDIA_TYPE)
                .is_some_and(|kind| kind.eq_ignore_ascii_case("multipart/signed"));
            let content =
                signed::content(&bytes).filter(|_| stem.eq_ignore_ascii_case("smime.p7m"));
            let (is_signed, bytes) = (is_signed || content.is_some(), content.unwrap_or(bytes));
            let name = if is_signed {
                Some("signed.eml".into())
            } else {
                name
            };
            return Some(Embedded {
                spellings: Vec::from_iter(FILE_NAMES.into_iter().filter_map(|id| self.text(id))),
                ..Embedded::new(name.unwrap_or(stem), &bytes)
            });
        }
        let inner = self.path(ATTACHED_DATA, 0x000D);
        if !self.file.has(&format!("{inner}/{PROPERTIES}")) {
            return self
                .file
                .has(&inner)
                .then(|| ole::of_storage(self.file, &inner, &stem))?;
        }
        // A message inside another has a shorter header, and borrows the names of its properties.
        let mut streams = self.file.streams_below(&inner);
        for (_, fixed) in streams
            .iter_mut()
            .filter(|(path, fixed)| path == PROPERTIES && fixed.len() >= 24)
        {
            fixed.splice(24..24, [0; 8]);
        }
        let names = self.file.streams_below(NAMED_PROPERTIES).into_iter();
        streams.extend(names.map(|(path, bytes)| (format!("{NAMED_PROPERTIES}/{path}"), bytes)));
        Some(Embedded::new(
            format!("{}.msg", stem.trim_end_matches(".msg")),
            &compound::assemble(&streams).ok()?,
        ))
    }
}

impl Outlook {
    fn attachments(&self) -> Vec<Option<Embedded>> {
        let message = Item::message(&self.0);
        message
            .children("__attach_")
            .zip(1..)
            .map(|(item, count)| item.attachment(count))
            .collect()
    }
}

impl Reader for Outlook {
    fn overview(&self) -> Overview {
        Overview::unpaged("Outlook message").holding(ContainerKind::Mail)
    }

    fn read(&mut self, _: usize, page: &mut Page) -> Result<(), DecodeError> {
        let (message, mut letter) = (Item::message(&self.0), Letter::default());
        letter.header(
            "From",
            Some(message.person(&SENDER_NAMES, &SENDER_ADDRESSES)),
        );
        let recipients: Vec<_> = message.children("__recip_").collect();
        for (name, kind) in [("To", 1), ("Cc", 2), ("Bcc", 3)] {
            let of_kind = recipients.iter().filter(|recipient| {
                recipient.number(RECIPIENT_KIND).map_or(1, |own| own & 3) == kind
            });
            let people: Vec<_> = of_kind
                .map(|recipient| recipient.person(&[DISPLAY_NAME], &RECIPIENT_ADDRESSES))
                .collect();
            letter.header(name, Some(people.join(", ")));
        }
        letter.header("Date", message.time(SENT).or(message.time(DELIVERED)));
        letter.header("Subject", message.text(SUBJECT));
        letter.header("Start", message.time(START));
        letter.header("End", message.time(END));

        if let Some(body) = message.html_body() {
            letter.html_body(&body);
            letter.plain_alternative(&message.text(PLAIN_BODY).unwrap_or_default());
        } else if let Some(body) = message.rtf_body() {
            letter.notices.append(body.notices);
            letter.body.group(body.blocks);
        } else if let Some(body) = message.text(PLAIN_BODY) {
            letter.plain_body(&body);
        }

        let class = message.text(CLASS).unwrap_or_default().to_lowercase();
        let attachments = self.attachments();
        if class.starts_with("ipm.note.smime")
            && attachments
                .iter()
                .flatten()
                .any(|file| file.name == "signed.eml")
        {
            letter.notices.add(Notice::SignedAttachment);
        } else if class == "ipm.note.smime" {
            letter.notices.add(Notice::Sealed);
        } else if [
            "ipm.contact",
            "ipm.task",
            "ipm.appointment",
            "ipm.schedule",
            "ipm.distlist",
        ]
        .iter()
        .any(|kind| class.starts_with(kind))
        {
            letter.notices.add(Notice::OutlookItem);
        }
        if attachments.iter().any(Option::is_none) {
            letter.notices.add(Notice::AttachmentsLost);
        }
        letter.finish().write(page);
        Ok(())
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        Ok(self.attachments().into_iter().flatten().collect())
    }
}
