//! A `set`, a `deque` and a `heap` are arrays in JSON. This file knows their fields, which `ab/` declares.

use abreast_compiler::types::Structure;
use abreast_vm::host::{Contents, Fallible, View};

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Set,
    Deque,
    Heap,
}

impl Container {
    pub fn of(structure: &Structure) -> Option<Self> {
        match structure {
            Structure::Set => Some(Self::Set),
            Structure::Deque => Some(Self::Deque),
            Structure::Heap => Some(Self::Heap),
            _ => None,
        }
    }

    /// The field that is filled when one is read: a set's map, or an array of the elements in order.
    pub fn field_to_fill(self) -> usize {
        match self {
            Self::Set => 0,
            Self::Deque | Self::Heap => 1,
        }
    }
}

/// The elements, if the value is one of the containers. A heap's come in the order in which they were pushed.
pub fn elements(view: View<'_>) -> Fallible<Option<Vec<View<'_>>>> {
    let (Some(container), Some(fields)) = (Container::of(view.structure()), view.sealed_fields()) else {
        return Ok(None);
    };
    let fields: Vec<_> = fields.collect();
    let mut elements = parts(fields[0])?;
    match container {
        Container::Set => return Ok(Some(elements.into_iter().step_by(2).collect())),
        Container::Deque => elements.reverse(),
        Container::Heap => {
            let mut entries = elements.into_iter().map(heap_entry).collect::<Fallible<Vec<_>>>()?;
            entries.sort_unstable_by_key(|&(turn, _)| turn);
            elements = entries.into_iter().map(|(_, value)| value).collect();
        }
    }
    elements.extend(parts(fields[container.field_to_fill()])?);
    Ok(Some(elements))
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
    match fields[1].contents()? {
        Contents::Int(turn) => Ok((turn, fields[0])),
        _ => Err(fields[1].is_not("an int")),
    }
}
