//! `to_json` and `from_json`.

mod containers;
mod floats;
mod read;
mod text;
mod variants;
mod write;

use abreast_compiler::interface::{HostEffect, HostType};
use abreast_vm::host::{Bindings, Built, Bytes, Call, Fallible, FromScript, IntoScript, ScriptType, Slot, View};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// How many arrays and objects may lie inside each other.
const MAX_DEPTH: usize = 1000;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .bind("to_json", HostEffect::Fallible, |call: &Call<'_>, value: View<'_>| write::to_json(call, value, 0))
        .bind("to_json", HostEffect::Fallible, write::to_json)
        .bind("from_json", HostEffect::Fallible, from_json::<false>)
        .bind("from_json", HostEffect::Fallible, from_json::<true>);
}

fn from_json<const IS_TYPED: bool>(Bytes(text): Bytes<&[u8]>) -> Built<IS_TYPED> {
    let text = text.to_vec();
    Built::new(move |slot| read::from_json(&text, slot).map_err(|error| format!("from_json: {error}").into()))
}

/// Passes any serde type to or from a script, in the shapes that `from_json` and `to_json` use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Serde<T>(pub T);

impl<T> ScriptType for Serde<T> {
    fn declare() -> HostType {
        HostType::Var
    }
}

impl<T: Serialize> IntoScript for Serde<T> {
    fn into_script(self, slot: Slot<'_>) -> Fallible {
        Ok(read::from_value(variants::to_value(&self.0)?, slot)?)
    }
}

impl<T: DeserializeOwned> FromScript for Serde<T> {
    fn from_script(view: View<'_>) -> Fallible<Self> {
        Ok(Self(serde_json::from_str(&write::to_json(view.call(), view, 0)?)?))
    }
}

/// Goes one level further in, with stack enough for it.
pub fn deeper<T>(depth: usize, go: impl FnOnce(usize) -> T) -> Result<T, String> {
    if depth >= MAX_DEPTH {
        return Err(format!("values lie more than {MAX_DEPTH} deep"));
    }
    Ok(stacker::maybe_grow(64 << 10, 1 << 20, || go(depth + 1)))
}
