//! Fonts that draw symbols in the place of letters: `m` in Symbol is μ, and `þ` in Wingdings is ☑.
//!
//! The tables give the Unicode character for each code from 0x20, 32 to a row, as the
//! dingbat-to-unicode project lists them. Boxes, ticks and arrows have their best-known form in
//! place of the exact shape, so that a reader knows them and a search finds them.

const SYMBOL: [&str; 7] = [
    " !∀#∃%&∋()*+,−./0123456789:;<=>?",
    "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~�",
    "��������������������������������",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
    "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    "◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭�",
];

const WINGDINGS: [&str; 7] = [
    " 🖉✂✁👓🕭🕮🕯☎✆✉🖃📪📫📬📭🗀🗁🗎🗏🗐🗄⌛🖮🖰🖲🖳🖴🖫🖬✇✍",
    "🖎✌🖏👍👎☜☞☝☟🖐☺😐☹💣🕱🏳🏱✈☼🌢❄🕆✞🕈✠✡☪☯🕉☸♈♉",
    "♊♋♌♍♎♏♐♑♒♓🙰🙵●○■☐☐☐☐🞟⧫◆❖⬩☒⮹⌘🏵🏶🙶🙷▯",
    "🄋➀➁➂➃➄➅➆➇➈➉🄌➊➋➌➍➎➏➐➑➒➓🙢🙠🙡🙣🙞🙜🙝🙟∙•",
    "⬝○○○◉◎🔿▪☐🟁🟅★🟋🟏🟓🟑⯐⌖⯎⯏⯑✪✰🕐🕑🕒🕓🕔🕕🕖🕗🕘",
    "🕙🕚🕛⮰⮱⮲⮳⮴⮵⮶⮷🙪🙫🙕🙔🙗🙖🙐🙑🙒🙓⌫⌦◄➢▲▼⮈⮊⮉⮋←",
    "→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂🢬🢭✗✓☒☑�",
];

const WINGDINGS_2: [&str; 7] = [
    " 🖊🖋🖌🖍✄✀☎🕽🗅☐🗇🗈🗉🗊🗋🗌🗍📋🗑🗔🖵🖶🖷🖸🖭🖯🖱🖒🖓🖘🖙",
    "🖚🖛👈👉🖜🖝🖞🖟🖠🖡👆👇🖢🖣🖑✗✓☒☑☒☒⮾⮿🛇⦸🙱🙴🙲🙳‽🙹🙺",
    "🙻🙦🙤🙥🙧🙚🙘🙙🙛⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿�",
    "☉🌕☽☾⸿✝🕇🕜🕝🕞🕟🕠🕡🕢🕣🕤🕥🕦🕧🙨🙩⋅🞄•●○🞅🞇🞉⊙⦿🞌",
    "🞍◾■☐🞑🞒🞓🞔▣🞕🞖🞗🞘⬩⬥◇🞚◈🞛🞜🞝🞞⬪⬧◊🞠◖◗⯊⯋⯀⯁",
    "⬟⯂⬣⬢⯃⯄🞡🞢🞣🞤🞥🞦🞧🞨🞩🞪🞫🞬🞭🞮🞯🞰🞱🞲🞳🞴🞵🞶🞷🞸🞹🞺",
    "🞻🞼🞽🞾🞿🟀🟂🟄🟆🟉🟊✶🟌🟎🟐🟒✹🟃🟇✯🟍🟔⯌⯍※⁂������",
];

const WINGDINGS_3: [&str; 7] = [
    " ←→↑↓⭦⭧⭩⭨⭰⭲⭱⭳⭶⭸⭻⭽⭤⭥⭪⭬⭫⭭⭍⮠⮡⮢⮣⮤⮥⮦⮧",
    "⮐⮑⮒⮓⮀⮃⭾⭿⮄⮆⮅⮇⮏⮍⮎⮌⭮⭯⎋⌤⌃⌥␣⍽⇪⮸🢠🢡🢢🢣🢤🢥",
    "🢦🢧🢨🢩🢪🢫🡐🡒🡑🡓🡔🡕🡗🡖🡘🡙▲▼△▽◀▶◁▷◣◢◤◥🞀🞂🞁�",
    "🞃⯅⯆⯇⯈⮜⮞⮝⮟🠐🠒🠑🠓🠔🠖🠕🠗🠘🠚🠙🠛🠜🠞🠝🠟🠀🠂🠁🠃🠄🠆🠅",
    "🠇🠈🠊🠉🠋🠠🠢🠤🠦🠨🠪🠬🢜🢝🢞🢟🠮🠰🠲🠴🠶🠸🠺🠹🠻🢘🢚🢙🢛🠼🠾🠽",
    "🠿🡀🡂🡁🡃🡄🡆🡅🡇⮨⮩⮪⮫⮬⮭⮮⮯🡠🡢🡡🡣🡤🡥🡧🡦🡰🡲🡱🡳🡴🡵🡷",
    "🡶🢀🢂🢁🢃🢄🢅🢇🢆🢐🢒🢑🢓🢔🢖🢕🢗���������������",
];

