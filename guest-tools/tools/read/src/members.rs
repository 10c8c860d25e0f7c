//! What is inside a file: an archive's members, a mail's attachments and a document's pictures.

use crate::drawing::{self, Drawn, Room};
use crate::{Read, note_bytes};
use filecell_file_types::{Trait, extension_with};
use filecell_listing::{Listing, Order};
use filecell_paging::{Deadline, Ranges, count, cursor, payload_budget};
use filecell_sdk::{Answer, Document, Error, Excess, File, Folder, Overview, Stop, escape};
use std::collections::BTreeSet;

const SCOPE: &str = "pictures";
const UNKNOWN_PAGE: u32 = 0;
const SUMMARY_BYTES: usize = 200;
const MAX_ATTACHMENT_NOTE_BYTES: usize = 2000;

pub fn list(arguments: &Read, file: &File, mut notes: Vec<String>) -> Result<Answer, Error> {
    let pages = arguments.pages.as_ref().map(|_| "pages");
    if let Some(argument) = arguments.picture_argument().or(pages).or(arguments
        .offset
        .filter(|line| !matches!(line, 0 | 1))
        .map(|_| "offset"))
    {
        return Err(Error::argument(
            argument,
            "this is an archive; leave it out to get the paths of its members, and read one of those",
        ));
    }
    let (folder, own_notes) = enter(file)?;
    notes.extend(own_notes);
    notes.push("This is an archive. Read a member by its path.".into());
    let listing = Listing {
        order: Order::Name,
        folder,
        glob: None,
        depth: None,
        cursor: arguments.cursor.as_deref(),
        container_notes: Some(notes),
        first_row: String::new(),
    };
    listing.answer(|cursor| arguments.continued(file, cursor))
}

fn enter(file: &File) -> Result<(Folder, Vec<String>), Error> {
    file.enter()?.ok_or_else(|| {
        Error::unsupported(file.path(), "its decoder cannot give the files inside it")
    })
}

/// A mail's attachments, by the page that they belong to.
pub struct Attachments(Result<Folder, String>);

impl Attachments {
    /// The mail's text is worth having even if they cannot be had.
    pub fn of(file: &File) -> Self {
        Self(
            enter(file)
                .map(|(folder, _)| folder)
                .map_err(|error| match error {
                    Error::TooLarge(Excess { limit, .. })
                    | Error::ResourceLimit(Stop {
                        limit,
                        decoder: None,
                        ..
                    }) => {
                        format!("Any attachments are past the {limit} limit.")
                    }
                    _ => "Any attachments cannot be opened.".into(),
                }),
        )
    }

    /// `None` if the page has none.
    pub fn note(&self, page: u32) -> Option<String> {
        let folder = match &self.0 {
            Ok(folder) => folder,
            Err(note) => return Some(note.clone()),
        };
        let names = folder.members_on_page(page);
        let room = MAX_ATTACHMENT_NOTE_BYTES.min(filecell_sdk::text_budget() / 8);
        let mut paths = Vec::new();
        for name in &names {
            paths.push(format!("\"{}\"", member_path(folder, name)));
            if note_bytes(&paths) > room {
                paths.pop();
                break;
            }
        }
        let total = count(names.len() as u64, "attachment");
        match paths.len() {
            _ if names.is_empty() => None,
            0 => Some(format!("It has {total}; list_files gives their paths.")),
            shown if shown < names.len() => Some(format!(
                "It has {total}: {}, and more that list_files gives.",
                paths.join(", ")
            )),
            _ => Some(format!("It has {total}: {}.", paths.join(", "))),
        }
    }
}

fn member_path(folder: &Folder, name: &str) -> String {
    escape(format!("{}/{name}", folder.path()).as_bytes()).into()
}

