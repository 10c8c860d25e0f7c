//! Pixels, and the parts of them that a network is shown.

use kurbo::{Affine, Point, Vec2};
use rten_tensor::NdTensor;

/// The contract gives these two to decoders.
const MAX_PIXELS: u64 = 16_000_000;
const MAX_SIDE: u32 = 32_000;
/// Along each side of a pixel that stands for several.
const MAX_SAMPLES: f64 = 4.0;

pub struct Picture {
    width: usize,
    height: usize,
    /// 1 for grey, or 3 for red, green and blue.
    channels: usize,
    bytes: Vec<u8>,
}

/// What a network expects of its input: for blue, green and red, on a scale from 0 to 1.
pub(crate) struct Normalisation {
    pub mean: [f32; 3],
    pub deviation: [f32; 3],
}

impl Picture {
    /// `None` if it is empty or too large, or if the bytes do not fit the size.
    pub fn new(width: u32, height: u32, bytes: Vec<u8>) -> Option<Self> {
        let pixels = u64::from(width) * u64::from(height);
        let channels = [1, 3]
            .into_iter()
            .find(|channels| pixels.checked_mul(*channels) == Some(bytes.len() as u64))?;
        ((1..=MAX_PIXELS).contains(&pixels) && width.max(height) <= MAX_SIDE).then_some(Self {
            width: width as usize,
            height: height as usize,
            channels: channels as usize,
            bytes,
        })
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// A network's input of this size. `to_picture` says where each of its pixels lies.
    pub(crate) fn sample(
        &self,
        to_picture: Affine,
        (width, height): (usize, usize),
        Normalisation { mean, deviation }: &Normalisation,
    ) -> NdTensor<f32, 4> {
        // Where the picture shrinks, one sample for each pixel would miss thin strokes.
        let samples = to_picture
            .determinant()
            .sqrt()
            .round()
            .clamp(1.0, MAX_SAMPLES) as u32;
        let shares = (0..samples).map(|index| (f64::from(index) + 0.5) / f64::from(samples));
        let offsets = Vec::from_iter(
            (shares.clone()).flat_map(|y| shares.clone().map(move |x| Vec2::new(x, y))),
        );
        let (plane, scale) = (width * height, 1.0 / (255.0 * offsets.len() as f32));
        let mut values = vec![0.0; 3 * plane];
        for index in 0..plane {
            let corner = Point::new((index % width) as f64, (index / width) as f64);
            let mut sum = [0.0; 3];
            for offset in &offsets {
                self.add_colour(to_picture * (corner + *offset), &mut sum);
            }
            for channel in 0..3 {
                values[channel * plane + index] =
                    (sum[channel] * scale - mean[channel]) / deviation[channel];
            }
        }
        NdTensor::from_data([1, 3, height, width], values)
    }

    /// Adds the blue, green and red at a point between pixels. Beyond an edge, the edge goes on.
    fn add_colour(&self, point: Point, sum: &mut [f32; 3]) {
        let neighbours = |at: f64, length: usize| {
            let at = (at as f32 - 0.5).clamp(0.0, (length - 1) as f32);
            let first = at as usize;
            let share = at - first as f32;
            [(first, 1.0 - share), ((first + 1).min(length - 1), share)]
        };
        let columns = neighbours(point.x, self.width);
        for (y, down) in neighbours(point.y, self.height) {
            for (x, across) in columns {
                let pixel = &self.bytes[(y * self.width + x) * self.channels..][..self.channels];
                let colour = [pixel[self.channels - 1], pixel[self.channels / 2], pixel[0]];
                for channel in 0..3 {
                    sum[channel] += f32::from(colour[channel]) * across * down;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rten_tensor::prelude::*;

    #[test]
    fn pixels_must_fit_their_size_and_the_bounds() {
        let fits = |width, height, bytes| Picture::new(width, height, vec![0; bytes]).is_some();
        assert!(fits(4, 2, 8) && fits(4, 2, 24));
        assert!(!fits(4, 2, 16) && !fits(0, 2, 0) && !fits(u32::MAX, u32::MAX, 3));
        assert!(!fits(4001, 4000, 4001 * 4000) && !fits(MAX_SIDE + 1, 1, MAX_SIDE as usize + 1));
    }

    #[test]
    fn a_shrunk_picture_is_averaged_and_has_blue_first() {
        let red_and_black = [[255, 0, 0], [0, 0, 0]].repeat(2).concat();
        let plain = Normalisation {
            mean: [0.0; 3],
            deviation: [1.0; 3],
        };
        let picture = Picture::new(2, 2, red_and_black).unwrap();
        let input = picture.sample(Affine::scale(2.0), (1, 1), &plain);
        assert_eq!(input.to_vec(), [0.0, 0.0, 0.5]);
    }
}
