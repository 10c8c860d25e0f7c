//! Real paths to offer when the one asked for is not there. They are never opened.

use super::{Tree, join, segments};
use filecell_contract::names::fold;

const MAX_SUGGESTIONS: usize = 5;
const UPLOADS: &str = "uploads";

/// Existing paths near any of `spellings`, the nearest first.
pub(crate) fn paths(tree: &impl Tree, spellings: &[String]) -> Vec<String> {
    let mut near = Vec::new();
    for path in spellings {
        near.extend(descend(tree, path));
        // Models often leave the folder out of an upload's path.
        if let Some(name) = segments(path).last() {
            near.extend(
                descend(tree, &join(UPLOADS, name))
                    .into_iter()
                    .map(|(cost, path)| (cost + 1, path)),
            );
        }
    }
    near.sort();
    let mut offered = Vec::new();
    for (_, path) in near {
        if offered.len() < MAX_SUGGESTIONS && !offered.contains(&path) && !spellings.contains(&path)
        {
            offered.push(path);
        }
    }
    offered
}

/// Follows the few nearest names at each level, since a folder's name can be off as well.
fn descend(tree: &impl Tree, path: &str) -> Vec<(usize, String)> {
    let mut nearest = vec![(0, ".".to_owned())];
    for name in segments(path) {
        let wanted = fold(name).to_lowercase();
        let mut below = Vec::new();
        for (cost, folder) in &nearest {
            tree.scan(folder, &mut |entry| {
                if let Some(distance) = distance(&wanted, &fold(entry).to_lowercase()) {
                    below.push((cost + distance, join(folder, entry)));
                }
            });
        }
        below.sort();
        below.truncate(MAX_SUGGESTIONS);
        nearest = below;
    }
    nearest
}

/// How far an entry is from the name wanted, or `None` if it is not worth suggesting. A typo costs
/// its edits; another extension, or a longer or shorter stem, has a fixed cost.
fn distance(wanted: &str, entry: &str) -> Option<usize> {
    let (wanted_stem, entry_stem) = (stem(wanted), stem(entry));
    let tolerance = (wanted_stem.chars().count() / 3).clamp(1, 3);
    if wanted.chars().count().abs_diff(entry.chars().count()) <= tolerance {
        let edits = strsim::osa_distance(wanted, entry);
        if edits <= tolerance {
            return Some(edits);
        }
    }
    let extends = |long: &str, short: &str| short.len() >= 4 && long.contains(short);
    if wanted_stem == entry_stem {
        Some(2)
    } else {
        (extends(entry_stem, wanted_stem) || extends(wanted_stem, entry_stem)).then_some(4)
    }
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.')
        .map(|(stem, _)| stem)
        .filter(|stem| !stem.is_empty())
        .unwrap_or(name)
}
