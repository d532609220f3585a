//! The text of scalars, and format specs.

use std::io::Write;

use abreast_compiler::syntax::format::{Align, FormatKind, FormatSpec};
use abreast_compiler::types::{Type, TypeId, Types};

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
