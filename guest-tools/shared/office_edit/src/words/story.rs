//! A part's text as one string, in which each character knows the element that it is stored in.

use crate::xml::{attribute, child, name};
use roxmltree::{Document, Node};
use std::ops::Range;

const IN_FIELD: &str = "it is the result of a field, such as a date, a page number or a table of contents, which the program would make anew";

/// What some of the text is stored in.
pub struct Piece<'a> {
    /// A `t`, an element for one character such as a `tab`, or a `p` for the end of that paragraph.
    pub node: Node<'a, 'a>,
    pub paragraph: Node<'a, 'a>,
    pub text: &'a str,
    /// Why it cannot be changed.
    pub lock: Option<&'static str>,
}

/// A piece, and an offset in its text.
pub type Position = (usize, usize);

#[derive(Default)]
pub struct Story<'a> {
    /// Each paragraph ends in a line feed. White space is one space, and never at the end of a line.
    pub text: String,
    pub pieces: Vec<Piece<'a>>,
    /// For each byte of the text.
    positions: Vec<(u32, u32)>,
    /// The fields that are open, each with its instruction so far.
    fields: Vec<String>,
}

impl Piece<'_> {
    pub fn is_end(&self) -> bool {
        self.node == self.paragraph
    }
}

/// Their text is the user's own, and stays when they are updated.
fn is_plain_field(instruction: &str) -> bool {
    ["HYPERLINK", "FORMTEXT"]
        .iter()
        .any(|kind| instruction.trim_start().starts_with(kind))
}

fn lock_of(node: Node<'_, '_>) -> Option<&'static str> {
    match name(node) {
        "fld" => Some(IN_FIELD),
        "fldSimple" if !is_plain_field(attribute(node, "instr").unwrap_or_default()) => {
            Some(IN_FIELD)
        }
        "sdt" => child(node, "sdtPr")?
            .children()
            .find_map(|property| match name(property) {
                "dataBinding" => {
                    Some("it is bound to the file's data, from which Word would restore it")
                }
                "lock"
                    if attribute(property, "val")
                        .is_some_and(|lock| lock.to_lowercase().contains("content")) =>
                {
                    Some("its author has locked it")
                }
                "checkbox" | "dropDownList" => Some("it is a tick box or a list of choices"),
                _ => None,
            }),
        _ => None,
    }
}

impl<'a> Story<'a> {
    pub fn new(tree: &'a Document<'a>) -> Self {
        let mut story = Self::default();
        story.add_within(tree.root());
        story
    }

    fn add_within(&mut self, node: Node<'a, 'a>) {
        for inner in node.children().filter(Node::is_element) {
            if name(inner) != "p" {
                self.add_within(inner);
                continue;
            }
            let (start, mut boxes) = (self.text.len(), Vec::new());
            self.add_runs(
                inner,
                inner,
                inner.ancestors().find_map(lock_of),
                &mut boxes,
            );
            // An empty paragraph is only spacing, unless it is all that a cell has.
            let is_empty_cell = inner
                .ancestors()
                .take(3)
                .find(|outer| name(*outer) == "tc")
                .is_some_and(|cell| {
                    let mut paragraphs = cell.descendants().filter(|own| name(*own) == "p");
                    paragraphs.next() == Some(inner)
                        && cell.descendants().all(|own| {
                            name(own) != "t" || own.text().unwrap_or_default().trim().is_empty()
                        })
                });
            if self.text.len() > start || is_empty_cell {
                // A line break before the end must not hide it.
                self.trim_end(start, '\n');
                self.add(Piece {
                    node: inner,
                    paragraph: inner,
                    text: "\n",
                    lock: inner.ancestors().find_map(lock_of),
                });
            }
            boxes.into_iter().for_each(|inner| self.add_within(inner));
        }
    }

