//! From the pixels that the detection network marks to a rectangle around each connected patch of them.

use crate::area::Area;
use kurbo::{Affine, Point, Rect, Vec2};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// Marked pixels side by side.
#[derive(Clone, Deserialize, Serialize)]
pub struct Run {
    pub(crate) y: u16,
    pub(crate) x: Range<u16>,
    /// Their mean, of 255.
    pub(crate) chance: u8,
}

/// The middle of a line of text.
pub(crate) struct Core {
    pub area: Area,
    /// The mean of its pixels', from 0 to 1.
    pub chance: f64,
}

impl Run {
    fn length(&self) -> f64 {
        self.x.len() as f64
    }

    fn middle(&self) -> Point {
        Point::new(
            f64::from(self.x.start) + self.length() / 2.0,
            f64::from(self.y) + 0.5,
        )
    }
}

/// From the top down.
pub(crate) fn find(mut runs: Vec<Run>) -> Vec<Core> {
    runs.sort_by_key(|run| (run.y, run.x.start));
    // Union-find. Each run leads to the first of its patch.
    let mut parents = Vec::from_iter(0..runs.len());
    for (index, run) in runs.iter().enumerate() {
        // A run that a tile's edge has cut is joined through the rows above and below.
        let start = runs.partition_point(|other| (other.y + 1, other.x.end) < (run.y, run.x.start));
        let touches = |other: &&Run| other.y + 1 == run.y && other.x.start <= run.x.end;
        for above in start..start + runs[start..].iter().take_while(touches).count() {
            let (a, b) = (root(&mut parents, above), root(&mut parents, index));
            parents[a.max(b)] = a.min(b);
        }
    }
    let mut patches = BTreeMap::<_, Vec<_>>::new();
    for (index, run) in runs.into_iter().enumerate() {
        patches
            .entry(root(&mut parents, index))
            .or_default()
            .push(run);
    }
    patches.values().map(|runs| core(runs)).collect()
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

fn core(runs: &[Run]) -> Core {
    let pixels: f64 = runs.iter().map(Run::length).sum();
    let mean = |value: &dyn Fn(&Run) -> f64| {
        runs.iter()
            .map(|run| run.length() * value(run))
            .sum::<f64>()
            / pixels
    };
    let middle = Point::new(mean(&|run| run.middle().x), mean(&|run| run.middle().y));
    // The principal axis, from the second moments. A run of n pixels has n² / 12 of its own.
    let from_middle = |run: &Run| run.middle() - middle;
    let across = mean(&|run| from_middle(run).x.powi(2) + run.length().powi(2) / 12.0);
    let down = mean(&|run| from_middle(run).y.powi(2));
    let mixed = mean(&|run| from_middle(run).x * from_middle(run).y);
    let angle = (2.0 * mixed).atan2(across - down) / 2.0;

    let ends = runs.iter().flat_map(|run| {
        [-0.5, 0.5].map(|side| run.middle() + Vec2::new(side * (run.length() - 1.0), 0.0))
    });
    let level = Affine::rotate(-angle);
    let bounds = ends.fold(
        Rect::from_center_size(level * middle, (0.0, 0.0)),
        |bounds, end| bounds.union_pt(level * end),
    );
    Core {
        area: Area {
            centre: level.inverse() * bounds.center(),
            angle,
            length: bounds.width(),
            height: bounds.height(),
        },
        chance: mean(&|run| run.chance.into()) / 255.0,
    }
}
