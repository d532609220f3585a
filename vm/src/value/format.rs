//! The text of scalars, and format specs.

use std::io::Write;

use abreast_compiler::syntax::format::{Align, FormatKind, FormatSpec};
use abreast_compiler::types::{Type, TypeId, Types};

use super::compare::Number;

/// Enough for a sign, a point and the 20 digits of any word.
const ROOM: usize = 32;

/// Appends the display text of a scalar in register form.
pub fn scalar_text(types: &Types, ty: TypeId, word: u64, text: &mut Vec<u8>) {
    let float = f64::from_bits(word);
    // Writing to a vector cannot fail.
    _ = match types[ty] {
        Type::Null => write!(text, "null"),
        Type::Bool => write!(text, "{}", word != 0),
        Type::Char => text.write_all(&[word as u8]),
        Type::Float | Type::Float32 if float.is_nan() => write!(text, "nan"),
        // These are the shortest digits that read back exactly, with an exponent below 1e-4 and from 1e16.
        Type::Float => write!(text, "{float:?}"),
        Type::Float32 => write!(text, "{:?}", float as f32),
        Type::Enum(id) if let Some(member) = types.enums[id].members.iter().find(|member| member.1 == word as i64) => {
            write!(text, "{}", member.0)
        }
        Type::Uint64 => write!(text, "{word}"),
        _ => write!(text, "{}", word as i64),
    };
}

/// Whether the spec asks for something that only a number has.
pub fn needs_number(spec: &FormatSpec) -> bool {
    spec.kind.is_some() || spec.precision.is_some() || spec.plus || spec.zero
}

/// Appends a number's sign and digits, or gives `None` if the spec is for ints and it is a float. `plain` is its display
/// text.
pub fn number_text(number: Number, spec: &FormatSpec, plain: &[u8], text: &mut Vec<u8>) -> Option<()> {
    let (float, precision) = (number.as_float(), spec.precision.map(usize::from));
    let is_negative = float.is_sign_negative() && !float.is_nan();
    let digits = match (number, spec.kind) {
        (Number::Int(int), Some(FormatKind::LowerHex)) => format!("{:x}", int.unsigned_abs()),
        (Number::Int(int), Some(FormatKind::UpperHex)) => format!("{:X}", int.unsigned_abs()),
        (Number::Int(int), Some(FormatKind::Binary)) => format!("{:b}", int.unsigned_abs()),
        (Number::Int(int), Some(FormatKind::Decimal) | None) if precision.is_none_or(|places| places == 0) => {
            int.unsigned_abs().to_string()
        }
        (Number::Int(int), Some(FormatKind::Fixed | FormatKind::Decimal) | None) => {
            let zeros = "0".repeat(precision.unwrap_or(6));
            format!("{}{}{zeros}", int.unsigned_abs(), if zeros.is_empty() { "" } else { "." })
        }
        (_, Some(FormatKind::Exponent | FormatKind::Fixed) | None) if float.is_nan() => "nan".into(),
        (_, Some(FormatKind::Exponent)) => {
            precision.map_or_else(|| format!("{:e}", float.abs()), |places| format!("{:.places$e}", float.abs()))
        }
        (_, None) if precision.is_none() => String::from_utf8_lossy(&plain[usize::from(is_negative)..]).into_owned(),
        (_, Some(FormatKind::Fixed) | None) => format!("{:.*}", precision.unwrap_or(6), float.abs()),
        _ => return None,
    };
    text.extend(if is_negative { Some(b'-') } else { spec.plus.then_some(b'+') });
    if spec.zero && spec.align.is_none() && float.is_finite() {
        text.resize(usize::from(spec.width).saturating_sub(digits.len()).max(text.len()), b'0');
    }
    text.extend(digits.as_bytes());
    Some(())
}

/// A number's sign and digits for the commonest specs: an int in decimal, or a float that is not huge with a few places.
/// These take no allocation, and only exact arithmetic on ints.
#[inline]
pub fn common_number_text<'r>(number: Number, spec: &FormatSpec, room: &'r mut [u8; ROOM]) -> Option<&'r [u8]> {
    let (is_negative, mut rest, places): (_, u64, _) = match (number, spec.kind, spec.precision) {
        (Number::Int(int), None | Some(FormatKind::Decimal), None) => (int < 0, int.unsigned_abs().try_into().ok()?, 0),
        (Number::Float(float), None | Some(FormatKind::Fixed), Some(places)) => {
            (float.is_sign_negative(), in_units(float, places.into())?, usize::from(places))
        }
        _ => return None,
    };
    let sign = if is_negative { Some(b'-') } else { spec.plus.then_some(b'+') };
    let zeros_fill = if spec.zero && spec.align.is_none() { usize::from(spec.width) } else { 0 };
    if zeros_fill > ROOM {
        return None;
    }
    let least_length = zeros_fill.saturating_sub(sign.iter().len()).max(if places > 0 { places + 2 } else { 1 });
    // The text is written from its end.
    let mut length = 0;
    while rest > 0 || length < least_length {
        length += 1;
        if places > 0 && length == places + 1 {
            room[ROOM - length] = b'.';
        } else {
            room[ROOM - length] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
    }
    if let Some(sign) = sign {
        length += 1;
        room[ROOM - length] = sign;
    }
    Some(&room[ROOM - length..])
}

/// The size of a float in units of the last of so many decimal places, rounded to the nearest, and on a tie to the even.
fn in_units(float: f64, places: u32) -> Option<u64> {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    if float == 0.0 {
        return 10u64.checked_pow(places).map(|_| 0);
    }
    let bits = float.abs().to_bits();
    // The float is `significand / 2^shift`.
    let significand = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let shift = (1023 + u64::from(FRACTION_BITS))
        .checked_sub(bits >> FRACTION_BITS)
        .filter(|shift| (1..128).contains(shift))?;
    let product = u128::from(significand) * u128::from(10u64.checked_pow(places)?);
    let (whole, rest, half) = (product >> shift, product & ((1 << shift) - 1), 1 << (shift - 1));
    (whole + u128::from(rest > half || (rest == half && whole % 2 == 1))).try_into().ok()
}

/// How many characters go before and after a text to bring it to the spec's width.
#[inline]
pub fn padding(text: &[u8], spec: &FormatSpec, is_number: bool) -> [usize; 2] {
    let characters = text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
    let missing = usize::from(spec.width).saturating_sub(characters);
    let before = match spec.align.unwrap_or(if is_number { Align::Right } else { Align::Left }) {
        Align::Left => 0,
        Align::Center => missing / 2,
        Align::Right => missing,
    };
    [before, missing - before]
}
