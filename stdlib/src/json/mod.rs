//! `to_json` and `from_json`, on serde_json.

mod read;
mod write;

use abreast_vm::host::{Bindings, Built, Bytes, Call, View};

/// How many arrays and objects may lie inside each other.
const MAX_DEPTH: usize = 1000;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .pure_function("to_json", |call: &Call<'_>, value: View<'_>| write::to_json(call, value, 0))
        .pure_function("to_json", write::to_json)
        .pure_function("from_json", from_json::<false>)
        .pure_function("from_json", from_json::<true>);
}

fn from_json<const IS_TYPED: bool>(Bytes(text): Bytes<&[u8]>) -> Built<IS_TYPED> {
    let text = text.to_vec();
    Built::new(move |slot| read::from_json(&text, slot).map_err(|error| format!("from_json: {error}").into()))
}

/// Goes one level further in, with stack enough for it.
fn deeper<T>(depth: usize, go: impl FnOnce(usize) -> T) -> Result<T, String> {
    if depth >= MAX_DEPTH {
        return Err(format!("values lie more than {MAX_DEPTH} deep"));
    }
    Ok(stacker::maybe_grow(64 << 10, 1 << 20, || go(depth + 1)))
}
