//! An author's sample, damaged as real files are. A mutant follows from its name, so that a finding replays.

use fastrand::Rng;
use std::ops::Range;

const PREFIX: &str = "mutant-";
/// Several times the default `text` limit.
const GROWN_BYTES: usize = 256 << 10;
const SEPARATORS: &[u8] = b",;\t|:= ";

type Mutation = fn(&mut Vec<u8>, &mut Rng);

/// Each with the words that say what became of the sample. The numbers go through them in turn.
const MUTATIONS: [(&str, Mutation); 14] = [
    ("repeated until it is long", grow),
    ("with a row that lacks fields", shorten_row),
    ("with a row that has a field more", lengthen_row),
    ("with a blank line", |bytes, rng| {
        insert_at_line(bytes, b"\n", rng)
    }),
    ("cut short", |bytes, rng| bytes.truncate(place(bytes, rng))),
    ("cut after its first line", |bytes, _| {
        let end = lines(bytes).next().map_or(0, |line| line.end);
        bytes.truncate(end);
    }),
    ("with a line left out", |bytes, rng| {
        drop(bytes.drain(some_line(bytes, rng)))
    }),
    ("with a number changed", change_number),
    ("with a byte that is not UTF-8", |bytes, rng| {
        insert(bytes, b"\xe4", rng)
    }),
    ("with characters of several bytes", |bytes, rng| {
        insert(bytes, "\u{e4}\u{1F4C1}".repeat(40).as_bytes(), rng)
    }),
    ("with a stray quote", |bytes, rng| insert(bytes, b"\"", rng)),
    ("with Windows line ends", |bytes, _| {
        *bytes = Vec::from_iter(bytes.split(|byte| *byte == b'\n')).join(&b"\r\n"[..])
    }),
    ("with a bit flipped", |bytes, rng| {
        overwrite(bytes, 1, |byte, rng| byte ^ (1 << rng.u8(..8)), rng)
    }),
    ("with four bytes set to 0xff", |bytes, rng| {
        overwrite(bytes, 4, |_, _| 0xff, rng)
    }),
];

/// Enough for each mutation to be tried in a few places.
pub(super) const USUAL_COUNT: usize = 4 * MUTATIONS.len();

/// It ends as the sample's does, since a decoder may be chosen by the extension.
pub(super) fn name(sample: &str, number: usize) -> String {
    format!("{PREFIX}{number}-{sample}")
}

/// The sample's name, and the number.
pub(super) fn parse_name(name: &str) -> Option<(&str, usize)> {
    let (number, sample) = name.strip_prefix(PREFIX)?.split_once('-')?;
    Some((sample, number.parse().ok()?))
}

pub(super) fn description(number: usize) -> &'static str {
    MUTATIONS[number % MUTATIONS.len()].0
}

pub(super) fn content(sample: &[u8], number: usize) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    MUTATIONS[number % MUTATIONS.len()].1(&mut bytes, &mut Rng::with_seed(number as u64));
    bytes
}

fn place(bytes: &[u8], rng: &mut Rng) -> usize {
    rng.usize(..=bytes.len())
}

/// Each with its line feed.
fn lines(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    bytes
        .split_inclusive(|byte| *byte == b'\n')
        .map(move |line| {
            end += line.len();
            end - line.len()..end
        })
}

/// Not the first if there are others: that is often a signature, without which the file is not read.
fn some_line(bytes: &[u8], rng: &mut Rng) -> Range<usize> {
    rng.choice(Vec::from_iter(lines(bytes).skip(1)))
        .unwrap_or(0..bytes.len())
}

fn insert(bytes: &mut Vec<u8>, new: &[u8], rng: &mut Rng) {
    let at = place(bytes, rng);
    bytes.splice(at..at, new.iter().copied());
}

fn insert_at_line(bytes: &mut Vec<u8>, new: &[u8], rng: &mut Rng) {
    let at = some_line(bytes, rng).start;
    bytes.splice(at..at, new.iter().copied());
}

fn overwrite(bytes: &mut [u8], count: usize, new: fn(u8, &mut Rng) -> u8, rng: &mut Rng) {
    // Sizes and offsets tend to be near the start.
    let end = if rng.bool() {
        bytes.len()
    } else {
        bytes.len().min(64)
    };
    let at = rng.usize(..=end);
    for byte in bytes.iter_mut().skip(at).take(count) {
        *byte = new(*byte, rng);
    }
}

/// A line that has one of the usual separators, and where the first of the likeliest kind is.
fn some_row(bytes: &[u8], rng: &mut Rng) -> Option<(Range<usize>, usize)> {
    SEPARATORS.iter().find_map(|separator| {
        let row = |line: Range<usize>| {
            Some((
                line.clone(),
                line.start + memchr::memchr(*separator, &bytes[line])?,
            ))
        };
        rng.choice(Vec::from_iter(lines(bytes).skip(1).filter_map(row)))
    })
}

fn shorten_row(bytes: &mut Vec<u8>, rng: &mut Rng) {
    if let Some((line, separator)) = some_row(bytes, rng) {
        bytes.splice(separator..line.end, [b'\n']);
    }
}

fn lengthen_row(bytes: &mut Vec<u8>, rng: &mut Rng) {
    if let Some((_, separator)) = some_row(bytes, rng) {
        bytes.splice(separator..separator, [bytes[separator], b'x']);
    }
}

fn change_number(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let digits = (0..bytes.len()).filter(|at| bytes[*at].is_ascii_digit());
    let new = rng.choice(["0", "-1", "4294967296", "99999999999999999999", "n/a", ""]);
    if let (Some(start), Some(new)) = (rng.choice(Vec::from_iter(digits)), new) {
        let length = bytes[start..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        bytes.splice(start..start + length, new.bytes());
    }
}

/// Repeats all but the first line, or one line alone, or a few bytes so that one line gets long.
fn grow(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let line = some_line(bytes, rng);
    let part = match rng.u8(..3) {
        0 => lines(bytes).nth(1).map_or(0, |second| second.start)..bytes.len(),
        1 => line,
        _ => line.start..line.end.min(line.start + 2),
    };
    let copies = bytes[part.clone()].repeat(GROWN_BYTES / part.len().max(1));
    bytes.splice(part.start..part.start, copies);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mutation_changes_a_table_and_takes_any_file() {
        let table = b"id,name\n1,a\n2,b\n";
        for kind in 0..MUTATIONS.len() {
            let numbers = || (kind..USUAL_COUNT).step_by(MUTATIONS.len());
            assert!(
                numbers().any(|number| content(table, number) != table),
                "{}",
                description(kind)
            );
            for number in numbers() {
                for sample in [&b""[..], b"\n", b"1", b"\xff\0"] {
                    assert_eq!(content(sample, number), content(sample, number));
                }
            }
        }
    }
}
