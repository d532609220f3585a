//! The index work behind filtering, joining and grouping. The library moves the elements themselves.

use abreast_vm::host::{Bindings, Halt, NewArray, View};

use crate::{part, part_lengths};

const PART: usize = 1 << 16;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .function("builtin::find_true", find_true)
        .function("builtin::find_owners", find_owners)
        .pure_function("builtin::key_hash", |key: View<'_>| (key.key_hash() >> 33) as i64);
}

fn find_true(flags: &[bool], indexes: NewArray<'_, i64>) -> Result<(), Halt> {
    let counts =
        indexes.call().map_parts(flags.chunks(PART), |part| part.iter().map(|&flag| usize::from(flag)).sum())?;
    let written = indexes.write(&counts, |number, writer| {
        // Every index is stored, and only those that are wanted stay, so there is no branch to mispredict.
        let mut found = [0; 256];
        for (row, start) in part(flags, number, PART).chunks(255).zip((number * PART..).step_by(255)) {
            let mut count = 0u8;
            for (&flag, index) in row.iter().zip(start as i64..) {
                found[usize::from(count)] = index;
                count += u8::from(flag);
            }
            writer.extend(found[..count.into()].iter().copied());
        }
    });
    written.map(drop)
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
