//! Lets a REPL's next program take its large values as they lie, with no copy.
//!
//! Such a program runs in the heap of the one before it. A global that is an array or a map, and whose bytes mean
//! the same in both programs, is left out of the migration, and the new script counts one more reference to its block.
//! Writing to that copies it first, as ever, so an entry that fails still changes nothing. Whichever of the two scripts is
//! given up frees its own values.

use std::sync::Arc;

use abreast_compiler::ir::GlobalId;
use abreast_compiler::types::{Class, ClassKind, Structure, Type, TypeId, Types};
use hashbrown::{HashMap, HashSet};

use super::Instance;
use crate::execute::{Executable, Settings};
use crate::memory::{Block, Counting};

/// A block of the old script's, with the global that holds it and the one that is to.
pub struct Loan {
    old: GlobalId,
    new: GlobalId,
    block: Block,
}

/// Whether values of the two types have the same bytes at every depth. A `var`, a box and the object of a handle hold the
/// number of a type, which differs between programs.
fn are_alike(old: &Types, new: &Types, pair: (TypeId, TypeId)) -> bool {
    let (mut pending, mut seen) = (vec![pair], HashSet::new());
    while let Some((before, after)) = pending.pop() {
        if !seen.insert((before, after)) {
            continue;
        }
        match (&old[before], &new[after]) {
            (&Type::Array(one), &Type::Array(other)) => pending.push((one, other)),
            (&Type::Map(key, value), &Type::Map(new_key, new_value)) => {
                pending.extend([(key, new_key), (value, new_value)])
            }
            (&Type::Enum(one), &Type::Enum(other)) => {
                let (one, other) = (&old.enums[one], &new.enums[other]);
                if (&one.name, &one.members) != (&other.name, &other.members) {
                    return false;
                }
            }
            (&Type::Object(one), &Type::Object(other)) => {
                let (one, other) = (&old.classes[one], &new.classes[other]);
                if !is_plain(old, one) || !is_plain(new, other) || layout(old, one) != layout(new, other) {
                    return false;
                }
                pending.extend(one.fields.iter().zip(&other.fields).map(|(one, other)| (one.ty, other.ty)));
            }
            _ if before == after && before <= TypeId::STRING && (before == TypeId::STRING || old.is_scalar(before)) => {
            }
            _ => return false,
        }
    }
    true
}

/// Whether an instance is no more than its fields. The tag of an enum with payloads is a position, which may have moved.
fn is_plain(types: &Types, class: &Class) -> bool {
    class.kind == ClassKind::Script
        && class.fixed.is_none()
        && !types.traits(class.object).has_destructor
        && !matches!(types.structure(class.object), Structure::Enum(_))
}

/// Its name, its size, and each field's name and offset.
fn layout<'c>(types: &Types, class: &'c Class) -> (&'c str, u32, Vec<(&'c str, u32)>) {
    let fields = class.fields.iter().map(|field| (field.name.as_str(), field.offset));
    (&class.name, types.size(class.object), fields.collect())
}

impl Instance {
    /// What this script can lend to the globals that another program `keeps`.
    pub(super) fn loans(&self, executable: &Executable, keeps: impl Fn(GlobalId) -> bool) -> Vec<Loan> {
        let (before, after) = (&self.executable().program.module, &executable.program.module);
        let named: HashMap<_, _> = after.globals.entries().map(|(id, global)| (&global.name, id)).collect();
        let mut loans = Vec::new();
        for (old, global) in before.globals.entries() {
            if let Some(&new) = named.get(&global.name)
                && keeps(new)
                && self.shared.is_defined(old)
                && global.ty != TypeId::STRING
                && before.types.is_sequence(global.ty)
                && are_alike(&before.types, &after.types, (global.ty, after.globals[new].ty))
            {
                // SAFETY: the global is defined and is an array or a map, so it holds a block.
                let (block, is_free) = unsafe {
                    let block = self.shared.global(old).address.block();
                    (block, block.count() > 0 && block.pins() == 0)
                };
                if is_free {
                    loans.push(Loan { old, new, block });
                }
            }
        }
        loans
    }

    /// Does some work, which runs no script code, while the globals that are lent seem to be empty.
    pub(super) fn without<T>(&mut self, loans: &[Loan], work: impl FnOnce(&mut Self) -> T) -> T {
        for loan in loans {
            // SAFETY: the global is an array or a map of this script's, and gets its own block back below.
            unsafe { self.shared.global(loan.old).address.set_block(Block::empty()) };
        }
        let result = work(self);
        for loan in loans {
            // SAFETY: as above.
            unsafe { self.shared.global(loan.old).address.set_block(loan.block) };
        }
        result
    }

    /// An empty script in this one's heap.
    pub(super) fn beside(&self, executable: &Arc<Executable>, settings: &Settings) -> Self {
        // What is lent may hold the constant strings of this program, or of any before it.
        executable.keep_constants_of(self.executable());
        let mut new =
            Self::in_heap(executable.clone(), settings.clone(), self.shared.limits.clone(), self.shared.heap.clone());
        new.shared.attachments = self.shared.attachments.clone();
        new
    }

    /// Takes the loans of the script that it is beside, whose other values have just arrived.
    pub(super) fn borrow(&mut self, loans: &[Loan]) {
        for loan in loans.iter().filter(|loan| self.shared.is_defined(loan.new)) {
            // SAFETY: the global has arrived empty, and its type is like the block's. That lies in this heap, and neither
            // script is running.
            unsafe {
                loan.block.add_count(1, Counting::Plain);
                self.shared.global(loan.new).address.set_block(loan.block);
            }
        }
    }

    /// Frees the values of a script whose heap lives on.
    pub(super) fn vacate(&mut self) {
        self.drop_roots();
        // Counting them hands back the free blocks that its threads hold.
        self.live_bytes();
    }
}
