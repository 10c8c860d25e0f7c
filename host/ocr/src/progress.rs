//! The steps of recognising one picture: detect each tile, arrange the lines, and read each line.

use crate::area::Area;
use crate::cores::Run;
use crate::detect::Grid;
use crate::models::Models;
use crate::picture::Picture;
use crate::read::Line;
use crate::{legibility, orient};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// Any further lines are given as illegible. A dense page has a few hundred.
const MAX_LINES: usize = 3000;

/// Tells a step from the others of its picture.
#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum StepId {
    Detect(usize),
    Arrange,
    /// By the line's middle and not its number, since another kind of processor may find one line more.
    Read(i32, i32),
}

pub enum Step {
    Detect(usize, (Range<usize>, Range<usize>)),
    Arrange(Vec<Run>),
    Read(Area),
}

/// What a step has found.
#[derive(Deserialize, Serialize)]
pub enum Outcome {
    Detected(usize, Vec<Run>),
    Arranged(Vec<Area>),
    Read(Line),
}

/// The outcomes so far. They may come in any order, and twice.
#[derive(Default)]
pub struct Progress {
    tiles: BTreeMap<usize, Vec<Run>>,
    areas: Option<Vec<Area>>,
    lines: BTreeMap<StepId, Line>,
}

fn reading_of(area: &Area) -> StepId {
    StepId::Read(area.centre.x as i32, area.centre.y as i32)
}

impl Step {
    /// About the most memory that one takes while it runs.
    pub const MEMORY_BYTES: usize = 160 << 20;

    pub fn id(&self) -> StepId {
        match self {
            Self::Detect(tile, _) => StepId::Detect(*tile),
            Self::Arrange(_) => StepId::Arrange,
            Self::Read(area) => reading_of(area),
        }
    }

    /// Blocks, and keeps one core busy.
    pub fn run(self, models: &Models, picture: &Picture) -> Result<Outcome, String> {
        let grid = Grid::of(picture);
        Ok(match self {
            Self::Detect(number, tile) => {
                Outcome::Detected(number, grid.detect(&models.detector, picture, tile)?)
            }
            Self::Arrange(runs) => Outcome::Arranged(orient::with_the_page(
                &models.reader,
                picture,
                &grid.areas(runs),
            )?),
            Self::Read(area) => Outcome::Read(models.reader.read_either_way_up(picture, area)?),
        })
    }
}

impl Progress {
    pub fn add(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Detected(tile, runs) if self.areas.is_none() => {
                drop(self.tiles.insert(tile, runs))
            }
            Outcome::Arranged(areas) if self.areas.is_none() => {
                self.areas = Some(areas);
                self.tiles.clear();
            }
            Outcome::Read(line) => drop(self.lines.insert(reading_of(&line.area), line)),
            _ => {}
        }
    }

    /// A step that can run now, and that `is_free` allows.
    pub fn next_step(&self, picture: &Picture, is_free: impl Fn(StepId) -> bool) -> Option<Step> {
        if let Some(areas) = &self.areas {
            let is_open = |id| !self.lines.contains_key(&id) && is_free(id);
            let mut areas = areas.iter().take(MAX_LINES);
            return areas
                .find(|area| is_open(reading_of(area)))
                .copied()
                .map(Step::Read);
        }
        let mut tiles = Grid::of(picture)
            .tiles()
            .into_iter()
            .enumerate()
            .filter(|(number, _)| !self.tiles.contains_key(number))
            .peekable();
        match tiles.peek() {
            None => is_free(StepId::Arrange)
                .then(|| Step::Arrange(self.tiles.values().flatten().cloned().collect())),
            Some(_) => tiles
                .find(|(number, _)| is_free(StepId::Detect(*number)))
                .map(|(number, tile)| Step::Detect(number, tile)),
        }
    }

    /// `None` while a step is left.
    pub fn lines(&self) -> Option<Vec<Line>> {
        let areas = self.areas.as_ref()?;
        let (read, left_out) = areas.split_at(areas.len().min(MAX_LINES));
        let read: Option<Vec<&Line>> = read
            .iter()
            .map(|area| self.lines.get(&reading_of(area)))
            .collect();
        let unread = left_out.iter().map(|area| Line {
            area: *area,
            words: Vec::new(),
        });
        Some(legibility::judge(
            read?.into_iter().cloned().chain(unread).collect(),
        ))
    }
}
