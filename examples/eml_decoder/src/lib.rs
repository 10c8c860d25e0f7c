//! A third party's decoder: with it loaded, `read` and `search` open mail, and no tool is added.

wit_bindgen::generate!({ world: "decoder", generate_all });

use exports::filecell::tool::decoding::{
    DecodeError, File, Format, Guest, GuestFile, Magic, Outline, Page, Picture,
};
use filecell::tool::source;
use mail_parser::{Address, MessageParser, MimeHeaders};

/// Mail has no magic number, but it usually starts with one of these.
const FIRST_HEADERS: [&str; 6] = [
    "Return-Path:",
    "Received:",
    "Delivered-To:",
    "MIME-Version:",
    "Message-ID:",
    "From:",
];

struct Mail {
    text: String,
    has_attachments: bool,
}

impl Guest for Mail {
    type File = Self;

    fn formats() -> Vec<Format> {
        let signatures = FIRST_HEADERS
            .map(|header| {
                vec![Magic {
                    offset: 0,
                    bytes: header.into(),
                }]
            })
            .into();
        vec![Format {
            name: "Mail".into(),
            signatures,
            extensions: vec!["eml".into()],
        }]
    }
}

impl GuestFile for Mail {
    fn open(_password: Option<String>) -> Result<(File, Outline), DecodeError> {
        let bytes = source::read(0, source::size());
        // Text that only starts like mail is left to be read as text.
        let is_mail = |mail: &mail_parser::Message<'_>| {
            mail.from().is_some() && (mail.date().is_some() || mail.subject().is_some())
        };
        let mail = MessageParser::default()
            .parse(&bytes)
            .filter(is_mail)
            .ok_or(DecodeError::NotMine)?;
        let headers = [
            ("From", mail.from().map(people)),
            ("To", mail.to().map(people)),
            ("Cc", mail.cc().map(people)),
            ("Date", mail.date().map(|date| date.to_rfc3339())),
            ("Subject", mail.subject().map(String::from)),
        ];
        let mut text: String = headers
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name}: {}\n", value?)))
            .collect();
        for body in (0..mail.text_body_count()).filter_map(|index| mail.body_text(index)) {
            text += &format!("\n{body}");
        }
        let notes = mail.attachments().map(|part| {
            format!(
                "Its attachment {:?} is not shown.",
                part.attachment_name().unwrap_or("with no name")
            )
        });
        Ok((
            File::new(Self {
                text,
                has_attachments: mail.attachment_count() > 0,
            }),
            Outline {
                format: "Mail".into(),
                unit: None,
                count: 1,
                notes: notes.take(20).collect(),
            },
        ))
    }

    fn page(&self, _number: u32) -> Result<(Page, String), DecodeError> {
        Ok((
            Page {
                heading: String::new(),
                pictorial: false,
                incomplete: self.has_attachments,
                notes: Vec::new(),
            },
            self.text.clone(),
        ))
    }

    fn picture(&self, _number: u32) -> Result<Picture, DecodeError> {
        Err(DecodeError::Unsupported("mail cannot be drawn".into()))
    }
}

fn people(address: &Address<'_>) -> String {
    let people = address.iter().map(|person| {
        format!(
            "{} <{}>",
            person.name().unwrap_or_default(),
            person.address().unwrap_or_default()
        )
    });
    people
        .map(|person| person.trim().to_owned())
        .collect::<Vec<_>>()
        .join(", ")
}

export!(Mail);
