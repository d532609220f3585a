//! What the save format calls the parts of a `set`, a `deque` and a `heap`.
//!
//! Fields are paired by their names, and the library's own names for these are private. So a description has the
//! format's names in their place, and the library is free to change its own.

use abreast_compiler::types::containers::*;
use abreast_compiler::types::{Structure, Types};

use super::description::Type;

const SET: &[(usize, &str)] = &[(SET_MEMBERS, "members")];
const DEQUE: &[(usize, &str)] = &[(DEQUE_HEAD, "head"), (DEQUE_TAIL, "tail")];
const HEAP: &[(usize, &str)] = &[(HEAP_ENTRIES, "entries"), (HEAP_UNPLACED, "unplaced"), (HEAP_TURNS, "turns")];
const HEAP_ENTRY: &[(usize, &str)] = &[(ENTRY_VALUE, "value"), (ENTRY_TURN, "turn")];

/// `described` has each of the program's types at the position of its id.
pub fn give_saved_names(types: &Types, described: &mut [Type]) {
    for class in types.classes.iter() {
        let names = match class.structure {
            Structure::Set => SET,
            Structure::Deque => DEQUE,
            Structure::Heap => HEAP,
            _ => continue,
        };
        name_fields(&mut described[class.object.0 as usize], names);
        if class.structure == Structure::Heap
            && let Some(entry) = class.fields.get(HEAP_ENTRIES).and_then(|entries| types.element_of(entries.ty))
        {
            let saved = &mut described[entry.0 as usize];
            name_fields(saved, HEAP_ENTRY);
            if let (Type::Class(saved), Some(arguments)) = (saved, class.name.find('<')) {
                saved.name = format!("builtin::HeapEntry{}", &class.name[arguments..]);
            }
        }
    }
}

fn name_fields(saved: &mut Type, names: &[(usize, &str)]) {
    let Type::Class(class) = saved else { return };
    for &(position, name) in names {
        if let Some(field) = class.layout.fields.get_mut(position) {
            field.name = name.to_owned();
        }
    }
}
