//! A document as one long column of lines, with the tree of its tags.

use super::text::Run;
use crate::model::{Picture, Style};
use krilla::tagging::TagKind;
use std::ops::Range;
use std::rc::Rc;

pub type Colour = [u8; 3];

#[derive(Clone)]
pub enum Shape {
    /// Its place is on the baseline.
    Text(Run, Style, Colour),
    Picture(Rc<Picture>, f32, f32),
    Rectangle(Colour, f32, f32),
}

#[derive(Clone)]
pub struct Item {
    /// From the left margin, and from the top of its line.
    pub x: f32,
    pub y: f32,
    pub shape: Shape,
    /// `None` for decoration.
    pub node: Option<usize>,
}

/// What is never split between pages.
#[derive(Clone, Default)]
pub struct Line {
    pub space_before: f32,
    pub height: f32,
    pub items: Vec<Item>,
    pub keeps_with_next: bool,
    /// The lines to repeat if this one starts a page: its table's header.
    pub header: Range<usize>,
    /// The level and the words of the heading that it starts.
    pub bookmark: Option<(u8, String)>,
}

/// Nodes are numbered in reading order.
pub struct Node {
    /// `None` for a stretch of text that needs no tag of its own.
    pub tag: Option<TagKind>,
    pub parent: Option<usize>,
}

#[derive(Default)]
pub struct Strip {
    pub lines: Vec<Line>,
    pub nodes: Vec<Node>,
}

impl Item {
    pub fn rectangle(colour: Colour, (x, y): (f32, f32), (width, height): (f32, f32)) -> Self {
        Self {
            x,
            y,
            shape: Shape::Rectangle(colour, width, height),
            node: None,
        }
    }
}
