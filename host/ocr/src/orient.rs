//! Which way up a picture's lines are. Their shapes give the axis, and reading a few of them both ways
//! gives the direction, so no third network is needed.

use crate::area::Area;
use crate::picture::Picture;
use crate::read::Reader;
use kurbo::Vec2;
use std::f64::consts::FRAC_PI_2;

/// The slant of a shorter area says little: a single digit is taller than it is wide.
const MIN_ASPECT: f64 = 2.5;
const PROBED_LINES: usize = 3;
/// About so many characters that are read with certainty.
const MIN_EVIDENCE: f32 = 2.0;
/// A few words of each are enough.
const PROBED_ASPECT: f64 = 8.0;

/// Turns each area so that it runs with the page, unless it plainly lies across it.
pub(crate) fn with_the_page(
    reader: &Reader,
    picture: &Picture,
    areas: &[Area],
) -> Result<Vec<Area>, String> {
    let axis = main_axis(areas);
    let mut probes = Vec::from_iter(areas.iter().map(|area| aligned(*area, axis)));
    probes.sort_by(|a, b| b.length.total_cmp(&a.length));
    let (mut forwards, mut backwards) = (0.0, 0.0);
    for probe in probes.into_iter().take(PROBED_LINES) {
        let middle = Area {
            length: probe.length.min(PROBED_ASPECT * probe.height),
            ..probe
        };
        forwards += reader.read(picture, middle)?.evidence();
        backwards += reader.read(picture, middle.turned(2))?.evidence();
    }
    // Where neither way reads well, as in a strange script, the picture is most likely upright.
    let is_backwards = backwards > forwards + MIN_EVIDENCE;
    let direction = if is_backwards {
        axis + 2.0 * FRAC_PI_2
    } else {
        axis
    };
    Ok(areas.iter().map(|area| aligned(*area, direction)).collect())
}

pub(crate) fn is_sideways(areas: &[Area]) -> bool {
    main_axis(areas).abs() > FRAC_PI_2 / 2.0
}

/// From a quarter turn back to a quarter turn forward.
fn main_axis(areas: &[Area]) -> f64 {
    // With their angles doubled, lines that run opposite ways agree.
    let vote = |area: &Area| {
        Vec2::from_angle(2.0 * area.angle) * (area.length - 1.5 * area.height).max(0.0)
    };
    areas
        .iter()
        .map(vote)
        .fold(Vec2::ZERO, |sum, vote| sum + vote)
        .atan2()
        / 2.0
}

fn aligned(area: Area, direction: f64) -> Area {
    let quarters = ((direction - area.angle) / FRAC_PI_2).round() as i32;
    match area.aspect() {
        ..MIN_ASPECT => Area {
            angle: direction,
            ..area.turned(quarters)
        },
        _ if quarters % 2 == 0 => area.turned(quarters),
        _ => area,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn area(degrees: f64, length: f64) -> Area {
        Area {
            centre: (0.0, 0.0).into(),
            angle: degrees.to_radians(),
            length,
            height: 20.0,
        }
    }

    #[test]
    fn a_digit_runs_with_the_page_and_a_note_in_the_margin_does_not() {
        let areas = [
            area(3.0, 900.0),
            area(-177.0, 800.0),
            area(93.0, 300.0),
            area(80.0, 35.0),
        ];
        let axis = main_axis(&areas);
        let turned = areas.map(|area| aligned(area, axis));
        assert_eq!(
            turned.map(|area| area.angle.to_degrees().round()),
            [3.0, 3.0, 93.0, 3.0]
        );
        assert_eq!((turned[3].length, turned[3].height), (20.0, 35.0));
    }
}
