//! How a page becomes pictures: whole, a region of it, or in strips.

use filecell_sdk::{Document, Error, Picture, Region, Size};

/// Some providers refuse a request with more than twenty pictures, history included.
const MAX_PICTURES: usize = 8;
/// The first may be all that the model needs, and each costs as much as a photo.
const STRIPS_PER_ANSWER: u64 = 2;
/// A page is cut into strips if it is this many times as long as wide, and would shrink to half.
const MIN_STRIP_ASPECT: f64 = 3.0;
/// The share of a strip that the next one shows again, so that no line of text is cut in both.
const OVERLAP: f64 = 0.04;
const MUCH_SHRUNK: f64 = 1.5;

/// Parses `left,top,right,bottom`, in percent.
pub fn parse_region(text: &str) -> Result<Region, Error> {
    let share = |edge: &str| {
        Some(
            edge.trim_matches([' ', '%', '[', ']'])
                .parse::<f64>()
                .ok()?
                / 100.0,
        )
    };
    let edges: Option<Vec<_>> = text.split(',').map(share).collect();
    let Some(&[left, top, right, bottom]) = edges.as_deref() else {
        return Err(Error::argument(
            "region",
            "it must be four numbers, left,top,right,bottom, such as \"0,0,50,25\"",
        ));
    };
    if [left, top, right, bottom]
        .iter()
        .any(|edge| !(0.0..=1.0).contains(edge))
    {
        return Err(Error::argument(
            "region",
            "its numbers are percent, from 0 to 100, and not pixels",
        ));
    }
    if left >= right || top >= bottom {
        return Err(Error::argument(
            "region",
            "it is left,top,right,bottom, so right must be more than left, and bottom more than top",
        ));
    }
    Ok(Region {
        left,
        top,
        right,
        bottom,
    })
}

/// What one answer shows of one page.
#[derive(Default)]
pub struct Drawn {
    pub images: Vec<Vec<u8>>,
    pub notes: Vec<String>,
    /// The strip to go on from, counting from 0.
    pub next_strip: Option<u64>,
}

impl From<Picture> for Drawn {
    fn from(picture: Picture) -> Self {
        Self {
            images: vec![picture.image],
            notes: picture.notes,
            next_strip: None,
        }
    }
}

pub fn region(document: &Document, number: u32, region: Region) -> Result<Drawn, Error> {
    if let Some(size) = document.page_size(number)? {
        let mut drawn = Drawn::from(document.draw_region(number, region)?);
        let longest = (f64::from(size.width) * (region.right - region.left))
            .max(f64::from(size.height) * (region.bottom - region.top));
        if longest > MUCH_SHRUNK * longest_side() {
            drawn
                .notes
                .push("It is much shrunk; to see small detail, give a smaller region.".into());
        }
        return Ok(drawn);
    }
    let mut drawn = Drawn::from(document.picture(number)?);
    drawn
        .notes
        .push("Its decoder cannot draw a region, so all of it is shown.".into());
    Ok(drawn)
}

pub fn whole(document: &Document, number: u32) -> Result<Drawn, Error> {
    let size = document.page_size(number)?;
    whole_of_size(document, number, size)
}

/// As [`whole`], but a very long page comes in strips, from `first`, while they fit in `room`.
pub fn in_strips(
    document: &Document,
    number: u32,
    first: u64,
    mut room: Room,
) -> Result<Drawn, Error> {
    let size = document.page_size(number)?;
    let Some(strips) = size.and_then(Strips::of) else {
        return whole_of_size(document, number, size);
    };
    let first = first.min(strips.count - 1);
    let (mut drawn, mut next) = (Drawn::default(), first);
    while next < strips.count.min(first + STRIPS_PER_ANSWER) {
        let picture = document.draw_region(number, strips.region(next))?;
        if !room.take(&picture.image) && next > first {
            break;
        }
        drawn.images.push(picture.image);
        drawn
            .notes
            .extend(picture.notes.into_iter().filter(|_| next == first));
        next += 1;
    }
    let way = if strips.is_tall {
        "top to bottom"
    } else {
        "left to right"
    };
    let shown = if next == first + 1 {
        format!("this is strip {next}")
    } else {
        format!("these are strips {} to {next}", first + 1)
    };
    drawn.notes.push(format!(
        "It is very long, so it comes in {} strips from {way}, which overlap a little; {shown}.",
        strips.count
    ));
    drawn.next_strip = Some(next).filter(|next| *next < strips.count);
    Ok(drawn)
}

fn whole_of_size(document: &Document, number: u32, size: Option<Size>) -> Result<Drawn, Error> {
    let mut drawn = Drawn::from(document.picture(number)?);
    if size
        .is_some_and(|size| f64::from(size.width.max(size.height)) > MUCH_SHRUNK * longest_side())
    {
        drawn
            .notes
            .push("It is much shrunk; to see small detail, read a part of it with region.".into());
    }
    Ok(drawn)
}

fn longest_side() -> f64 {
    filecell_sdk::limit("image-side").unwrap_or(u64::MAX) as f64
}

/// Equal parts of a long page.
struct Strips {
    is_tall: bool,
    count: u64,
    /// Of each, as a share of the page's.
    length: f64,
}

impl Strips {
    fn of(size: Size) -> Option<Self> {
        let (long, short) = (
            f64::from(size.width.max(size.height)),
            f64::from(size.width.min(size.height)),
        );
        if long <= 2.0 * longest_side() || long <= MIN_STRIP_ASPECT * short {
            return None;
        }
        let length = longest_side().max(short) / long;
        let count = 1.0 + ((1.0 - length) / (length * (1.0 - OVERLAP))).ceil();
        Some(Self {
            is_tall: size.height > size.width,
            count: count as u64,
            length,
        })
    }

    fn region(&self, index: u64) -> Region {
        let start = (1.0 - self.length) * index as f64 / (self.count - 1) as f64;
        let end = (start + self.length).min(1.0);
        if self.is_tall {
            Region {
                left: 0.0,
                top: start,
                right: 1.0,
                bottom: end,
            }
        } else {
            Region {
                left: start,
                top: 0.0,
                right: end,
                bottom: 1.0,
            }
        }
    }
}

/// The pictures that still fit in an answer.
#[derive(Clone, Copy)]
pub struct Room {
    pictures: usize,
    base64_bytes: u64,
}

impl Room {
    pub fn of_answer() -> Self {
        // JSON can double the text, and the envelope takes a little.
        let besides_pictures = 2 * filecell_sdk::text_budget() as u64 + 4096;
        let reply = filecell_sdk::limit("reply").unwrap_or(u64::MAX);
        Self {
            pictures: MAX_PICTURES,
            base64_bytes: reply.saturating_sub(besides_pictures),
        }
    }

    pub fn is_full(self) -> bool {
        self.pictures == 0
    }

    /// Counts a picture, and says whether it fitted. An answer's first is sent in any case.
    pub fn take(&mut self, image: &[u8]) -> bool {
        let bytes = image.len().div_ceil(3) as u64 * 4 + 128;
        let fits = self.pictures > 0 && bytes <= self.base64_bytes;
        self.pictures = self.pictures.saturating_sub(1);
        self.base64_bytes = self.base64_bytes.saturating_sub(bytes);
        fits
    }
}
