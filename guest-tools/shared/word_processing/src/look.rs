//! How a run looks, as far as that bears on what its text says.

use filecell_document::{Script, Style, SymbolFont};

/// In half points. Text this small cannot be read on a screen or on paper.
const UNREADABLE_SIZE: f32 = 3.0;
/// In half points. A smaller shift off the line only tidies its look.
const MIN_SHIFT: i32 = 5;

/// What a run's properties, or a style's, say. `None` leaves it to the style below.
#[derive(Clone, Copy, Default)]
pub struct Look {
    pub hidden: Option<bool>,
    pub struck: Option<bool>,
    pub double_struck: Option<bool>,
    pub script: Option<Script>,
    /// How far above the line it was moved by hand, in half points. Some people do that in place of a
    /// superscript.
    pub shift: Option<i32>,
    /// In half points.
    pub size: Option<f32>,
    pub is_white: Option<bool>,
    pub is_shaded: Option<bool>,
    pub font: Option<Option<SymbolFont>>,
}

impl Look {
    /// These properties, with what they leave open taken from `base`.
    #[must_use]
    pub fn over(self, base: Self) -> Self {
        Self {
            hidden: self.hidden.or(base.hidden),
            struck: self.struck.or(base.struck),
            double_struck: self.double_struck.or(base.double_struck),
            script: self.script.or(base.script),
            shift: self.shift.or(base.shift),
            size: self.size.or(base.size),
            is_white: self.is_white.or(base.is_white),
            is_shaded: self.is_shaded.or(base.is_shaded),
            font: self.font.or(base.font),
        }
    }

    pub fn font(self) -> Option<SymbolFont> {
        self.font.flatten()
    }

    /// Whether Word's own switch for hidden text is on.
    pub fn vanishes(self) -> bool {
        self.hidden == Some(true)
    }

    /// The style of what is not text, such as a picture, which no colour or size hides.
    pub fn object_style(self) -> Style {
        Style {
            hidden: self.vanishes(),
            struck: self.struck == Some(true) || self.double_struck == Some(true),
            ..Style::default()
        }
    }

    /// `is_on_white` says that nothing but the paper is behind the paragraph.
    pub(crate) fn text_style(self, text: &str, is_on_white: bool) -> Style {
        const MAX_SHIFTED_BYTES: usize = 4;
        let blends_in = is_on_white && self.is_white == Some(true) && self.is_shaded != Some(true);
        // Converters shift whole lines to place them.
        let shift = self.shift.filter(|_| text.len() <= MAX_SHIFTED_BYTES);
        let shift = shift.map(|shift| match shift {
            MIN_SHIFT.. => Script::Raised,
            _ if shift <= -MIN_SHIFT => Script::Lowered,
            _ => Script::Normal,
        });
        let is_tiny = self
            .size
            .is_some_and(|size| size > 0.0 && size <= UNREADABLE_SIZE);
        let script = self.script.filter(|script| *script != Script::Normal);
        Style {
            hidden: self.vanishes() || blends_in || is_tiny,
            script: script.or(shift).unwrap_or_default(),
            ..self.object_style()
        }
    }
}
