//! `web::`: text made safe for a page or an address.

use abreast_vm::host::{Bindings, Bytes};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

/// All but the unreserved characters of RFC 3986.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn bind(bindings: &mut Bindings) {
    bindings
        .pure_function("web::escape_html", |text: Bytes<&[u8]>| {
            Bytes(text.0.iter().flat_map(escaped).copied().collect::<Vec<u8>>())
        })
        .pure_function("web::url_encode", |text: Bytes<&[u8]>| percent_encode(text.0, ENCODED).to_string())
        .pure_function("web::url_decode", |text: Bytes<&[u8]>| Bytes(percent_decode(text.0).collect::<Vec<u8>>()));
}

/// Quotes are escaped too, so that the text may stand in an attribute.
fn escaped(byte: &u8) -> &[u8] {
    match byte {
        b'&' => b"&amp;",
        b'<' => b"&lt;",
        b'>' => b"&gt;",
        b'"' => b"&quot;",
        b'\'' => b"&#39;",
        _ => std::slice::from_ref(byte),
    }
}
