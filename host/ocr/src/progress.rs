//! The steps of recognising one picture: detect each tile, arrange the lines, and read each line.

use crate::area::Area;
use crate::cores::Run;
use crate::detect::{Grid, Pass};
use crate::models::Models;
use crate::picture::Picture;
use crate::read::Line;
use crate::{legibility, orient, punctuation};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Any further lines are given as illegible. A dense page has a few hundred.
const MAX_LINES: usize = 3000;

/// Tells a step from the others of its picture.
#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum StepId {
    Detect(Pass, usize),
    Arrange(Pass),
    /// By the line's middle and not its number, since another kind of processor may find one line more.
    Read(i32, i32),
}

pub enum Step {
    /// A tile, by its number.
    Detect(Pass, usize),
    Arrange(Pass, Vec<Run>),
    Read(Area),
}

/// What a step has found.
#[derive(Deserialize, Serialize)]
pub enum Outcome {
    Detected(Pass, usize, Vec<Run>),
    /// The tiles must be detected again, turned.
    Sideways,
    Arranged(Vec<Area>),
    Read(Line),
}

/// The outcomes so far. They may come in any order, and twice.
#[derive(Default)]
pub struct Progress {
    pass: Pass,
    /// Of that pass.
    tiles: BTreeMap<usize, Vec<Run>>,
    areas: Option<Vec<Area>>,
    /// Those of the areas that have no line yet.
    unread: BTreeMap<StepId, Area>,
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
            Self::Detect(pass, tile) => StepId::Detect(*pass, *tile),
            Self::Arrange(pass, _) => StepId::Arrange(*pass),
            Self::Read(area) => reading_of(area),
        }
    }

    /// Blocks, and keeps one core busy.
    pub fn run(self, models: &Models, picture: &Picture) -> Result<Outcome, String> {
        Ok(match self {
            Self::Detect(pass, tile) => {
                let grid = Grid::of(picture, pass);
                let runs =
                    grid.detect(&models.detector, picture, grid.tiles().swap_remove(tile))?;
                Outcome::Detected(pass, tile, runs)
            }
            Self::Arrange(pass, runs) => match Grid::of(picture, pass).areas(runs) {
                areas if pass == Pass::AsItIs && orient::is_sideways(&areas) => Outcome::Sideways,
                areas => Outcome::Arranged(orient::with_the_page(&models.reader, picture, &areas)?),
            },
            Self::Read(area) => Outcome::Read(models.reader.read_either_way_up(picture, area)?),
        })
    }
}

impl Progress {
    pub fn add(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Detected(pass, tile, runs) if pass == self.pass && self.areas.is_none() => {
                self.tiles.insert(tile, runs);
            }
            Outcome::Sideways if self.pass == Pass::AsItIs => {
                self.pass = Pass::Turned;
                self.tiles.clear();
            }
            Outcome::Arranged(areas) if self.areas.is_none() => {
                let steps = areas.iter().take(MAX_LINES);
                self.unread = steps.map(|area| (reading_of(area), *area)).collect();
                self.unread.retain(|id, _| !self.lines.contains_key(id));
                self.areas = Some(areas);
                self.tiles.clear();
            }
            Outcome::Read(line) => {
                let id = reading_of(&line.area);
                self.unread.remove(&id);
                self.lines.insert(id, line);
            }
            _ => {}
        }
    }

    /// A step that can run now, and that `is_free` allows.
    pub fn next_step(&self, picture: &Picture, is_free: impl Fn(StepId) -> bool) -> Option<Step> {
        if self.areas.is_some() {
            let (_, area) = self.unread.iter().find(|(id, _)| is_free(**id))?;
            return Some(Step::Read(*area));
        }
        let (pass, count) = (self.pass, Grid::of(picture, self.pass).tiles().len());
        let mut missing = (0..count).filter(|tile| !self.tiles.contains_key(tile));
        if missing.clone().next().is_some() {
            let tile = missing.find(|tile| is_free(StepId::Detect(pass, *tile)))?;
            return Some(Step::Detect(pass, tile));
        }
        let runs = self.tiles.values().flatten().cloned();
        is_free(StepId::Arrange(pass)).then(|| Step::Arrange(pass, runs.collect()))
    }

    /// `None` while a step is left.
    pub fn lines(&self) -> Option<Vec<Line>> {
        let areas = self.areas.as_ref().filter(|_| self.unread.is_empty())?;
        let (read, left_out) = areas.split_at(areas.len().min(MAX_LINES));
        let read: Option<Vec<&Line>> = read
            .iter()
            .map(|area| self.lines.get(&reading_of(area)))
            .collect();
        let unread = left_out.iter().map(|area| Line {
            area: *area,
            words: Vec::new(),
        });
        let mut lines = legibility::judge(read?.into_iter().cloned().chain(unread).collect());
        punctuation::normalise(&mut lines);
        Some(lines)
    }
}
