//! Declaring the host's functions, structs and constants to scripts.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use abreast_compiler::interface::{HostEffect, HostType};
use abreast_vm::host::StructLayout;

use crate::call::{Bound, HostFunction};
use crate::engine::Engine;
use crate::error::{Error, Failure, guard};
use crate::inward::{Checked, check};
use crate::pointers::{Data, OwnedData, borrow, handle_out, null_argument, slice, text};
use crate::types::{Plain, Type};
use crate::{Buffer, Value, declaration};

/// Where a host function may run: `ABREAST_SERIAL` or `ABREAST_PARALLEL`.
pub type Threading = u32;
/// It runs only on the thread that has called the script, in program order. No parallel body may call it.
pub const ABREAST_SERIAL: Threading = 0;
/// Parallel bodies may call it, so it must be safe on several threads at once.
pub const ABREAST_PARALLEL: Threading = 1;

/// Frees the data of a callback. It may be null. It is called just once, even if the function that was given it fails.
pub type Release = Option<unsafe extern "C" fn(data: *mut c_void)>;

/// One field that scripts see.
#[repr(C)]
pub struct Field {
    /// Its type and its name, such as "float32 speed". The type is a number, a bool or a struct described earlier.
    pub declaration: *const c_char,
    pub offset: usize,
    /// Its `sizeof`, which is checked against its type.
    pub size: usize,
}

/// A struct that scripts use in place. Bytes that no field covers are hidden from them, and go along with a copy.
#[repr(C)]
pub struct Description {
    /// It may have a namespace. The name of one of the library's vectors, such as "math::vec3", makes it that class.
    pub name: *const c_char,
    pub size: usize,
    pub align: usize,
    pub fields: *const Field,
    pub field_count: usize,
    /// A struct that is copied now, as the value of each that a script constructs. If it is null, they are all zeros.
    pub defaults: *const c_void,
}

/// Lets scripts call a function. Its declaration reads as a script's does, such as "float height(int x, int y)".
/// Several may share a name as overloads, and "a::b" puts one in a namespace.
///
/// `data` is released when the engine and every program and script that has the function have been freed.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_bind_function(
    engine: *mut Engine,
    declaration: *const c_char,
    threading: Threading,
    function: HostFunction,
    data: *mut c_void,
    release: Release,
) -> *mut Error {
    guard(|| {
        let owned = OwnedData::new(data, release);
        let setup = &mut *Engine::lock(engine)?;
        let prototype = declaration::function(text(declaration, "declaration")?, &setup.declared.structs)?;
        let function = function.ok_or_else(|| null_argument("function"))?;
        let effect = match threading {
            ABREAST_SERIAL => HostEffect::Serial,
            ABREAST_PARALLEL => HostEffect::Parallel,
            _ => return Err(Failure::Usage("'threading' must be ABREAST_SERIAL or ABREAST_PARALLEL".to_owned())),
        };
        let (name, signature) = (prototype.name.clone(), prototype.signature());
        let bound = Bound { prototype, function, data: Data::new(data) };
        let bindings = setup.engine.bindings();
        bindings
            .bind_dynamic(&name, signature, effect, move |call, arguments, result| bound.run(call, arguments, result))
            .map_err(Failure::Usage)?;
        Arc::make_mut(&mut setup.declared).data.push(Arc::new(owned));
        Ok(())
    })
}

/// Gives scripts a class for a struct. Nothing of the description is needed afterwards.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_bind_struct(engine: *mut Engine, description: *const Description) -> *mut Error {
    guard(|| {
        let setup = &mut *Engine::lock(engine)?;
        let &Description { name, size, align, fields, field_count, defaults } = borrow(description, "description")?;
        let name = declaration::name(text(name, "name")?)?;
        // The layout is checked as a whole below, where a number that is too large fails.
        let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        let mut layout =
            StructLayout { name: name.clone(), size: narrow(size), align: narrow(align), fields: Vec::new() };
        for field in slice(fields, field_count, "fields")? {
            let (ty, field_name) =
                declaration::variable(text(field.declaration, "declaration")?, &setup.declared.structs)?;
            let mistake = |problem: String| Failure::Usage(format!("field '{field_name}' of '{name}' {problem}"));
            let (Type::Scalar(plain) | Type::Struct(plain)) = &ty else {
                return Err(mistake(format!("must be a number, a bool or a described struct, and not {ty}")));
            };
            if field_name.contains("::") {
                return Err(mistake("cannot be in a namespace".to_owned()));
            }
            if plain.size != field.size {
                return Err(mistake(format!("has {} bytes, but {ty} has {}", field.size, plain.size)));
            }
            layout.fields.push((field_name, ty.host(), narrow(field.offset)));
        }
        let defaults = (!defaults.is_null()).then_some(defaults.cast());
        setup.engine.bindings().describe_dynamic(&layout, defaults).map_err(Failure::Usage)?;
        let plain = Plain { name: name.clone(), host: HostType::Class(name.clone()), size, align };
        Arc::make_mut(&mut setup.declared).structs.insert(name, plain);
        Ok(())
    })
}

/// Gives scripts a constant number or bool, by a declaration such as "int Team::Horde".
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_bind_constant(
    engine: *mut Engine,
    declaration: *const c_char,
    value: Value,
) -> *mut Error {
    guard(|| {
        let setup = &mut *Engine::lock(engine)?;
        let (ty, name) = declaration::variable(text(declaration, "declaration")?, &setup.declared.structs)?;
        match check(&value, &ty)? {
            Checked::Bool(value) => setup.engine.constant(&name, value),
            Checked::Int(value) => setup.engine.constant(&name, value),
            Checked::Uint64(value) => setup.engine.constant(&name, value),
            Checked::Float(value) if ty.host() == HostType::Float32 => setup.engine.constant(&name, value as f32),
            Checked::Float(value) => setup.engine.constant(&name, value),
            _ => return Err(Failure::Usage(format!("a constant must be a number or a bool, and not {ty}"))),
        };
        Ok(())
    })
}

/// Gives all that has been bound as JSON, against which `abreast check --bindings FILE` checks scripts.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_export_bindings(engine: *const Engine, json: *mut *mut Buffer) -> *mut Error {
    guard(|| {
        let json = handle_out(json, "json")?;
        *json = Buffer::publish(Engine::lock(engine)?.engine.export_bindings().as_bytes());
        Ok(())
    })
}
