//! A `set`, a `deque` and a `heap` are arrays in JSON. Each is known by its [`Structure`], which says what its fields are.

use abreast_compiler::types::Structure;
use abreast_compiler::types::containers::*;
use abreast_vm::host::{Contents, Fallible, View};

/// The field that is filled when a container is read: a set's map, or an array of the elements in order.
pub fn field_to_fill(structure: &Structure) -> Option<usize> {
    match structure {
        Structure::Set => Some(SET_MEMBERS),
        Structure::Deque => Some(DEQUE_TAIL),
        Structure::Heap => Some(HEAP_UNPLACED),
        _ => None,
    }
}

/// The elements, if the value is one of the containers. A heap's come in the order in which they were pushed.
pub fn elements(view: View<'_>) -> Fallible<Option<Vec<View<'_>>>> {
    let Some(fields) = view.sealed_fields() else { return Ok(None) };
    let fields: Vec<_> = fields.collect();
    Ok(Some(match view.structure() {
        Structure::Set => parts(fields[SET_MEMBERS])?.into_iter().step_by(2).collect(),
        Structure::Deque => parts(fields[DEQUE_HEAD])?.into_iter().rev().chain(parts(fields[DEQUE_TAIL])?).collect(),
        Structure::Heap => {
            let mut entries = parts(fields[HEAP_ENTRIES])?.into_iter().map(heap_entry).collect::<Fallible<Vec<_>>>()?;
            entries.sort_unstable_by_key(|&(turn, _)| turn);
            entries.into_iter().map(|(_, value)| value).chain(parts(fields[HEAP_UNPLACED])?).collect()
        }
        _ => return Ok(None),
    }))
}

fn parts(view: View<'_>) -> Fallible<Vec<View<'_>>> {
    match view.contents()? {
        Contents::Array(items) | Contents::Map(items) | Contents::Instance(_, items) => Ok(items.collect()),
        _ => Err(view.is_not("a container")),
    }
}

/// When an element was pushed, and the element.
fn heap_entry(entry: View<'_>) -> Fallible<(i64, View<'_>)> {
    let fields = parts(entry)?;
    match fields[ENTRY_TURN].contents()? {
        Contents::Int(turn) => Ok((turn, fields[ENTRY_VALUE])),
        _ => Err(fields[ENTRY_TURN].is_not("an int")),
    }
}
