//! What slides share in every format, above all the order in which people read one. That is not the
//! order in which its shapes are stacked.

use filecell_document::{Annotation, Blocks, Object, ObjectKind, Text};

/// Shapes that only graze each other are still apart. A share of the smaller one's length.
const MAX_OVERLAP: f64 = 0.2;
/// Cuts can nest as deep as there are shapes.
const MAX_CUT_DEPTH: usize = 32;

/// A range along one axis of the slide.
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: f64,
    pub length: f64,
}

impl Extent {
    pub fn end(self) -> f64 {
        self.start + self.length
    }
}

#[derive(Clone, Copy)]
pub struct Place {
    pub across: Extent,
    pub down: Extent,
}

impl Place {
    fn is_outside(self, bounds: Self) -> bool {
        let misses =
            |own: Extent, other: Extent| own.start >= other.end() || own.end() < other.start;
        misses(self.across, bounds.across) || misses(self.down, bounds.down)
    }

    /// Whether it covers most of the slide, as a background does.
    fn fills(self, bounds: Self) -> bool {
        self.across.length * self.down.length > 0.8 * bounds.across.length * bounds.down.length
    }
}

/// What a slide's template puts on it. Empty if that is nothing.
pub fn template_text(texts: &[Text]) -> Text {
    let mut texts = texts
        .iter()
        .filter(|text| !text.is_blank())
        .map(Text::trimmed)
        .peekable();
    match texts.peek() {
        Some(_) => ObjectKind::Template.with(Text::join(texts, "; ")).into(),
        None => Text::default(),
    }
}

/// Adds what the speaker is to say.
pub fn add_speaker_notes(out: &mut Blocks, text: Blocks) {
    if !text.is_empty() {
        out.heading(2, "Notes");
        out.group(text);
    }
}

/// A comment on a slide.
pub fn comment(about: Annotation, text: &str) -> Object {
    ObjectKind::Comment { place: None, about }.with(text)
}

/// A shape that says something.
pub struct Item<T> {
    pub shape: T,
    pub place: Option<Place>,
    pub is_title: bool,
    pub is_picture: bool,
}

/// The title, then what has a place on the slide, then backgrounds and the rest. With each, whether
/// it lies off the slide. `bounds` are the slide's, and `None` within a group.
pub fn arrange<T>(items: Vec<Item<T>>, bounds: Option<Place>) -> Vec<(T, bool)> {
    let (mut titles, mut placed, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for item in items {
        let position = item.place.zip(bounds);
        let is_off = position.is_some_and(|(place, bounds)| place.is_outside(bounds));
        let is_backdrop =
            item.is_picture && position.is_some_and(|(place, bounds)| place.fills(bounds));
        match item.place {
            _ if item.is_title => titles.push((item.shape, is_off)),
            Some(place) if !is_off && !is_backdrop => placed.push((place, (item.shape, false))),
            _ => others.push((item.shape, is_off)),
        }
    }
    sort(&mut placed);
    let placed = placed.into_iter().map(|(_, shape)| shape);
    titles.into_iter().chain(placed).chain(others).collect()
}

/// Sorts from the top down and from left to right. Columns are read one after the other, so that a
/// heading stays with what is under it.
fn sort<T>(shapes: &mut [(Place, T)]) {
    sort_within(shapes, MAX_CUT_DEPTH);
}

fn sort_within<T>(shapes: &mut [(Place, T)], depth_left: usize) {
    if shapes.len() < 2 || depth_left == 0 {
        return;
    }
    let columns = split(shapes, |place| place.across);
    let rows = split(shapes, |place| place.down);
    let parts = if columns.len() > 1 && !has_row_labels(shapes, &rows) {
        split(shapes, |place| place.across)
    } else {
        join_rows_of_columns(shapes, &rows)
    };
    if parts.len() == 1 {
        return;
    }
    let mut rest = shapes;
    for length in parts {
        let part;
        (part, rest) = rest.split_at_mut(length);
        sort_within(part, depth_left - 1);
    }
}

/// Three or more rows of shapes side by side are a list or a table, which is read by rows.
fn has_row_labels<T>(shapes: &[(Place, T)], rows: &[usize]) -> bool {
    let widest = rows.iter().copied().max().unwrap_or(0);
    rows.len() >= 3 && rows.len() > widest && shapes.len() >= 2 * rows.len()
}

/// Makes one part of neighbouring rows that have the same columns. A shape as wide as the slide,
/// above or below them, is what kept those from being seen.
fn join_rows_of_columns<T>(shapes: &[(Place, T)], rows: &[usize]) -> Vec<usize> {
    let runs: Vec<usize> = rows
        .chunk_by(|a, b| a == b && *a > 1)
        .map(|run| run.iter().sum())
        .collect();
    if runs.contains(&shapes.len()) {
        rows.to_vec()
    } else {
        runs
    }
}

/// Sorts along one axis, and gives the lengths of the groups between the gaps.
fn split<T>(shapes: &mut [(Place, T)], axis: impl Fn(&Place) -> Extent) -> Vec<usize> {
    shapes.sort_by(|a, b| axis(&a.0).start.total_cmp(&axis(&b.0).start));
    let mut groups = Vec::new();
    let mut furthest: Option<Extent> = None;
    for (place, _) in shapes.iter() {
        let extent = axis(place);
        let overlaps = furthest.is_some_and(|other| {
            other.end() - extent.start > MAX_OVERLAP * extent.length.min(other.length)
        });
        match groups.last_mut() {
            Some(length) if overlaps => *length += 1,
            _ => groups.push(1),
        }
        if furthest.is_none_or(|other| extent.end() > other.end()) {
            furthest = Some(extent);
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A picture of a slide, where each letter covers its cells, and the order to read them in.
    #[test]
    fn shapes_are_read_as_they_lie() {
        for (picture, expected) in [
            ("a\nb\nc", "abc"),
            ("a c\nb d", "abcd"),
            ("aaa\nb d\nc e\nfff", "abcdef"),
            ("a b\nc d\ne f", "abcdef"),
            ("a b\na c\na d", "abcd"),
            ("a c e\nb d f", "abcdef"),
        ] {
            let mut shapes = Vec::new();
            for letter in expected.chars().rev() {
                let cells: Vec<_> = (picture.lines().enumerate())
                    .flat_map(|(y, line)| {
                        line.match_indices(letter)
                            .map(move |(x, _)| (x as f64, y as f64))
                    })
                    .collect();
                let (first, last) = (cells[0], cells[cells.len() - 1]);
                let extent = |start: f64, last: f64| Extent {
                    start,
                    length: last - start + 1.0,
                };
                let (across, down) = (extent(first.0, last.0), extent(first.1, last.1));
                shapes.push((Place { across, down }, letter));
            }
            sort(&mut shapes);
            assert_eq!(
                String::from_iter(shapes.iter().map(|shape| shape.1)),
                expected,
                "{picture}"
            );
        }
    }
}
