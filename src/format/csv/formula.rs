//! Keeping a spreadsheet from running a cell that a stage has made to look like a formula.

use crate::format::TextOut;

/// From an ASCII sign to its full-width form.
const FULL_WIDTH_OFFSET: u32 = 0xFEE0;

/// The bytes that [`formula_sign`] looks at, beside blanks.
pub const SIGNS_AND_NUMBERS: &[u8] = b"=+-@0123456789.,%eE";

/// If `after` is a formula of a kind that `before` was not, writes a start that disarms it. Returns what is left to write.
#[inline]
pub fn disarm<'a>(before: &str, after: &'a str, out: &mut TextOut) -> &'a str {
    let Some(sign) = formula_sign(after) else { return after };
    if formula_sign(before) == Some(sign) {
        return after;
    }
    match char::from_u32(u32::from(sign) + FULL_WIDTH_OFFSET) {
        Some(wide) if out.encoding.holds(wide) && after.as_bytes()[0] == sign => {
            out.text.push(wide);
            &after[1..]
        }
        _ => {
            out.text.push('\'');
            after
        }
    }
}

/// Whether a cell that starts with `text` could be a formula, depending on what follows.
pub fn may_start_formula(text: &str) -> bool {
    text.trim_ascii_start().bytes().next().is_none_or(is_formula_sign)
}

fn is_formula_sign(byte: u8) -> bool {
    matches!(byte, b'=' | b'+' | b'-' | b'@')
}

/// The sign with which a spreadsheet would run `value` as a formula. It skips blanks before the sign.
#[inline]
fn formula_sign(value: &str) -> Option<u8> {
    let (&sign, rest) =
        value.trim_ascii_start().as_bytes().split_first().filter(|(sign, _)| is_formula_sign(**sign))?;
    let (digits, exponent) =
        rest.split_at(rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',')).count());
    let is_tail = match exponent.trim_ascii_end() {
        [] | [b'%'] => true,
        [b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..] => {
            !power.is_empty() && power.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    };
    let is_number = matches!(sign, b'+' | b'-') && digits.iter().any(u8::is_ascii_digit) && is_tail;
    (!is_number).then_some(sign)
}
