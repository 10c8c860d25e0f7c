//! The colour behind a cell, by the name that people would give it.

/// The colours that the older formats refer to by number, from 8 on, unless a file has its own.
const PALETTE: [u32; 56] = [
    0x000000, 0xFFFFFF, 0xFF0000, 0x00FF00, 0x0000FF, 0xFFFF00, 0xFF00FF, 0x00FFFF, 0x800000,
    0x008000, 0x000080, 0x808000, 0x800080, 0x008080, 0xC0C0C0, 0x808080, 0x9999FF, 0x993366,
    0xFFFFCC, 0xCCFFFF, 0x660066, 0xFF8080, 0x0066CC, 0xCCCCFF, 0x000080, 0xFF00FF, 0xFFFF00,
    0x00FFFF, 0x800080, 0x800000, 0x008080, 0x0000FF, 0x00CCFF, 0xCCFFFF, 0xCCFFCC, 0xFFFF99,
    0x99CCFF, 0xFF99CC, 0xCC99FF, 0xFFCC99, 0x3366FF, 0x33CCCC, 0x99CC00, 0xFFCC00, 0xFF9900,
    0xFF6600, 0x666699, 0x969696, 0x003366, 0x339966, 0x003300, 0x333300, 0x993300, 0x993366,
    0x333399, 0x333333,
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fill {
    #[default]
    None,
    /// It has one that sets nothing apart: white, or of a colour that is not known.
    Plain,
    Black,
    Grey,
    Red,
    Orange,
    Brown,
    Yellow,
    Green,
    Turquoise,
    Blue,
    Purple,
    Pink,
}

impl Fill {
    /// `tint` makes it lighter, up to 1, or darker, down to -1.
    pub fn of_rgb(rgb: u32, tint: f64) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes().map(|part| {
            let part = f64::from(part) / 255.0;
            part + tint * if tint > 0.0 { 1.0 - part } else { part }
        });
        let (most, least) = (red.max(green).max(blue), red.min(green).min(blue));
        let spread = most - least;
        // Its place on the colour wheel, in degrees.
        let hue = 60.0
            * match most {
                _ if most == red => ((green - blue) / spread).rem_euclid(6.0),
                _ if most == green => 2.0 + (blue - red) / spread,
                _ => 4.0 + (red - green) / spread,
            };
        match hue {
            _ if least > 0.97 => Self::Plain,
            _ if most < 0.15 => Self::Black,
            _ if spread < 0.04 => Self::Grey,
            15.0..43.0 if most < 0.65 => Self::Brown,
            15.0..43.0 => Self::Orange,
            43.0..68.0 => Self::Yellow,
            68.0..165.0 => Self::Green,
            165.0..188.0 => Self::Turquoise,
            188.0..255.0 => Self::Blue,
            255.0..310.0 => Self::Purple,
            310.0..345.0 => Self::Pink,
            _ => Self::Red,
        }
    }

    /// From `#RRGGBB`, `RRGGBB` or `AARRGGBB`.
    pub fn of_hex(digits: &str, tint: f64) -> Self {
        u32::from_str_radix(digits.trim_start_matches('#'), 16)
            .map_or(Self::Plain, |rgb| Self::of_rgb(rgb, tint))
    }

    /// `own` is the file's palette, which may be empty.
    pub fn of_index(index: usize, own: &[u32]) -> Self {
        let place = if index < 8 { index } else { index - 8 };
        own.get(place)
            .or(PALETTE.get(place))
            .map_or(Self::Plain, |rgb| Self::of_rgb(*rgb, 0.0))
    }

    pub(crate) fn name(self) -> Option<&'static str> {
        const NAMES: [&str; 11] = [
            "black",
            "grey",
            "red",
            "orange",
            "brown",
            "yellow",
            "green",
            "turquoise",
            "blue",
            "purple",
            "pink",
        ];
        NAMES
            .get((self as usize).checked_sub(Self::Black as usize)?)
            .copied()
    }
}
