//! PowerPoint's binary format, as [MS-PPT] describes it. [`Presentation`] is its reader.
//!
//! The libraries that read it give a slide's text in the order of stacking, and its tables after it.

mod directory;
mod slide;
mod text;

use directory::Directory;
use filecell_decoder_sdk::{ContainerKind, DecodeError, Overview, memory};
use filecell_document::{Notice, Page};
use filecell_office::compound::Compound;
use filecell_office::embedded::{Embedded, ole};
use filecell_office::office_art::{self, Record, Shape};
use filecell_office::reader::Reader;
use flate2::read::ZlibDecoder;
use std::collections::BTreeMap;
use std::io::Read;

const BOTH_VERSIONS: &str = "PP97_DUALSTORAGE";
const STORED_PICTURE: u16 = 0xF007;
const EMBEDDED_OBJECT: u16 = 0x0FC3;

pub struct Presentation {
    stream: Vec<u8>,
    pictures: Vec<u8>,
    directory: Directory,
}

impl Presentation {
    pub fn open(file: &Compound) -> Result<Self, DecodeError> {
        // A file for both PowerPoint 95 and 97 has the newer form in a folder.
        let folder = if file.has(BOTH_VERSIONS) {
            BOTH_VERSIONS
        } else {
            ""
        };
        let optional = |name: &str| {
            file.stream(&format!("{folder}/{name}"))
                .or_else(|_| file.stream(name))
                .unwrap_or_default()
        };
        let stream = file.stream(&format!("{folder}/PowerPoint Document"))?;
        let directory = Directory::read(&stream, &optional("Current User"))?;
        Ok(Self {
            stream,
            pictures: optional("Pictures"),
            directory,
        })
    }

    fn record(&self, id: u32) -> Option<Record<'_>> {
        self.directory.record(&self.stream, id)
    }

    /// For each picture's offset in its stream, the slides that show it.
    fn slides_by_picture(&self) -> BTreeMap<usize, Vec<u32>> {
        let stored = self
            .record(self.directory.document)
            .map(|document| document.descendants(STORED_PICTURE, 0));
        let offsets: Vec<_> = stored
            .into_iter()
            .flatten()
            .map(|picture| picture.fields().skip(28)?.u32())
            .collect();
        let mut slides = BTreeMap::<usize, Vec<u32>>::new();
        for (entry, number) in self.directory.slides.iter().zip(1..) {
            let mut shapes: Vec<Shape<'_>> = self
                .record(entry.record)
                .map(slide::shapes)
                .unwrap_or_default();
            while let Some(shape) = shapes.pop() {
                if let Some(Some(offset)) = shape
                    .picture()
                    .and_then(|picture| offsets.get(picture as usize - 1))
                {
                    slides.entry(*offset as usize).or_default().push(number);
                }
                shapes.extend(shape.members);
            }
        }
        slides
    }

    fn object(&self, about: Record<'_>, number: usize) -> Option<Embedded> {
        let stored = self.record(about.fields().skip(16)?.u32()?)?;
        let mut bytes = Vec::new();
        if stored.instance == 0 {
            bytes.extend(stored.data);
        } else {
            // The stream often lacks its last block, so the error at its end says nothing.
            let _ = ZlibDecoder::new(stored.data.get(4..)?)
                .take(memory() / 4)
                .read_to_end(&mut bytes);
        }
        Some(Embedded {
            pages: Vec::new(),
            ..ole::of_bytes(bytes, &format!("objects/{number}"))?
        })
    }
}

impl Reader for Presentation {
    fn overview(&self) -> Overview {
        Overview::paged(
            "PowerPoint 97-2003 presentation",
            "slide",
            self.directory.slides.len(),
        )
        .holding(ContainerKind::Document)
    }

    fn read(&mut self, index: usize, page: &mut Page) -> Result<(), DecodeError> {
        match slide::read(self, index, &mut page.notices) {
            Some(blocks) => page.write(&blocks),
            None => page.notices.add(Notice::SlideLost),
        }
        Ok(())
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        let mut slides = self.slides_by_picture();
        let pictures = office_art::pictures(&[&self.pictures]).into_iter();
        let pictures = pictures.map(|(offset, picture)| Embedded {
            pages: slides.remove(&offset).unwrap_or_default(),
            ..picture
        });
        let objects = self
            .record(self.directory.document)
            .map(|document| document.descendants(EMBEDDED_OBJECT, 0));
        let objects = objects
            .into_iter()
            .flatten()
            .zip(1..)
            .filter_map(|(about, number)| self.object(about, number));
        Ok(pictures.chain(objects).collect())
    }
}
