//! Where in a file each edit's text can start, so that many edits do not each search all of it.
//!
//! One pass finds the first and the last place where the beginning of each text stands. An edit can
//! add such places only around what it has replaced, so only that is searched again.

use crate::buffer::Replacement;
use aho_corasick::AhoCorasick;
use filecell_sdk::Error;
use std::collections::BTreeMap;
use std::ops::Range;

/// How much of a text's beginning is looked for.
const PREFIX_BYTES: usize = 128;

pub struct Zones {
    prefixes: AhoCorasick,
    /// For each edit, the number of its prefix. Edits can share one.
    prefix_of: Vec<usize>,
    /// For each prefix. A zone may be wider than it need be, and is `None` if the prefix is nowhere.
    zones: Vec<Option<Range<usize>>>,
}

impl Zones {
    pub fn new(wanted: impl Iterator<Item = String>, body: &[u8]) -> Result<Self, Error> {
        let (mut prefixes, mut numbers) = (Vec::new(), BTreeMap::new());
        let number_of = |text: String| {
            let prefix = text.as_bytes()[..text.len().min(PREFIX_BYTES)].to_vec();
            *numbers.entry(prefix).or_insert_with_key(|prefix| {
                prefixes.push(prefix.clone());
                prefixes.len() - 1
            })
        };
        let mut zones = Self {
            prefix_of: wanted.map(number_of).collect(),
            zones: vec![None; prefixes.len()],
            prefixes: AhoCorasick::new(prefixes)
                .map_err(|_| Error::argument("edits", "there are too many for one call"))?,
        };
        zones.widen(body, 0..body.len());
        Ok(zones)
    }

    pub fn of(&self, edit: usize) -> Range<usize> {
        self.zones[self.prefix_of[edit]].clone().unwrap_or_default()
    }

    /// `body` is the text after the replacements, which are in order.
    pub fn update(&mut self, made: &[Replacement], body: &[u8]) {
        let moved = |at: usize| match made[..made.partition_point(|one| one.old.start < at)].last()
        {
            Some(before) => before.new.end + at.saturating_sub(before.old.end),
            None => at,
        };
        for zone in self.zones.iter_mut().flatten() {
            *zone = moved(zone.start)..moved(zone.end);
        }
        let reach = self.prefixes.max_pattern_len();
        for run in made.chunk_by(|one, next| next.new.start - one.new.end <= 2 * reach) {
            let (start, end) = (run[0].new.start, run[run.len() - 1].new.end);
            self.widen(
                body,
                start.saturating_sub(reach)..body.len().min(end + reach),
            );
        }
    }

    fn widen(&mut self, body: &[u8], within: Range<usize>) {
        for found in self.prefixes.find_overlapping_iter(&body[within.clone()]) {
            let at = within.start + found.start();
            let zone = self.zones[found.pattern().as_usize()].get_or_insert(at..at + 1);
            *zone = zone.start.min(at)..zone.end.max(at + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::buffer::Buffer;

    #[test]
    fn a_zone_holds_every_match_whatever_earlier_edits_have_done() {
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut text = |pieces: Range<usize>| {
                let piece = |rng: &mut fastrand::Rng| ["a", "b", "c", "\n", "\r\n"][rng.usize(..5)];
                String::from_iter((0..rng.usize(pieces)).map(|_| piece(&mut rng)))
            };
            let mut buffer = Buffer::from_bytes("a", text(0..80).into()).unwrap();
            let edits = Vec::from_iter((0..12).map(|_| (text(1..4), text(0..4))));
            let wanted = edits.iter().map(|(old, _)| old.replace("\r\n", "\n"));
            let mut zones = Zones::new(wanted, buffer.body()).unwrap();
            for (index, (old, new)) in edits.iter().enumerate() {
                let find = |zone, all| buffer.find(old, zone, all);
                let everywhere = 0..buffer.body().len();
                assert_eq!(
                    find(zones.of(index), false),
                    find(everywhere, false),
                    "{seed}"
                );
                let made = buffer
                    .replace(&find(zones.of(index), true), new, 1 << 20)
                    .unwrap();
                zones.update(&made, buffer.body());
            }
        }
    }
}
