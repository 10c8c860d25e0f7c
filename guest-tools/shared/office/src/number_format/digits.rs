//! A number's decimal digits.

use std::fmt::Write;

/// Outside these powers of ten, a number is written with an exponent.
const PLAIN_POWERS: std::ops::Range<i32> = -9..21;

/// Writes to the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3, with the point moved
/// `shift` places right. Moving it in the text adds no error, as multiplying would.
pub fn write(out: &mut String, value: f64, shift: i32) {
    let is_whole = value.fract() == 0.0;
    if value == 0.0 || (is_whole && shift == 0 && value.abs() < 1e15) {
        return out.push_str(itoa::Buffer::new().format(value as i64));
    }
    // Most fractions were typed with few digits, and need no rounding.
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format(value);
    if shift == 0 && shortest.len() <= 16 && !shortest.bytes().any(|byte| byte == b'e') {
        return out.push_str(shortest);
    }
    let scientific = if is_whole {
        format!("{:e}", value.abs())
    } else {
        format!("{:.14e}", value.abs())
    };
    let Some((mantissa, Ok(power))) = scientific
        .split_once('e')
        .map(|(mantissa, power)| (mantissa, power.parse::<i32>()))
    else {
        let _ = write!(out, "{value}");
        return;
    };
    if value < 0.0 {
        out.push('-');
    }
    let mantissa = mantissa.trim_end_matches('0').trim_end_matches('.');
    let (digits, power) = (mantissa.replace('.', ""), power.saturating_add(shift));
    let _ = if !PLAIN_POWERS.contains(&power) {
        write!(out, "{mantissa}e{power}")
    } else if power < 0 {
        write!(out, "0.{}{digits}", "0".repeat((-power - 1) as usize))
    } else {
        let whole = power as usize + 1;
        match digits.split_at_checked(whole) {
            Some((whole, fraction)) if !fraction.is_empty() => write!(out, "{whole}.{fraction}"),
            _ => write!(out, "{digits:0<whole$}"),
        }
    };
}
