//! Reading one line.
//!
//! The network cuts the line into narrow frames, and gives each character's chance in each frame. A
//! character that fills several frames counts once, and "nothing" stands between two that are alike.

use crate::area::Area;
use crate::ink::Ink;
use crate::network::Network;
use crate::picture::{Normalisation, Picture};
use rten_tensor::prelude::*;
use serde::{Deserialize, Serialize};

/// Of the network's input, in pixels.
pub(crate) const HEIGHT: usize = 48;
const WIDTHS: (usize, usize) = (32, 3200);
const INPUT: Normalisation = Normalisation {
    mean: [0.5; 3],
    deviation: [0.5; 3],
};
/// Time grows with the width, and lines read as well when they are this much narrower.
const SQUEEZE: f64 = 0.8;
/// In heights of the line. Characters that are further apart are in two words, space or no space.
const MAX_STEP: f64 = 1.3;
/// Stands for strokes of which the network made no character.
pub(crate) const GAP: &str = "\u{FFFD}";
/// In heights of the line: so much ink between two characters is a gap.
const MIN_GAP_INK: f64 = 0.42;
/// A line that is less certain than this is tried upside down as well.
const UPRIGHT_CERTAINTY: f32 = 0.75;

#[derive(Clone, Deserialize, Serialize)]
pub struct Line {
    pub area: Area,
    /// From left to right.
    pub words: Vec<Word>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Word {
    pub text: String,
    /// In pixels along the line, from its middle.
    pub start: f32,
    pub end: f32,
    /// That of its least certain character, from 0 to 1.
    pub(crate) lowest_chance: f32,
    pub(crate) mean_chance: f32,
    #[serde(skip)]
    pub legibility: Legibility,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Legibility {
    #[default]
    Clear,
    Doubtful,
    /// What the network made of it is probably nonsense.
    Illegible,
}

impl Word {
    /// One that fills a line of which nothing was read.
    pub(crate) fn gap(area: &Area) -> Self {
        Self {
            text: GAP.into(),
            start: -area.length as f32 / 2.0,
            end: area.length as f32 / 2.0,
            lowest_chance: 0.0,
            mean_chance: 0.0,
            legibility: Legibility::Illegible,
        }
    }
}

impl Line {
    pub(crate) fn characters(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.text.chars().count())
            .sum()
    }

    /// The mean chance of its characters.
    pub(crate) fn certainty(&self) -> f32 {
        let sum = |word: &Word| word.mean_chance * word.text.chars().count() as f32;
        self.words.iter().map(sum).sum::<f32>() / self.characters().max(1) as f32
    }

    /// More for the better of two readings of one area. A wrong one has few characters, or doubtful ones.
    pub(crate) fn evidence(&self) -> f32 {
        self.characters() as f32 * self.certainty().powi(4)
    }
}

pub(crate) struct Reader {
    network: Network,
    /// By class.
    alphabet: Vec<String>,
    has_vietnamese_tones: bool,
}

/// One character of a line.
struct Character<'a> {
    text: &'a str,
    /// Its middle, in pixels from the line's.
    at: f64,
    chance: f32,
}

impl Reader {
    pub fn new(network: Network, mut alphabet: Vec<String>) -> Self {
        alphabet.insert(0, String::new());
        alphabet.push(" ".into());
        Self {
            has_vietnamese_tones: alphabet.iter().any(|letter| letter == "ợ"),
            network,
            alphabet,
        }
    }

    pub fn read_either_way_up(&self, picture: &Picture, area: Area) -> Result<Line, String> {
        let line = self.read(picture, area)?;
        if line.certainty() >= UPRIGHT_CERTAINTY || area.aspect() < 2.0 {
            return Ok(line);
        }
        let turned = self.read(picture, area.turned(2))?;
        let is_better =
            turned.certainty() >= UPRIGHT_CERTAINTY && turned.evidence() > 2.0 * line.evidence();
        Ok(if is_better { turned } else { line })
    }

    pub fn read(&self, picture: &Picture, area: Area) -> Result<Line, String> {
        let width = ((SQUEEZE * area.aspect() * HEIGHT as f64) as usize)
            .next_multiple_of(8)
            .clamp(WIDTHS.0, WIDTHS.1);
        let input = picture.sample(area.transform(width, HEIGHT), (width, HEIGHT), &INPUT);
        let ink = Ink::of(&input, area.length);
        let output = self.network.run(input)?;
        if output.shape().last() != Some(&self.alphabet.len()) {
            return Err("the recognition model's answer does not fit its alphabet".into());
        }
        let characters = decode(&output.into_data(), &self.alphabet, area.length);
        let mut words = words(&with_gaps(characters, &ink, &area), &area);
        fit_to_ink(&mut words, &ink, &area);
        if !self.has_vietnamese_tones {
            doubt_vietnamese(&mut words);
        }
        Ok(Line { area, words })
    }
}

