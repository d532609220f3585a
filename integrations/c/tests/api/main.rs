//! The C API, called as C would call it.

#![expect(unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks, reason = "every pointer is live or null")]

mod calls;
mod hooks;
mod host_functions;
mod mistakes;
mod state;

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::offset_of;
use std::ptr::{null, null_mut};

use abreast_c::*;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Unit {
    x: f32,
    health: i16,
    /// Scripts do not see it.
    sprite: u32,
}

const NEW_UNIT: Unit = Unit { x: 0.5, health: 100, sprite: 7 };

unsafe fn text(pointer: *const c_char) -> String {
    CStr::from_ptr(pointer).to_str().unwrap().to_owned()
}

#[track_caller]
unsafe fn succeeds(error: *mut Error) {
    assert!(error.is_null(), "{}", text((*error).text));
}

/// Checks the error's kind and a part of its text, and frees it.
#[track_caller]
unsafe fn fails(error: *mut Error, kind: ErrorKind, part: &str) {
    assert!(!error.is_null(), "there is no error with '{part}'");
    let found = text((*error).text);
    assert!(found.contains(part), "'{found}' does not have '{part}'");
    assert_eq!((*error).kind, kind, "{found}");
    abreast_error_free(error);
}

#[track_caller]
unsafe fn is_refused(error: *mut Error, part: &str) {
    fails(error, ABREAST_ERROR_USAGE, part);
}

unsafe fn notes(report: &Report) -> Vec<String> {
    let line = |note: &Note| format!("{}:{}: {}", text(note.file), note.line, text(note.message));
    std::slice::from_raw_parts(report.notes, report.count).iter().map(line).collect()
}

fn field(declaration: &CStr, offset: usize, size: usize) -> Field {
    Field { declaration: declaration.as_ptr(), offset, size }
}

unsafe fn describe(engine: *mut Engine, name: &CStr, (size, align): (usize, usize), fields: &[Field]) -> *mut Error {
    let (name, field_count, fields) = (name.as_ptr(), fields.len(), fields.as_ptr());
    abreast_bind_struct(engine, &Description { name, size, align, fields, field_count, defaults: null() })
}

fn units(units: &mut [Unit]) -> Value {
    abreast_writable_array(c"Unit".as_ptr(), units.as_mut_ptr().cast(), size_of::<Unit>(), units.len())
}

fn string(text: &str) -> Value {
    abreast_bytes(text.as_ptr().cast(), text.len())
}

fn list(items: &[Value]) -> Value {
    abreast_list_of(items.as_ptr(), items.len())
}

unsafe fn elements<'a, T>(value: Value) -> &'a [T] {
    assert_eq!(value.r#as.span.element_size, size_of::<T>());
    std::slice::from_raw_parts(value.r#as.span.data.cast(), value.r#as.span.count)
}

/// A value as text. Of a span it shows only the type and the count.
unsafe fn show(Value { kind, r#as: payload }: Value) -> String {
    let items = || {
        let items = std::slice::from_raw_parts(payload.list.items, payload.list.count);
        items.iter().map(|&item| show(item)).collect::<Vec<_>>().join(" ")
    };
    match kind {
        ABREAST_NONE => "none".to_owned(),
        ABREAST_BOOL => payload.boolean.to_string(),
        ABREAST_INT => payload.integer.to_string(),
        ABREAST_UINT64 => format!("{}u", payload.uint64),
        ABREAST_FLOAT => format!("{:?}", payload.number),
        ABREAST_STRING => format!("'{}'", text(payload.string.data)),
        ABREAST_STRUCT => text(payload.span.type_name),
        ABREAST_ARRAY => format!("{} x {}", payload.span.count, text(payload.span.type_name)),
        ABREAST_LIST => format!("[{}]", items()),
        ABREAST_MAP => format!("{{{}}}", items()),
        _ => panic!("there is no kind {kind}"),
    }
}

/// An engine that knows `Unit`, and the script that it has started last.
struct Host {
    engine: *mut Engine,
    script: *mut Script,
}

impl Host {
    unsafe fn new() -> Self {
        let engine = abreast_engine_new();
        let fields = [field(c"float32 x", offset_of!(Unit, x), 4), field(c"int16 health", offset_of!(Unit, health), 2)];
        let description = Description {
            name: c"Unit".as_ptr(),
            size: size_of::<Unit>(),
            align: align_of::<Unit>(),
            fields: fields.as_ptr(),
            field_count: fields.len(),
            defaults: std::ptr::from_ref(&NEW_UNIT).cast(),
        };
        succeeds(abreast_bind_struct(engine, &description));
        succeeds(abreast_engine_set_threads(engine, 3));
        Self { engine, script: null_mut() }
    }

    #[track_caller]
    unsafe fn running(source: &str) -> Self {
        let mut host = Self::new();
        host.start(source);
        host
    }

    unsafe fn try_to_compile(&self, source: &str, program: &mut *mut Program) -> *mut Error {
        abreast_compile(self.engine, c"a.ab".as_ptr(), source.as_ptr().cast(), source.len(), program)
    }

    #[track_caller]
    unsafe fn compile(&self, source: &str) -> *mut Program {
        let mut program = null_mut();
        succeeds(self.try_to_compile(source, &mut program));
        program
    }

    #[track_caller]
    unsafe fn instantiate(&mut self, source: &str, limits: Limits, context: *mut c_void) {
        abreast_script_free(self.script);
        let program = self.compile(source);
        succeeds(abreast_script_new(program, &limits, context, &mut self.script));
        abreast_program_free(program);
    }

    #[track_caller]
    unsafe fn start(&mut self, source: &str) {
        self.instantiate(source, Limits::default(), null_mut());
        succeeds(abreast_script_run(self.script));
    }

    unsafe fn try_to_call(&self, declaration: &str, arguments: &[Value], result: *mut Value) -> *mut Error {
        let (declaration, mut function) = (CString::new(declaration).unwrap(), null_mut());
        let mut error = abreast_script_function(self.script, declaration.as_ptr(), &mut function);
        if error.is_null() {
            error = abreast_script_call(self.script, function, arguments.as_ptr(), arguments.len(), result);
        }
        abreast_function_free(function);
        error
    }

    #[track_caller]
    unsafe fn call(&self, declaration: &str, arguments: &[Value]) -> Value {
        let mut result = abreast_int(-1);
        succeeds(self.try_to_call(declaration, arguments, &mut result));
        result
    }

    unsafe fn error_of(&self, declaration: &str, arguments: &[Value]) -> *mut Error {
        self.try_to_call(declaration, arguments, &mut abreast_none())
    }

    #[track_caller]
    unsafe fn get(&self, declaration: &CStr) -> Value {
        let mut value = abreast_none();
        succeeds(abreast_script_get(self.script, declaration.as_ptr(), &mut value));
        value
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        unsafe {
            abreast_engine_free(self.engine);
            abreast_script_free(self.script);
        }
    }
}
