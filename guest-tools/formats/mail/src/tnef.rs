//! `winmail.dat`, in which Outlook packs a mail's formatted text and its attachments: [MS-OXTNEF].

use super::{Letter, unpack_rtf};
use encoding_rs::{Encoding, WINDOWS_1252};
use filecell_decoder_sdk::{ContainerKind, Overview};
use filecell_document::Notice;
use filecell_file_types::TNEF_SIGNATURE;
use filecell_office::binary::{Fields, utf16};
use filecell_office::embedded::Embedded;
use filecell_office::reader::Parsed;
use std::collections::BTreeMap;

/// The attributes that the file is a list of.
const SUBJECT: u16 = 0x8004;
const BODY: u16 = 0x800C;
const ATTACHMENT_DATA: u16 = 0x800F;
const ATTACHMENT_TITLE: u16 = 0x8010;
const ATTACHMENT_START: u16 = 0x9002;
const MESSAGE_PROPERTIES: u16 = 0x9003;
const ATTACHMENT_PROPERTIES: u16 = 0x9005;
const CODE_PAGE: u16 = 0x9007;
/// The properties in two of those, and their types.
const PLAIN_BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;
const DISPLAY_NAME: u16 = 0x3001;
const ATTACHED_DATA: u16 = 0x3701;
const LONG_NAME: u16 = 0x3707;
const INTERNET_CODE_PAGE: u16 = 0x3FDE;
const OBJECT: u16 = 0x0D;
const NARROW_TEXT: u16 = 0x1E;
const WIDE_TEXT: u16 = 0x1F;
const BYTES: u16 = 0x102;
const IS_LIST: u16 = 0x1000;

/// The message or one attachment. Attributes and properties have no id in common, so both are here,
/// each with its type.
#[derive(Default)]
struct Item<'a>(BTreeMap<u16, (u16, &'a [u8])>);

impl<'a> Item<'a> {
    fn read_properties(&mut self, mut fields: Fields<'a>) -> Option<()> {
        fn counted<'a>(fields: &mut Fields<'a>) -> Option<&'a [u8]> {
            let length = fields.u32()? as usize;
            let value = fields.take(length)?;
            fields.skip(length.wrapping_neg() % 4);
            Some(value)
        }
        for _ in 0..fields.u32()? {
            let (kind, id) = (fields.u16()?, fields.u16()?);
            // From here on a property has a name of its own, which is a number or text.
            let is_named = id >= 0x8000;
            if is_named {
                match fields.skip(16)?.u32()? {
                    0 => fields.take(4)?,
                    _ => counted(&mut fields)?,
                };
            }
            let fixed_bytes = match kind & !IS_LIST {
                OBJECT | NARROW_TEXT | WIDE_TEXT | BYTES => None,
                0x05..=0x07 | 0x14 | 0x40 => Some(8),
                0x48 => Some(16),
                _ => Some(4),
            };
            for _ in 0..if fixed_bytes.is_none() || kind & IS_LIST != 0 {
                fields.u32()?
            } else {
                1
            } {
                let value = match fixed_bytes {
                    Some(length) => fields.take(length)?,
                    None => counted(&mut fields)?,
                };
                self.0.extend((!is_named).then_some((id, (kind, value))));
            }
        }
        Some(())
    }

    fn bytes(&self, id: u16) -> Option<&'a [u8]> {
        // An object starts with the id of its class.
        self.0
            .get(&id)
            .and_then(|(kind, bytes)| bytes.get(if *kind == OBJECT { 16 } else { 0 }..))
    }

    fn text(&self, id: u16, encoding: &'static Encoding) -> Option<String> {
        let text = match self.0.get(&id)? {
            (WIDE_TEXT, bytes) => utf16(bytes),
            (_, bytes) => encoding.decode(bytes).0.trim_end_matches('\0').into(),
        };
        Some(text).filter(|text| !text.trim().is_empty())
    }

    fn code_page(&self, id: u16) -> Option<&'static Encoding> {
        codepage::to_encoding(Fields(self.bytes(id)?).u16()?)
    }

    /// `count` numbers one that has no name.
    fn attachment(&self, count: usize, encoding: &'static Encoding) -> Option<Embedded> {
        let bytes = self.bytes(ATTACHED_DATA).or(self.bytes(ATTACHMENT_DATA))?;
        let spellings = Vec::from_iter(
            [LONG_NAME, ATTACHMENT_TITLE, DISPLAY_NAME]
                .into_iter()
                .filter_map(|id| self.text(id, encoding)),
        );
        let name = spellings
            .first()
            .map_or(format!("part-{count}"), |name| super::file_name(name));
        // A mail that is attached is packed the same way.
        let extension = if bytes.starts_with(TNEF_SIGNATURE) {
            ".dat"
        } else {
            ""
        };
        Some(Embedded {
            spellings,
            ..Embedded::new(name + extension, bytes)
        })
    }
}

/// The message first, and then each attachment. Gives `None` where the file is cut.
fn read_items<'a>(file: &'a [u8], items: &mut Vec<Item<'a>>) -> Option<()> {
    const OF_MESSAGE: u8 = 1;
    let mut fields = Fields(file.get(6..)?);
    // Some programs add a line break.
    while !fields.0.trim_ascii().is_empty() {
        let (level, id, length) = (fields.u8()?, fields.u16()?, fields.skip(2)?.u32()?);
        let data = fields.take(length as usize)?;
        items.extend((id == ATTACHMENT_START).then(Item::default));
        let item = if level == OF_MESSAGE {
            items.first_mut()?
        } else {
            items.last_mut()?
        };
        if matches!(id, MESSAGE_PROPERTIES | ATTACHMENT_PROPERTIES) {
            item.read_properties(Fields(data));
        } else {
            item.0.insert(id, (NARROW_TEXT, data));
        }
        fields.skip(2)?;
    }
    Some(())
}

pub fn winmail(file: &[u8]) -> Parsed {
    let (mut items, mut letter) = (vec![Item::default()], Letter::default());
    letter.notices.extend(
        read_items(file, &mut items)
            .is_none()
            .then_some(Notice::MessageCut),
    );
    let message = &items[0];
    let encoding = message.code_page(CODE_PAGE).unwrap_or(WINDOWS_1252);
    letter.header("Subject", message.text(SUBJECT, encoding));
    if let Some(html) = message.text(
        HTML_BODY,
        message.code_page(INTERNET_CODE_PAGE).unwrap_or(encoding),
    ) {
        letter.html_body(&html);
    } else if let Some(rtf) = message.bytes(RTF_BODY).and_then(unpack_rtf) {
        let body = filecell_rtf::read(&rtf).0;
        letter.notices.append(body.notices);
        letter.body.group(body.blocks);
    } else if let Some(text) = message
        .text(BODY, encoding)
        .or_else(|| message.text(PLAIN_BODY, encoding))
    {
        letter.plain_body(&text);
    }
    let attachments = Vec::from_iter(
        items[1..]
            .iter()
            .zip(1..)
            .filter_map(|(item, count)| item.attachment(count, encoding)),
    );
    letter
        .notices
        .extend((attachments.len() + 1 < items.len()).then_some(Notice::AttachmentsLost));
    Parsed {
        overview: Overview::unpaged("Outlook's packed mail").holding(ContainerKind::Mail),
        ..Parsed::new("", letter.finish()).with_members(attachments)
    }
}
