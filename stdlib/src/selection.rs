//! The index work behind joining and grouping. The library moves the elements themselves.

use abreast_vm::host::{Bindings, Halt, NewArray, View};

use crate::part_lengths;

const PART: usize = 1 << 16;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .function("builtin::find_owners", find_owners)
        .pure_function("builtin::key_hash", |key: View<'_>| (key.key_hash() >> 33) as i64);
}

/// For pieces that end at the given places, which piece each place belongs to.
fn find_owners(ends: &[i64], owners: NewArray<'_, i64>) -> Result<(), Halt> {
    let lengths = part_lengths(ends.last().map_or(0, |&total| total as usize), PART);
    let written = owners.write(&lengths, |number, writer| {
        let (mut place, end) = ((number * PART) as i64, (number * PART + lengths[number]) as i64);
        let mut owner = 0;
        while place < end {
            if ends[owner] <= place {
                owner = if ends[owner + 1] > place { owner + 1 } else { ends.partition_point(|&end| end <= place) };
            }
            writer.fill((ends[owner] - place) as usize, owner as i64);
            place = ends[owner];
        }
    });
    written.map(drop)
}