/// For a file whose pages cannot be drawn, the pictures on them.
pub fn pictures(
    arguments: &Read,
    file: &File,
    overview: &Overview,
    ranges: &Ranges,
) -> Result<Answer, Error> {
    let (folder, _) = enter(file)?;
    let pictures = pictures_on(&folder, ranges);
    if pictures.is_empty() {
        let place = if arguments.pages.is_some() {
            "those pages have"
        } else {
            "it has"
        };
        return Err(Error::unsupported(
            file.path(),
            format!(
                "it cannot be drawn, and {place} no pictures that can be taken out; leave view and region out to get its text"
            ),
        ));
    }
    if arguments.region.is_some() {
        let example = member_path(&folder, &pictures[0].1);
        return Err(Error::argument(
            "region",
            format!(
                "it needs one picture's own path, such as \"{example}\"; view \"image\" gives them all"
            ),
        ));
    }
    let (first, version) = (
        resume(arguments, file)?.min(pictures.len() - 1),
        file.version()?,
    );
    let (mut rows, mut images, mut next) = (String::new(), Vec::new(), first);
    let (mut room, deadline) = (Room::of_answer(), Deadline::start());
    let text_room = payload_budget(arguments, SUMMARY_BYTES);
    for (page, name) in &pictures[first..] {
        if next > first && (room.is_full() || deadline.is_near()) {
            break;
        }
        let drawn = draw(&folder, name);
        let place = overview
            .unit
            .as_ref()
            .filter(|_| *page != UNKNOWN_PAGE)
            .map(|unit| format!("{unit} {page}\t"))
            .unwrap_or_default();
        let row = format!(
            "{}\t{place}{}\n",
            member_path(&folder, name),
            drawn.notes.join(" ")
        );
        let fits = drawn.images.iter().all(|image| room.take(image))
            && rows.len() + row.len() <= text_room;
        if next > first && !fits {
            break;
        }
        rows += &row;
        images.extend(drawn.images);
        next += 1;
    }
    let summary = format!(
        "{}, which cannot be drawn as pages. These are its pictures {} to {next} of {}, in the order of the rows.",
        overview.format,
        first + 1,
        pictures.len()
    );
    let answer = images
        .into_iter()
        .fold(Answer::text(rows), Answer::image)
        .note(summary);
    if next == pictures.len() {
        return Ok(answer);
    }
    Ok(answer.next(&arguments.continued(file, cursor::encode(SCOPE, &(version, next)))))
}

/// Each once, with the first page that has it. A logo is on them all.
fn pictures_on(folder: &Folder, ranges: &Ranges) -> Vec<(u32, String)> {
    let is_picture = |name: &String| extension_with(Trait::Picture, name).is_some();
    let pages = ranges.pages_from(1);
    let mut seen = BTreeSet::new();
    pages
        .chain([UNKNOWN_PAGE])
        .flat_map(|page| {
            folder
                .members_on_page(page)
                .into_iter()
                .map(move |name| (page, name))
        })
        .filter(|(_, name)| is_picture(name) && seen.insert(name.clone()))
        .collect()
}

fn resume(arguments: &Read, file: &File) -> Result<usize, Error> {
    let Some(cursor) = &arguments.cursor else {
        return Ok(0);
    };
    let (version, index): (u64, usize) = cursor::decode(SCOPE, cursor)?;
    crate::check_version(file, version)?;
    Ok(index)
}

/// A picture that cannot be drawn has a note in its place.
fn draw(folder: &Folder, name: &str) -> Drawn {
    let drawn = || {
        let file = folder.open(name)?.into_file()?;
        let draw = |document: Document| {
            // The size comes first, since asking a photo for its text would have it recognised.
            if document.page_size(1)?.is_none()
                && matches!(document.page(1)?, (page, 1..) if !page.pictorial)
            {
                return Ok(Drawn {
                    notes: vec!["Not shown, but reading its path gives its text.".into()],
                    ..Drawn::default()
                });
            }
            drawing::whole(&document, 1)
        };
        Document::open(&file, None)?.map(draw).transpose()
    };
    let note = match drawn() {
        Ok(Some(drawn)) => return drawn,
        Ok(None) | Err(Error::UnsupportedFormat(_)) => {
            "Not shown: its format cannot be drawn here."
        }
        Err(_) => "Not shown: it is damaged or too large; reading its path gives the cause.",
    };
    Drawn {
        notes: vec![note.into()],
        ..Drawn::default()
    }
}
