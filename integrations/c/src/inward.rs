//! Values on their way into a script. Each is checked in full against its declared type before any of it is used.

use abreast_compiler::interface::HostType;
use abreast_vm::host::{Elements, Expected, Fallible, Slot};

use crate::error::Failure;
use crate::pointers::{check_elements, slice, text};
use crate::types::{Plain, Type};
use crate::value::*;

/// A value of the host's that has its declared type.
pub enum Checked<'a> {
    None,
    Bool(bool),
    Int(i64),
    Uint64(u64),
    Float(f64),
    String(&'a [u8]),
    /// A struct or an array of this type, which is aligned.
    Memory {
        ty: &'a HostType,
        elements: Elements,
        bytes: usize,
        is_writable: bool,
    },
    List(Vec<Self>),
    Tuple(Vec<Self>),
    /// Keys and values in turn.
    Map(Vec<Self>),
    Some(Box<Self>),
}

fn kind_of(ty: &Type) -> Kind {
    match ty {
        Type::Void | Type::Optional(_) => ABREAST_NONE,
        Type::Scalar(scalar) => match scalar.host {
            HostType::Bool => ABREAST_BOOL,
            HostType::Uint64 => ABREAST_UINT64,
            HostType::Float | HostType::Float32 => ABREAST_FLOAT,
            _ => ABREAST_INT,
        },
        Type::String => ABREAST_STRING,
        Type::Struct(_) => ABREAST_STRUCT,
        Type::Array { .. } => ABREAST_ARRAY,
        Type::List(_) | Type::Tuple(_) => ABREAST_LIST,
        Type::Map(..) => ABREAST_MAP,
    }
}

fn kind_name(kind: Kind) -> String {
    const NAMES: [&str; 10] = ["NONE", "BOOL", "INT", "UINT64", "FLOAT", "STRING", "STRUCT", "ARRAY", "LIST", "MAP"];
    NAMES.get(kind as usize).map_or_else(|| format!("the unknown kind {kind}"), |name| format!("ABREAST_{name}"))
}

/// # Safety
/// The value's kind must tell which of its members is in use, and that must keep the crate's contract for pointers.
pub unsafe fn check<'a>(value: &Value, ty: &'a Type) -> Result<Checked<'a>, Failure> {
    if let Type::Optional(held) = ty
        && value.kind != ABREAST_NONE
    {
        return Ok(Checked::Some(Box::new(check(value, held)?)));
    }
    if value.kind != kind_of(ty) {
        let (wanted, found) = (kind_name(kind_of(ty)), kind_name(value.kind));
        return Err(Failure::Usage(format!("expected {wanted} for {ty}, but found {found}")));
    }
    let payload = &value.r#as;
    let items = || slice(payload.list.items, payload.list.count, "items");
    Ok(match ty {
        Type::Void | Type::Optional(_) => Checked::None,
        Type::Scalar(scalar) => match scalar.host {
            HostType::Bool => Checked::Bool(payload.boolean),
            HostType::Uint64 => Checked::Uint64(payload.uint64),
            HostType::Float => Checked::Float(payload.number),
            HostType::Float32 => Checked::Float((payload.number as f32).into()),
            _ => Checked::Int(scalar.fitting(payload.integer).map_err(Failure::Usage)?),
        },
        Type::String => Checked::String(slice(payload.string.data.cast(), payload.string.length, "data")?),
        Type::Struct(_) if payload.span.count != 1 => {
            return Err(Failure::Usage(format!("expected one {ty}, but found {}", payload.span.count)));
        }
        Type::Struct(plain) => check_span(payload.span, plain, &plain.host)?,
        Type::Array { element, host } => check_span(payload.span, element, host)?,
        Type::List(element) => Checked::List(check_items(items()?, |_| element)?),
        Type::Tuple(parts) if payload.list.count != parts.len() => {
            return Err(Failure::Usage(format!("expected {ty}, but found {} items", payload.list.count)));
        }
        Type::Tuple(parts) => Checked::Tuple(check_items(items()?, |at| &parts[at])?),
        Type::Map(..) if !payload.list.count.is_multiple_of(2) => {
            return Err(Failure::Usage("the last key of the map has no value".to_owned()));
        }
        Type::Map(key, value) => Checked::Map(check_items(items()?, |at| if at % 2 == 0 { key } else { value })?),
    })
}

unsafe fn check_items<'a>(items: &[Value], type_at: impl Fn(usize) -> &'a Type) -> Result<Vec<Checked<'a>>, Failure> {
    let item = |(at, item)| check(item, type_at(at)).map_err(|failure| failure.about(format_args!("item {at}")));
    items.iter().enumerate().map(item).collect()
}

unsafe fn check_span<'a>(span: Span, element: &Plain, ty: &'a HostType) -> Result<Checked<'a>, Failure> {
    let Span { type_name, data, element_size, count, is_writable } = span;
    let (name, wanted) = (text(type_name, "type_name")?, &element.name);
    if name != wanted {
        return Err(Failure::Usage(format!("expected {wanted}, but found {name}")));
    }
    if element_size != element.size {
        return Err(Failure::Usage(format!("the size of {name} is {}, and not {element_size}", element.size)));
    }
    // An empty `std::vector` has no data.
    let data = if count == 0 { std::ptr::without_provenance_mut(element.align) } else { data.cast::<u8>() };
    check_elements(data, count, element.size, element.align, "data")?;
    Ok(Checked::Memory { ty, elements: Elements { data, count }, bytes: count * element.size, is_writable })
}

impl Checked<'_> {
    /// Copies it into a blank value of the script's.
    ///
    /// # Safety
    /// The structs in its type must have the same layouts in that script, and its memory must still be there.
    pub unsafe fn fill(&self, mut slot: Slot<'_>) -> Fallible {
        match self {
            Self::None if slot.can_be_null() => Ok(()),
            Self::None => slot.set_null(),
            Self::Some(value) => value.fill(slot.into_value()?),
            Self::Bool(value) => slot.set_bool(*value),
            Self::Int(value) => slot.set_int(*value),
            Self::Uint64(value) => slot.set_uint64(*value),
            Self::Float(value) => slot.set_float(*value),
            Self::String(text) => slot.set_text(text),
            Self::Memory { ty, elements, .. } => slot.set_elements(ty, *elements),
            Self::Tuple(parts) if slot.expected() == Expected::Tuple(parts.len()) => {
                parts.iter().enumerate().try_for_each(|(at, part)| part.fill(slot.field(at)?))
            }
            Self::List(items) | Self::Tuple(items) => {
                let mut array = open(slot, Expected::Array, "a list")?;
                items.iter().try_for_each(|item| item.fill(array.push()?))
            }
            Self::Map(items) => {
                let mut map = open(slot, Expected::Map, "a map")?;
                items.as_chunks().0.iter().try_for_each(|[key, value]| value.fill(map.entry(|slot| key.fill(slot))?))
            }
        }
    }
}

/// Makes a slot ready for the parts of a container. An empty one would otherwise pass for a value of any type.
fn open<'s>(slot: Slot<'s>, container: Expected, name: &str) -> Fallible<Slot<'s>> {
    let mut slot = slot.into_value()?;
    let expected = slot.expected();
    if expected != container && expected != Expected::Anything {
        return Err(format!("expected {}, but found {name}", slot.type_name()).into());
    }
    slot.open(container == Expected::Map)?;
    Ok(slot)
}