const WEBDINGS: [&str; 7] = [
    " 🕷🕸🕲🕶🏆🎖🖇🗨🗩🗰🗱🌶🎗🙾🙼🗕🗖🗗⏴⏵⏶⏷⏪⏩⏮⏭⏸⏹⏺🗚🗳",
    "🛠🏗🏘🏙🏚🏜🏭🏛🏠🏖🏝🛣🔍🏔👁👂🏞🏕🛤🏟🛳🕬🕫🕨🔈🎔🎕🗬🙽🗭🗪🗫",
    "⮔✓🚲☐🛡📦🛱⬛🚑🛈🛩🛰🟈🕴⬤🛥🚔🗘✗❓🛲🚇🚍⛳⦸⊖🚭🗮⏐🗯🗲�",
    "🚹🚺🛉🛊🚼👽🏋⛷🏂🏌🏊🏄🏍🏎🚘🗠🛢💰🏷💳👪🗡🗢🗣✯🖄🖅🖃🖆🖹🖺🖻",
    "🕵🕰🖽🖾📋🗒🗓🕮📚🗞🗟🗃🗂🖼🎭🎜🎘🎙🎧💿🎞📷🎟🎬📽📹📾📻🎚🎛📺💻",
    "🖥🖦🖧🕹🎮🕻🕼📟🖁🖀🖨🖩🖿🖪🗜🔒🔓🗝📥📤🕳🌣🌤🌥🌦☁🌨🌧🌩🌪🌬🌫",
    "🌜🌡🛋🛏🍽🍸🛎🛍Ⓟ♿🛆🖈🎓🗤🗥🗦🗧🛪🐿🐦🐟🐕🐈🙬🙮🙭🙯🗺🌍🌏🌎🕊",
];

/// Programs store a symbol's code as it is, or moved up by this much into a private range.
const PRIVATE_OFFSET: u32 = 0xF000;

/// A font that draws symbols in the place of letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolFont(&'static [&'static str; 7]);

impl SymbolFont {
    /// Takes a family's name, such as `Wingdings 2`, or a PDF's, such as `ABCDEF+SymbolMT`.
    pub fn named(name: &str) -> Option<Self> {
        let family = name.rsplit('+').next()?.split([',', '-']).next()?;
        let table = match family.replace(' ', "").to_ascii_lowercase().as_str() {
            "symbol" | "symbolmt" => &SYMBOL,
            "wingdings" => &WINGDINGS,
            "wingdings2" => &WINGDINGS_2,
            "wingdings3" => &WINGDINGS_3,
            "webdings" => &WEBDINGS,
            _ => return None,
        };
        Some(Self(table))
    }

    /// Whether a character means nothing without its font.
    pub fn is_private(c: char) -> bool {
        ('\u{F020}'..='\u{F0FF}').contains(&c)
    }

    /// What the font draws for a character. One that it does not have stays as it is.
    pub fn character(self, c: char) -> char {
        let code = u32::from(c);
        let code = if Self::is_private(c) {
            code - PRIVATE_OFFSET
        } else {
            code
        };
        let symbol = (code as usize).checked_sub(0x20).and_then(|index| {
            let row = self.0.get(index / 32)?;
            row.chars().nth(index % 32)
        });
        symbol.unwrap_or(c)
    }

    /// What the font draws for some text.
    pub fn text(self, text: &str) -> String {
        text.chars().map(|c| self.character(c)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_full() {
        let rows = [SYMBOL, WINGDINGS, WINGDINGS_2, WINGDINGS_3, WEBDINGS].concat();
        assert!(rows.iter().all(|row| row.chars().count() == 32));
    }

    #[test]
    fn a_code_means_the_same_in_the_private_range() {
        for (font, stored, shown) in [
            ("Symbol", "50 m\u{F06D} \u{F02D}2", "50 μμ −2"),
            ("ABCDEF+Wingdings-Regular", "\u{F0A8}þü", "☐☑✓"),
            ("Wingdings 2", "R£\t語", "☑☐\t語"),
        ] {
            assert_eq!(SymbolFont::named(font).unwrap().text(stored), shown);
        }
        assert_eq!(SymbolFont::named("Segoe UI Symbol"), None);
    }
}