    /// `boxes` gets what may have paragraphs of its own.
    fn add_runs(
        &mut self,
        node: Node<'a, 'a>,
        paragraph: Node<'a, 'a>,
        lock: Option<&'static str>,
        boxes: &mut Vec<Node<'a, 'a>>,
    ) {
        for inner in node.children().filter(Node::is_element) {
            let text = match name(inner) {
                "t" => inner.text().unwrap_or_default(),
                "tab" => "\t",
                "br" | "cr"
                    if attribute(inner, "type").is_none_or(|kind| kind == "textWrapping")
                        && !self.is_at_line_start() =>
                {
                    "\n"
                }
                "noBreakHyphen" => "-",
                "pPr" | "rPr" | "sdtPr" | "del" | "moveFrom" | "oMath" | "oMathPara" | "rt"
                | "br" => continue,
                "drawing" | "pict" | "object" | "AlternateContent" => {
                    boxes.push(inner);
                    continue;
                }
                other => {
                    match (
                        other,
                        attribute(inner, "fldCharType"),
                        self.fields.last_mut(),
                    ) {
                        (_, Some("begin"), _) => self.fields.push(String::new()),
                        (_, Some("end"), _) => drop(self.fields.pop()),
                        ("instrText", _, Some(instruction)) => {
                            instruction.push_str(inner.text().unwrap_or_default())
                        }
                        _ => {
                            self.add_runs(inner, paragraph, lock.or_else(|| lock_of(inner)), boxes)
                        }
                    }
                    continue;
                }
            };
            let in_field = self
                .fields
                .iter()
                .any(|instruction| !is_plain_field(instruction))
                .then_some(IN_FIELD);
            self.add(Piece {
                node: inner,
                paragraph,
                text,
                lock: lock.or(in_field),
            });
        }
    }

    fn is_at_line_start(&self) -> bool {
        self.text.is_empty() || self.text.ends_with('\n')
    }

    fn trim_end(&mut self, start: usize, unwanted: char) {
        if self.text.len() > start && self.text.ends_with(unwanted) {
            self.text.pop();
            self.positions.pop();
        }
    }

    fn add(&mut self, piece: Piece<'a>) {
        let is_break = name(piece.node) != "t" && piece.text == "\n";
        for (offset, character) in piece
            .text
            .char_indices()
            .filter(|(_, character)| *character != '\u{AD}')
        {
            if is_break {
                self.trim_end(0, ' ');
            } else if character.is_whitespace()
                && (self.is_at_line_start() || self.text.ends_with(' '))
            {
                continue;
            }
            self.text.push(if character.is_whitespace() && !is_break {
                ' '
            } else {
                character
            });
            self.positions
                .resize(self.text.len(), (self.pieces.len() as u32, offset as u32));
        }
        self.pieces.push(piece);
    }

    /// Of the character at an offset in the text.
    pub fn position(&self, offset: usize) -> Position {
        self.positions
            .get(offset)
            .map_or((self.pieces.len(), 0), |(piece, offset)| {
                (*piece as usize, *offset as usize)
            })
    }

    /// Right after the character that ends at an offset in the text.
    pub fn position_after(&self, end: usize) -> Position {
        let (piece, offset) = self.position(end - 1);
        (
            piece,
            self.pieces[piece].text.ceil_char_boundary(offset + 1),
        )
    }

    /// Unless they are `apart`, matches that overlap count too: `aa` is not unique in `aaa`.
    pub fn find(&self, sought: &str, apart: bool) -> impl Iterator<Item = Range<usize>> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let start = from
                + self
                    .text
                    .get(from..)
                    .filter(|_| !sought.trim().is_empty())?
                    .find(sought)?;
            from = if apart {
                start + sought.len()
            } else {
                self.text.ceil_char_boundary(start + 1)
            };
            Some(start..start + sought.len())
        })
    }

    /// Whether it is in the copy of a text box that is kept for older programs.
    pub fn is_fallback(&self, found: &Range<usize>) -> bool {
        self.pieces[self.position(found.start).0]
            .node
            .ancestors()
            .any(|outer| name(outer) == "Fallback")
    }
}