/// The frames place a word to within a character, which is too rough to tell a space from a gutter.
fn fit_to_ink(words: &mut [Word], ink: &Ink, area: &Area) {
    let slack = 0.2 * area.height;
    for index in 1..words.len() {
        let (left, right) = (&words[index - 1], &words[index]);
        let inside = |word: &Word| slack.min(f64::from(word.end - word.start) / 3.0);
        let between = f64::from(left.end) - inside(left)..f64::from(right.start) + inside(right);
        if let Some(space) = ink.widest_space_in(between.clone()) {
            words[index - 1].end = space.start.max(between.start) as f32;
            words[index].start = space.end.min(between.end) as f32;
        }
    }
}

/// PP-OCRv6 knows only some Vietnamese vowels. It drops the others, is sure of the word, and leaves too
/// small a gap to notice. No other language has these two letters.
fn doubt_vietnamese(words: &mut [Word]) {
    if words
        .iter()
        .any(|word| word.text.contains(['ư', 'ơ', 'Ư', 'Ơ']))
    {
        for word in words
            .iter_mut()
            .filter(|word| word.text.contains(char::is_alphabetic))
        {
            word.lowest_chance = 0.0;
        }
    }
}

fn decode<'a>(chances: &[f32], alphabet: &'a [String], length: f64) -> Vec<Character<'a>> {
    let likeliest = |frame: &[f32]| {
        let better = |best: (usize, f32), (class, chance): (usize, &f32)| {
            if *chance > best.1 {
                (class, *chance)
            } else {
                best
            }
        };
        frame.iter().enumerate().fold((0, 0.0), better)
    };
    let frames = Vec::from_iter(chances.chunks_exact(alphabet.len()).map(likeliest));
    let (mut characters, mut start) = (Vec::new(), 0);
    for same in frames.chunk_by(|a, b| a.0 == b.0) {
        let middle = start as f64 + same.len() as f64 / 2.0;
        start += same.len();
        if same[0].0 != 0 {
            characters.push(Character {
                text: &alphabet[same[0].0],
                at: (middle / frames.len() as f64 - 0.5) * length,
                chance: same.iter().fold(0.0, |most, (_, chance)| most.max(*chance)),
            });
        }
    }
    characters
}

fn with_gaps<'a>(characters: Vec<Character<'a>>, ink: &Ink, area: &Area) -> Vec<Character<'a>> {
    let gap = |start: f64, end: f64| {
        (ink.length_in(start..end) > MIN_GAP_INK * area.height).then_some(Character {
            text: GAP,
            at: f64::midpoint(start, end),
            chance: 0.0,
        })
    };
    let (mut gaps, mut reached) = (Vec::new(), -area.length / 2.0);
    for character in characters.iter().filter(|character| character.text != " ") {
        // From the arrows on come signs and East Asian characters, which are a whole em wide.
        let is_wide = character.text >= "\u{2190}";
        let reach = area.height * if is_wide { 0.6 } else { 0.35 };
        gaps.extend(gap(reached, character.at - reach));
        reached = character.at + reach;
    }
    gaps.extend(gap(reached, area.length / 2.0));
    gaps.extend(characters);
    gaps.sort_by(|a, b| a.at.total_cmp(&b.at));
    gaps
}

fn words(characters: &[Character<'_>], area: &Area) -> Vec<Word> {
    let word = |own: &[Character<'_>]| {
        let (first, last) = (own[0].at, own[own.len() - 1].at);
        let width = match own.len() {
            1 => 0.4 * area.height,
            count => (last - first) / (count - 1) as f64,
        };
        let chances = own.iter().map(|character| character.chance);
        Word {
            text: own.iter().map(|character| character.text).collect(),
            start: (first - width / 2.0) as f32,
            end: (last + width / 2.0) as f32,
            lowest_chance: chances.clone().fold(1.0, f32::min),
            mean_chance: chances.sum::<f32>() / own.len() as f32,
            legibility: Legibility::Clear,
        }
    };
    characters
        .split(|character| character.text.trim().is_empty())
        .flat_map(|run| {
            run.chunk_by(|a, b| {
                b.at - a.at < MAX_STEP * area.height && a.text != GAP && b.text != GAP
            })
        })
        .map(word)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_become_words_at_their_places() {
        let alphabet = ["", "a", "b", " "].map(String::from);
        let classes = [1, 1, 0, 1, 3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2];
        let frame =
            |class| std::array::from_fn::<_, 4, _>(|other| if other == class { 0.7 } else { 0.1 });
        let area = Area {
            centre: (0.0, 0.0).into(),
            angle: 0.0,
            length: 160.0,
            height: 25.0,
        };
        let characters = decode(classes.map(frame).as_flattened(), &alphabet, area.length);
        let words = words(&characters, &area);
        let found = Vec::from_iter(words.iter().map(|word| (&*word.text, word.start, word.end)));
        assert_eq!(
            found,
            [("aa", -82.5, -32.5), ("b", -30.0, -20.0), ("b", 70.0, 80.0)]
        );
    }
}
