//! Format specs and format strings.

use abreast_compiler::syntax::format::{Align, FormatKind, FormatPiece, FormatSpec, parse_format};

#[test]
fn a_spec_has_every_part() {
    let expected = FormatSpec {
        fill: 'é',
        align: Some(Align::Center),
        plus: true,
        zero: true,
        width: 12,
        precision: Some(3),
        kind: Some(FormatKind::Exponent),
    };
    assert_eq!(FormatSpec::parse("é^+012.3e"), Ok(expected));
    assert_eq!(FormatSpec::parse(""), Ok(FormatSpec::default()));
    assert_eq!(FormatSpec::parse("10000.10000").map(|spec| spec.width), Ok(10_000));
}

#[test]
fn bad_specs_are_refused() {
    for text in [".", "5q", "ff", "10001", ".10001", "99999999999999999999"] {
        assert!(FormatSpec::parse(text).is_err(), "{text}");
    }
    assert!(parse_format(b"{:5").is_err());
}

#[test]
fn a_format_is_cut_at_its_placeholders() {
    let expected = [
        FormatPiece::Value(None),
        FormatPiece::Text(b" ".to_vec()),
        FormatPiece::Value(FormatSpec::parse(".2f").ok()),
        FormatPiece::Text(b" {} {x}".to_vec()),
    ];
    assert_eq!(parse_format(b"{} {:.2f} {{}} {x}").unwrap(), expected);
}
