//! The text of scalars, and format specs.

use std::io::Write;

use abreast_compiler::syntax::format::{Align, FormatKind, FormatSpec};
use abreast_compiler::types::{Type, TypeId, Types};

use smallvec::SmallVec;

use super::compare::Number;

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

/// All of a number's text, padding included, for the commonest specs: an int in decimal, or a float that is not huge
/// with a few places. These take no allocation, and only exact arithmetic on ints.
pub fn common_number_text(number: Number, spec: &FormatSpec) -> Option<SmallVec<[u8; 64]>> {
    let (is_negative, scaled, places) = match (number, spec.kind, spec.precision) {
        (Number::Int(int), None | Some(FormatKind::Decimal), None) => (int < 0, int.unsigned_abs().try_into().ok()?, 0),
        (Number::Float(float), None | Some(FormatKind::Fixed), Some(places)) => {
            (float.is_sign_negative(), in_units(float, places.into())?, usize::from(places))
        }
        _ => return None,
    };
    let fill = u8::try_from(spec.fill).ok().filter(u8::is_ascii)?;
    let (mut buffer, mut text) = (itoa::Buffer::new(), SmallVec::new());
    let digits = buffer.format(scaled).as_bytes();
    let sign = if is_negative { Some(b'-') } else { spec.plus.then_some(b'+') };
    let leading_zeros = (places + 1).saturating_sub(digits.len());
    let length = usize::from(sign.is_some()) + leading_zeros + digits.len() + usize::from(places > 0);
    let missing = usize::from(spec.width).saturating_sub(length);
    let (before, zeros) = match spec.align {
        None if spec.zero => (0, missing),
        None | Some(Align::Right) => (missing, 0),
        Some(Align::Center) => (missing / 2, 0),
        Some(Align::Left) => (0, 0),
    };
    text.resize(before, fill);
    text.extend(sign);
    text.resize(text.len() + zeros + leading_zeros, b'0');
    text.extend_from_slice(digits);
    if places > 0 {
        text.insert(text.len() - places, b'.');
    }
    text.resize(length + missing, fill);
    Some(text)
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

/// What goes before and after a text to bring it to the spec's width, which counts characters.
pub fn padding(text: &[u8], spec: &FormatSpec, is_number: bool) -> [String; 2] {
    let characters = text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
    let missing = usize::from(spec.width).saturating_sub(characters);
    let before = match spec.align.unwrap_or(if is_number { Align::Right } else { Align::Left }) {
        Align::Left => 0,
        Align::Center => missing / 2,
        Align::Right => missing,
    };
    [before, missing - before].map(|count| spec.fill.to_string().repeat(count))
}
