//! The contents of each kind of record.

use abreast_compiler::ir::coroutine::{HAS_VALUE, RUNNING, STATE, VALUE};
use abreast_compiler::types::TypeId;

use super::{Reader, damaged};
use crate::memory::Block;
use crate::state::save::Damage;
use crate::state::save::body::{Kind, Record, Saved};
use crate::state::save::description::Type;
use crate::value::cell::HostObject;
use crate::value::{MapLayout, Outcome, Place, Typed, object_of};

/// How many bytes' worth of time it takes to build a value that cannot just be copied.
const VALUE_WEIGHT: u64 = 64;

impl Reader<'_, '_> {
    /// Makes the block for the record of a string, an array or a map. What is plain bytes is copied at once.
    pub(super) unsafe fn start_sequence(&mut self, link: u64, to: Place) -> Outcome {
        let (record, body) = (self.body.record(link), self.body);
        let element = self.types.element_of(to.ty).unwrap_or(TypeId::VOID);
        match self.matching.old[record.contents.ty] {
            Type::String => {
                let text = &body.bytes[record.contents.at..][..record.count as usize];
                self.machine.values().new_string(to.address, text)?;
            }
            Type::Map(key, value) => {
                let count = body.entries(record, key, value).filter(|entry| self.keeps_entry(entry.0)).count();
                let layout = MapLayout::new(self.types, to.ty);
                let block = layout.with_blank_entries(self.machine.allocator(), count as u64);
                to.address.set_block(block.ok_or_else(|| self.machine.out_of_memory())?);
                self.maps.push((to.address.block(), layout));
                self.add_pending(link, to)?;
            }
            _ if record.count == 0 => to.blank(self.types),
            Type::Array(ty) if self.is_verbatim(ty, element) => {
                let block = self.machine.values().new_sequence(to, record.count)?;
                block.data().write_bytes(body.slice(Saved { ty, ..record.contents }, record.count));
                block.set_length(record.count);
            }
            _ => {
                let block = self.machine.values().new_sequence(to, record.count)?;
                block.data().fill(0, record.count * u64::from(self.machine.stride(to.ty)));
                block.set_length(record.count);
                self.add_pending(link, to)?;
            }
        }
        self.blocks[link as usize] = to.address.block();
        Ok(())
    }

    fn keeps_entry(&self, key: Saved) -> bool {
        !matches!(self.matching.old[key.ty], Type::Enum(_))
            || self.matching.member(key.ty, self.body.word(key.at) as i64).is_some()
    }

    pub(super) unsafe fn fill_pending(&mut self) -> Outcome {
        while let Some((link, block, ty)) = self.pending.pop() {
            let record = self.body.record(link);
            self.machine.spend(VALUE_WEIGHT)?;
            self.holding(block, ty, |reader| reader.fill(record, block, ty))?;
        }
        Ok(())
    }

    unsafe fn fill(&mut self, record: Record, block: Block, ty: TypeId) -> Outcome {
        let old = self.matching.old;
        match (record.kind, &old[record.contents.ty]) {
            (Kind::Container, &Type::Array(saved)) => {
                let (element, size) = (self.types.element_of(ty).unwrap_or(TypeId::VOID), old.size(saved) as usize);
                for index in 0..record.count {
                    self.machine.spend(VALUE_WEIGHT)?;
                    let from = Saved { at: record.contents.at + index as usize * size, ty: saved };
                    self.value(from, block.element(index, self.types.size(element)).typed(element))?;
                }
                Ok(())
            }
            (Kind::Container, &Type::Map(key, value)) => {
                let (layout, mut entry) = (MapLayout::new(self.types, ty), 0);
                for (from_key, from_value) in self.body.entries(record, key, value) {
                    self.machine.spend(VALUE_WEIGHT)?;
                    if self.keeps_entry(from_key) {
                        self.value(from_key, layout.key(block, entry))?;
                        self.value(from_value, layout.value(block, entry))?;
                        entry += 1;
                    }
                }
                if entry < record.count {
                    self.lose(format!("a member of the enum {} is gone, and so are its map entries", old.name(key)));
                }
                Ok(())
            }
            (_, Type::Frame(_)) => self.frame(record, object_of(block)),
            _ => self.value(record.contents, object_of(block)),
        }
    }

    unsafe fn frame(&mut self, record: Record, frame: Place) -> Outcome {
        let (Type::Frame(saved), Ok(resumption)) = (&self.matching.old[record.contents.ty], self.resumption(record))
        else {
            return Ok(());
        };
        resumption.locals.losses.iter().for_each(|loss| self.lose(loss.clone()));
        let at = |offset: u32| frame.address.offset(offset.into());
        let ((value, locals), known) = (self.body.frame_parts(record, saved.yields), self.arrival.new_fields.len());
        if let Some((value, ty)) = value.zip(self.counterpart(saved.yields)) {
            self.value(value, at(VALUE).typed(ty))?;
            at(HAS_VALUE).write(1u64);
        }
        self.carry_out(&resumption.locals.moves, locals, frame.address)?;
        // An initializer must not resume a coroutine whose own locals are waiting for theirs.
        if self.arrival.new_fields.len() > known {
            at(STATE).write(RUNNING as u64);
            self.arrival.paused.push((at(STATE), resumption.state));
        } else {
            at(STATE).write(resumption.state as u64);
        }
        Ok(())
    }

    pub(super) fn host_object(&mut self, link: u64) -> Outcome<HostObject> {
        if let Some(known) = self.host_objects.get(&link) {
            return Ok(known.clone());
        }
        let record = self.body.record(link);
        let Type::Class(class) = &self.matching.old[record.contents.ty] else {
            return Err(damaged(self.machine, Damage("an object of the host's has no class")));
        };
        let bytes = &self.body.bytes[record.contents.at..][..record.count as usize];
        let object =
            self.machine.load_host_object(&class.name, bytes).map_err(|message| self.machine.misuse(message))?;
        self.host_objects.insert(link, object.clone());
        Ok(object)
    }
}
