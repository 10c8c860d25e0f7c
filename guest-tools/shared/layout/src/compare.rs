//! `f32::max` and `f32::min` are library calls in WebAssembly, because of their rule for NaN. These are
//! one instruction each, for what is done to every glyph. A NaN in `other` is passed over.

pub fn larger<T: PartialOrd>(own: T, other: T) -> T {
    if other > own { other } else { own }
}

pub fn smaller<T: PartialOrd>(own: T, other: T) -> T {
    if other < own { other } else { own }
}
