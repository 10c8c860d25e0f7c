//! Colour spaces, as far as it takes to tell whether text differs from what is behind it.

use filecell_layout::{Colour, Ink};
use hayro::hayro_interpret::Function;
use hayro::hayro_syntax::object::{Array, Name, Object, Stream};
use smallvec::SmallVec;

const MAX_DEPTH: u8 = 4;

pub enum Space {
    /// Grey, RGB or CMYK, by the number of components.
    Device(usize),
    Lab,
    /// Spot colours, with the function that gives their look in another space.
    Tints {
        inks: usize,
        function: Function,
        look: Box<Self>,
    },
    Indexed {
        base: Box<Self>,
        table: Vec<u8>,
    },
    /// The ink that is called None, which marks nothing.
    Blank,
    /// A pattern, or a space that cannot be read.
    Unknown,
}

impl Space {
    pub fn of(definition: Object<'_>) -> Self {
        Self::read(definition, MAX_DEPTH).unwrap_or(Self::Unknown)
    }

    fn read(definition: Object<'_>, depth_left: u8) -> Option<Self> {
        let parts: Vec<Object<'_>> = match definition {
            Object::Array(parts) => parts.iter().take(4).collect(),
            name => vec![name],
        };
        let inner = |index: usize| {
            Some(Box::new(Self::read(
                parts.get(index)?.clone(),
                depth_left.checked_sub(1)?,
            )?))
        };
        Some(match &*parts.first()?.clone().into_name()? {
            b"DeviceGray" | b"CalGray" => Self::Device(1),
            b"DeviceRGB" | b"CalRGB" => Self::Device(3),
            b"DeviceCMYK" => Self::Device(4),
            b"ICCBased" => Self::Device(parts.get(1)?.clone().into_stream()?.dict().get("N")?),
            b"Lab" => Self::Lab,
            b"Indexed" => {
                let table = match parts.get(3)? {
                    Object::String(table) => table.as_bytes().into(),
                    other => Stream::decoded_data(&other.clone().into_stream()?)
                        .ok()?
                        .to_vec(),
                };
                Self::Indexed {
                    base: inner(1)?,
                    table,
                }
            }
            b"Separation" | b"DeviceN" => {
                let names: Vec<Name<'_>> = match parts.get(1)? {
                    Object::Array(names) => Array::iter(names).collect(),
                    name => vec![name.clone().into_name()?],
                };
                if names.iter().all(|name| &**name == b"None") {
                    return Some(Self::Blank);
                }
                Self::Tints {
                    inks: names.len(),
                    function: Function::new(parts.get(3)?)?,
                    look: inner(2)?,
                }
            }
            _ => Self::Unknown,
        })
    }

    /// What a space paints in until a colour is chosen.
    pub fn first_ink(&self) -> Ink {
        match self {
            Self::Device(_) | Self::Lab => Ink::Solid(Colour::BLACK),
            Self::Tints { inks, .. } => self.ink(&vec![1.0; *inks]),
            _ => self.ink(&[0.0]),
        }
    }

    pub fn ink(&self, components: &[f32]) -> Ink {
        let solid = |levels: [f32; 3]| {
            Ink::Solid(Colour(levels.map(|level| (level * 255.0).round() as u8)))
        };
        match (self, components) {
            (Self::Blank, _) => Ink::Clear,
            (Self::Device(_), &[grey]) => solid([grey; 3]),
            (Self::Device(_), &[red, green, blue]) => solid([red, green, blue]),
            (Self::Device(_), &[cyan, magenta, yellow, black]) => {
                solid([cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black)))
            }
            (Self::Lab, &[lightness, a, b]) if a.abs() + b.abs() < 2.0 => {
                solid([lightness / 100.0; 3])
            }
            (Self::Tints { function, look, .. }, _) => {
                let mut shown = SmallVec::<[f32; 4]>::from_elem(0.0, function.num_outputs());
                function
                    .eval(components, &mut shown)
                    .map_or(Ink::Unknown, |()| look.ink(&shown))
            }
            (Self::Indexed { base, table }, &[index]) => {
                let (Self::Device(width @ 1..)
                | Self::Tints {
                    inks: width @ 1.., ..
                }) = **base
                else {
                    return Ink::Unknown;
                };
                let entry = table.chunks(width).nth(index as usize).unwrap_or_default();
                base.ink(&Vec::from_iter(
                    entry.iter().map(|level| f32::from(*level) / 255.0),
                ))
            }
            _ => Ink::Unknown,
        }
    }
}
