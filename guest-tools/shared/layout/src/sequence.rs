//! The order in which blocks of text are read. It is the order of drawing, except where the page
//! plainly says otherwise: what is above a block, or beside it on the left, comes before it.

use std::ops::Range;

/// Past this many, the page is a map or a chart, and comparing every pair would be slow.
const MAX_BLOCKS: usize = 600;
/// The share of the page's height, at its top and its bottom, where running headers are.
pub const MARGIN: f32 = 0.085;

/// The box around a block, in the frame of its own lines.
pub struct Block {
    pub across: Range<f32>,
    pub down: Range<f32>,
    pub angle: i16,
    /// It only marks a figure, which text may lie on top of.
    pub is_figure: bool,
}

pub struct Page {
    pub down: Range<f32>,
    pub is_right_to_left: bool,
}

/// How much of the shorter range the two have in common.
fn overlap(a: &Range<f32>, b: &Range<f32>) -> f32 {
    (a.end.min(b.end) - a.start.max(b.start)) / (a.end - a.start).min(b.end - b.start).max(0.1)
}

impl Page {
    fn precedes(&self, a: &Block, b: &Block) -> bool {
        let (across, down) = (overlap(&a.across, &b.across), overlap(&a.down, &b.down));
        let is_above = across > 0.2 && a.down.start < b.down.start;
        let is_beside = a.angle == 0
            && across < 0.05
            && down > 0.5
            && (a.across.start < b.across.start) != self.is_right_to_left;
        a.angle == b.angle && (is_above || is_beside)
    }

    /// Running headers come first, and footers last.
    fn zone(&self, block: &Block) -> u8 {
        let margin = MARGIN * (self.down.end - self.down.start);
        match block.angle {
            0 if block.down.end < self.down.start + margin => 0,
            0 if block.down.start > self.down.end - 1.2 * margin => 2,
            _ => 1,
        }
    }

    /// The places of the blocks, which are given in the order of drawing.
    pub fn sequence(&self, blocks: &[Block]) -> Vec<usize> {
        if blocks.len() > MAX_BLOCKS {
            return (0..blocks.len()).collect();
        }
        let (figures, mut drawn): (Vec<_>, Vec<_>) =
            (0..blocks.len()).partition(|index| blocks[*index].is_figure);
        drawn.sort_by_key(|index| self.zone(&blocks[*index]));
        let is_alone = |index: usize| {
            let is_level = |other: &usize| {
                *other != index && overlap(&blocks[*other].down, &blocks[index].down) > 0.0
            };
            !drawn.iter().any(is_level)
        };
        let mut walk = Walk {
            page: self,
            blocks,
            is_alone: (0..blocks.len()).map(is_alone).collect(),
            is_seen: vec![false; blocks.len()],
            drawn: &drawn,
            order: Vec::new(),
        };
        drawn.iter().for_each(|index| walk.visit(*index));
        let mut order = walk.order;
        for figure in figures {
            let place = order
                .iter()
                .position(|other| self.precedes(&blocks[figure], &blocks[*other]));
            order.insert(place.unwrap_or(order.len()), figure);
        }
        order
    }
}

struct Walk<'a> {
    page: &'a Page,
    blocks: &'a [Block],
    drawn: &'a [usize],
    /// No other text is level with it, so it goes before all that is lower on the page.
    is_alone: Vec<bool>,
    is_seen: Vec<bool>,
    order: Vec<usize>,
}

impl Walk<'_> {
    /// Adds a block after all that must come before it.
    fn visit(&mut self, index: usize) {
        if std::mem::replace(&mut self.is_seen[index], true) {
            return;
        }
        let block = &self.blocks[index];
        for &earlier in self.drawn {
            let other = &self.blocks[earlier];
            let is_higher =
                (other.angle, block.angle) == (0, 0) && other.down.end < block.down.start;
            if !self.is_seen[earlier]
                && (self.page.precedes(other, block) || (is_higher && self.is_alone[earlier]))
            {
                self.visit(earlier);
            }
        }
        self.order.push(index);
    }
}
