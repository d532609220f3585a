//! Spells the floats in JSON text. Versions of serde_json differ in that, and the text must be the same for every host.

use std::fmt::{Display, LowerExp};
use std::io::{Result, Write};
use std::ops::Range;

use serde_json::ser::Formatter;

/// Another formatter, but for its floats.
pub struct OwnFloats<F>(pub F);

/// The shortest digits that read back exactly, with an exponent only if that is outside `plain`.
fn write_float(out: &mut (impl Write + ?Sized), float: impl LowerExp + Display, plain: Range<i32>) -> Result<()> {
    let scientific = format!("{float:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    if !plain.contains(&exponent) {
        return write!(out, "{digits}e{exponent:+}");
    }
    let text = float.to_string();
    write!(out, "{text}{}", if text.contains('.') { "" } else { ".0" })
}

/// Passes on the methods that lay the text out.
macro_rules! pass_on {
    ($($method:ident($($flag:ident)?))*) => {$(
        fn $method<W: Write + ?Sized>(&mut self, out: &mut W $(, $flag: bool)?) -> Result<()> {
            self.0.$method(out $(, $flag)?)
        }
    )*};
}

impl<F: Formatter> Formatter for OwnFloats<F> {
    fn write_f32<W: Write + ?Sized>(&mut self, out: &mut W, float: f32) -> Result<()> {
        write_float(out, float, -6..13)
    }

    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, float: f64) -> Result<()> {
        write_float(out, float, -5..16)
    }

    pass_on! {
        begin_array() end_array() begin_array_value(is_first) end_array_value()
        begin_object() end_object() begin_object_key(is_first) begin_object_value() end_object_value()
    }
}
