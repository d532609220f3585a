//! Values on their way out of a script, as the type that the host has declared for them.

use abreast_compiler::interface::HostType;
use abreast_vm::host::{Contents, Elements, Fallible, FromScript, View};

use crate::storage::Storage;
use crate::types::{Plain, Type};
use crate::value::*;

/// Makes the values that the host reads.
pub struct Reader {
    /// What those values point to.
    pub storage: Storage,
    /// The script's value outlasts the host's use of it, so arrays and structs can stay where they are.
    is_in_place: bool,
}

impl Reader {
    pub fn copying() -> Self {
        Self { storage: Storage::default(), is_in_place: false }
    }

    pub fn in_place() -> Self {
        Self { storage: Storage::default(), is_in_place: true }
    }

    /// # Safety
    /// The structs in the type must have the same layouts in the script that the view is of.
    pub unsafe fn read(&mut self, view: View<'_>, ty: &Type) -> Fallible<Value> {
        Ok(match ty {
            Type::Void => abreast_none(),
            Type::Scalar(scalar) => read_scalar(view, scalar)?,
            Type::Struct(plain) => self.span(ABREAST_STRUCT, plain, struct_in(view, plain)?, false),
            Type::Array { element, host } if let Some(elements) = view.elements(host)? => {
                self.span(ABREAST_ARRAY, element, elements, false)
            }
            _ => return self.read_contents(view, ty),
        })
    }

    unsafe fn read_contents(&mut self, view: View<'_>, ty: &Type) -> Fallible<Value> {
        Ok(match (ty, view.contents()?) {
            (Type::String, Contents::String(bytes)) => self.string(bytes),
            (Type::String, Contents::Enum(member)) => self.string(member.as_bytes()),
            (Type::String, Contents::Char(byte)) => self.string(&[byte]),
            (Type::Optional(_), Contents::Null) => abreast_none(),
            (Type::Optional(held), _) => self.read(view, held)?,
            (Type::Array { element, .. }, Contents::Array(items)) => self.converted(element, items.collect())?,
            (Type::List(element), Contents::Array(items)) => self.list(ABREAST_LIST, items, |_| element)?,
            (Type::Tuple(parts), Contents::Array(items)) => {
                let items: Vec<_> = items.take(parts.len() + 1).collect();
                if items.len() != parts.len() {
                    return Err(view.is_not(&ty.to_string()));
                }
                self.list(ABREAST_LIST, items, |at| &parts[at])?
            }
            (Type::Map(key, value), Contents::Map(items)) => {
                self.list(ABREAST_MAP, items, |at| if at % 2 == 0 { key } else { value })?
            }
            _ => return Err(view.is_not(&ty.to_string())),
        })
    }

    /// An array whose elements have another type in the script, such as `var`s or ints of another size.
    unsafe fn converted(&mut self, element: &Plain, items: Vec<View<'_>>) -> Fallible<Value> {
        let data = self.storage.room(items.len() * element.size);
        for (at, &item) in items.iter().enumerate() {
            let to = data.add(at * element.size);
            match element.host {
                HostType::Class(_) => to.copy_from_nonoverlapping(struct_in(item, element)?.data, element.size),
                HostType::Float32 => to.cast::<f32>().write(f32::from_script(item)?),
                // Every target is little-endian, so a narrow int is the first bytes of a wide one.
                _ => {
                    let payload = read_scalar(item, element)?.r#as;
                    to.copy_from_nonoverlapping((&raw const payload).cast(), element.size);
                }
            }
        }
        Ok(abreast_array(self.storage.text(&element.name), data.cast(), element.size, items.len()))
    }

    fn string(&mut self, bytes: &[u8]) -> Value {
        abreast_bytes(self.storage.text(bytes), bytes.len())
    }

    unsafe fn list<'v, 't>(
        &mut self,
        kind: Kind,
        items: impl IntoIterator<Item = View<'v>>,
        type_at: impl Fn(usize) -> &'t Type,
    ) -> Fallible<Value> {
        let mut values = Vec::new();
        for (at, item) in items.into_iter().enumerate() {
            values.push(self.read(item, type_at(at))?);
        }
        Ok(Value { kind, ..abreast_list_of(self.storage.slice(&values), values.len()) })
    }

    /// The host always gets aligned memory, so a struct that is not is copied.
    ///
    /// # Safety
    /// The elements must be of this type.
    pub unsafe fn span(&mut self, kind: Kind, element: &Plain, elements: Elements, is_writable: bool) -> Value {
        let Elements { mut data, count } = elements;
        if count == 0 {
            data = std::ptr::null_mut();
        } else if !self.is_in_place || !data.addr().is_multiple_of(element.align) {
            data = self.storage.copy(data, count * element.size);
        }
        let type_name = self.storage.text(&element.name);
        let span = Span { type_name, data: data.cast(), element_size: element.size, count, is_writable };
        Value { kind, r#as: Payload { span } }
    }
}

fn read_scalar(view: View<'_>, scalar: &Plain) -> Fallible<Value> {
    Ok(match scalar.host {
        HostType::Bool => abreast_bool(bool::from_script(view)?),
        HostType::Uint64 => abreast_uint64(u64::from_script(view)?),
        HostType::Float => abreast_float(f64::from_script(view)?),
        HostType::Float32 => abreast_float(f32::from_script(view)?.into()),
        _ => abreast_int(scalar.fitting(i64::from_script(view)?)?),
    })
}

fn struct_in(view: View<'_>, plain: &Plain) -> Fallible<Elements> {
    view.elements(&plain.host)?.ok_or_else(|| view.is_not(&plain.name))
}
