//! Display text: the one form that serves `print`, `to_string`, templates, `+` and `join`.
//!
//! The text goes into a script string, so the memory cap bounds it. A `to_string` method may change what is
//! being shown, so where there is one, the walk keeps what it enters in a lease.

use abreast_compiler::ir::BYTES_IN_A_STEP;
use abreast_compiler::syntax::format::FormatSpec;
use abreast_compiler::types::{ClassKind, Structure, Type, TypeId};
use hashbrown::HashSet;

use super::compare::Number;
use super::format::{common_number_text, needs_number, number_text, padding, scalar_text};
use super::walk::{Parts, STEP_WEIGHT};
use super::{Outcome, Place, Runner, Typed, Values, held_by, object_of};
use crate::memory::{Address, Block};

/// A value whose parts are being shown.
struct Open {
    parts: Parts,
    shown: usize,
    closing: &'static [u8],
    /// The handle's object that this is.
    object: Option<Block>,
    /// The walk came here through a `var`, so no verdict has looked at the handles from here on.
    is_dynamic: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// As `print` shows it.
    Plain,
    /// As it is shown inside another value.
    Quoted,
    /// The same with no `to_string` method, where the compiler counts on no script code running.
    QuotedFields,
}

struct Display {
    calls_methods: bool,
    string: Address,
    open: Vec<Open>,
    on_path: HashSet<Block>,
    lease: u64,
}

impl<R: Runner> Values<'_, R> {
    /// Appends a value's display text to the string at an address.
    #[inline]
    pub unsafe fn append(&mut self, string: Address, value: Place) -> Outcome {
        match value.ty {
            TypeId::STRING => self.append_bytes(string, value.address.block().bytes()),
            TypeId::CHAR => self.append_bytes(string, &[value.address.read()]),
            TypeId::INT => {
                self.append_bytes(string, itoa::Buffer::new().format(value.address.read::<u64>() as i64).as_bytes())
            }
            TypeId::VAR if super::text::append_var(self.allocator(), string, value.address) => Ok(()),
            ty if self.types.is_scalar(ty) => self.append_scalar(string, value),
            _ => self.with_text(value, Style::Plain, |values, text| values.append_bytes(string, text)),
        }
    }

    unsafe fn append_scalar(&mut self, string: Address, value: Place) -> Outcome {
        let mut text = std::mem::take(&mut self.store().text);
        text.clear();
        scalar_text(self.types, value.ty, value.scalar(self.types), &mut text);
        let outcome = self.append_bytes(string, &text);
        self.store().text = text;
        outcome
    }

    pub unsafe fn append_formatted(&mut self, string: Address, value: Place, spec: &FormatSpec) -> Outcome {
        let held = held_by(self.types, value);
        if held.ty == TypeId::STRING && !needs_number(spec) {
            let text = held.address.block().bytes();
            self.runner.take_steps(text.len() as u64 / BYTES_IN_A_STEP)?;
            return self.append_padded(string, text, spec, false);
        }
        // A char or an enum is a number only if the spec asks for one.
        let is_plain_number =
            matches!(held.ty.as_read(), TypeId::INT | TypeId::UINT64 | TypeId::FLOAT | TypeId::FLOAT32);
        let number = Number::of(self.types, held).filter(|_| is_plain_number || needs_number(spec));
        let mut room = [0; _];
        if let Some(text) = number.and_then(|number| common_number_text(number, spec, &mut room)) {
            return self.append_padded(string, text, spec, true);
        }
        self.with_text(value, Style::Plain, |values, plain| {
            let mut digits = Vec::new();
            let text = match number.map(|number| number_text(number, spec, plain, &mut digits)) {
                Some(Some(())) => &digits,
                None if !needs_number(spec) || held.ty == TypeId::NULL => plain,
                _ => return Err(values.fail(format!("this format does not suit {}", values.types.name(held.ty)))),
            };
            values.append_padded(string, text, spec, number.is_some() || needs_number(spec))
        })
    }

    #[inline]
    unsafe fn append_padded(&mut self, string: Address, text: &[u8], spec: &FormatSpec, is_number: bool) -> Outcome {
        let [before, after] = padding(text, spec, is_number);
        self.append_repeated(string, spec.fill, before)?;
        self.append_bytes(string, text)?;
        self.append_repeated(string, spec.fill, after)
    }

    #[inline]
    unsafe fn append_repeated(&mut self, string: Address, fill: char, mut count: usize) -> Outcome {
        const PIECE: usize = 16;
        while count > 0 {
            let some = if fill.is_ascii() { count.min(PIECE) } else { 1 };
            let mut piece = [fill as u8; PIECE];
            let length = fill.encode_utf8(&mut piece).len();
            self.append_bytes(string, &piece[..some * length])?;
            count -= some;
        }
        Ok(())
    }

    /// A value as it would be shown inside another.
    pub unsafe fn quoted_text(&mut self, value: Place) -> Outcome<String> {
        self.with_text(value, Style::Quoted, |_, text| Ok(String::from_utf8_lossy(text).into_owned()))
    }

    /// The same for a key that a lookup has missed.
    pub unsafe fn key_text(&mut self, key: Place) -> Outcome<String> {
        self.with_text(key, Style::QuotedFields, |_, text| Ok(String::from_utf8_lossy(text).into_owned()))
    }

    /// A value as `print` would show it.
    pub unsafe fn display_text(&mut self, value: Place) -> Outcome<String> {
        self.with_text(value, Style::Plain, |_, text| Ok(String::from_utf8_lossy(text).into_owned()))
    }

    unsafe fn with_text<T>(
        &mut self,
        value: Place,
        style: Style,
        then: impl FnOnce(&mut Self, &[u8]) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut string = [Block::empty().to_word()];
        let string = Address::of(&mut string);
        let shown = self.with_walk_lease(self.shapes.has_display_methods, |values, lease| {
            let calls_methods = style != Style::QuotedFields;
            let mut display = Display { calls_methods, string, open: Vec::new(), on_path: HashSet::new(), lease };
            values.show_all(&mut display, value, style != Style::Plain)
        });
        let paid = shown.and_then(|()| self.runner.take_steps(string.block().length() / BYTES_IN_A_STEP));
        let outcome = paid.and_then(|()| then(self, string.block().bytes()));
        self.release(string.block(), TypeId::STRING);
        outcome
    }

    unsafe fn show_all(&mut self, display: &mut Display, value: Place, is_quoted: bool) -> Outcome {
        let (types, string) = (self.types, display.string);
        self.show(display, value, is_quoted)?;
        while let Some(open) = display.open.last_mut() {
            self.runner.spend(STEP_WEIGHT)?;
            self.runner.take_steps(1)?;
            let Some(part) = open.parts.next(types) else {
                self.append_bytes(string, open.closing)?;
                if let Some(object) = display.open.pop().and_then(|open| open.object) {
                    display.on_path.remove(&object);
                }
                continue;
            };
            let is_value = matches!(open.parts, Parts::Entries { .. }) && open.shown % 2 == 1;
            self.append_bytes(
                string,
                if is_value {
                    b": "
                } else if open.shown > 0 {
                    b", "
                } else {
                    b""
                },
            )?;
            if let Parts::Fields { class, .. } = open.parts
                && types.classes[class].structure != Structure::Tuple
            {
                self.append_bytes(string, types.classes[class].fields[open.shown].name.as_bytes())?;
                self.append_bytes(string, b": ")?;
            }
            open.shown += 1;
            self.show(display, part, true)?;
        }
        Ok(())
    }

    /// Shows a value that has no parts, or opens one that has.
    unsafe fn show(&mut self, display: &mut Display, value: Place, is_quoted: bool) -> Outcome {
        let (types, string) = (self.types, display.string);
        let is_dynamic =
            value.through_optionals(types).ty == TypeId::VAR || display.open.last().is_some_and(|open| open.is_dynamic);
        let mut object = None;
        self.keep_entered(display.lease, value);
        let mut value = held_by(types, value);
        if let Type::Shared(_) | Type::Weak(_) = types[value.ty] {
            let block = value.address.block();
            let is_null = if let Type::Weak(_) = types[value.ty] { block.has_expired() } else { block.is_null() };
            if is_null || display.on_path.contains(&block) {
                return self.append_bytes(string, if is_null { b"null" } else { b"<cycle>" });
            }
            if is_dynamic {
                self.runner.check_may_follow(block, false)?;
            }
            (object, value) = (Some(block), object_of(block));
            if let Some(handle) = self.shapes.any_handle {
                self.keep(display.lease, block, handle, false);
            }
        }
        let (opening, closing): (&[u8], &'static [u8]) = match types[value.ty] {
            Type::String if is_quoted => return self.append_quoted(string, value.address.block().bytes(), b'"'),
            Type::Char if is_quoted => return self.append_quoted(string, &[value.address.read()], b'\''),
            Type::Array(_) => (b"[", b"]"),
            Type::Map(..) => (b"{", b"}"),
            Type::Function(_) | Type::Coroutine(_) if value.address.block().is_null() => {
                return self.append_bytes(string, b"null");
            }
            Type::Function(_) | Type::Coroutine(_) => {
                return self.append_bytes(string, format!("<{}>", types.name(value.ty)).as_bytes());
            }
            Type::Object(_) if types.is_tuple(value.ty) => (b"(", b")"),
            Type::Object(_) if let Some(member) = value.member(types) => {
                self.append_bytes(string, member.name.as_bytes())?;
                if member.payload.is_empty() {
                    return Ok(());
                }
                (b"(", b")")
            }
            Type::Object(class) => match (&types.classes[class], types.classes[class].hooks.display) {
                (_, Some(method)) if display.calls_methods => {
                    return self.show_by_method(string, method, value.address);
                }
                (class, _) if class.kind == ClassKind::Error => {
                    return self.append(string, value.address.typed(TypeId::STRING));
                }
                (class, _) if class.kind != ClassKind::Script => {
                    return self.append_bytes(string, format!("<{}>", class.name).as_bytes());
                }
                (class, _) => {
                    self.append_bytes(string, class.name.as_bytes())?;
                    (b"{", b"}")
                }
            },
            _ => return self.append(string, value),
        };
        display.on_path.extend(object);
        display.open.extend(Parts::visible(types, value).map(|parts| Open {
            parts,
            shown: 0,
            closing,
            object,
            is_dynamic,
        }));
        self.append_bytes(string, opening)
    }

    unsafe fn show_by_method(
        &mut self,
        string: Address,
        method: abreast_compiler::ir::FuncId,
        object: Address,
    ) -> Outcome {
        let mut result = [0];
        let text = Address::of(&mut result);
        self.runner.call_method(method, &[text.to_word(), object.to_word()])?;
        let outcome = self.append_bytes(string, text.block().bytes());
        self.release(text.block(), TypeId::STRING);
        outcome
    }

    /// Text inside another value is shown as a literal that means it.
    unsafe fn append_quoted(&mut self, string: Address, text: &[u8], quote: u8) -> Outcome {
        let is_special = |byte: u8| {
            byte == quote || byte == b'\\' || byte.is_ascii_control() || (quote == b'\'' && !byte.is_ascii())
        };
        self.append_bytes(string, &[quote])?;
        for piece in text.split_inclusive(|&byte| is_special(byte)) {
            match piece.split_last() {
                Some((&last, plain)) if is_special(last) => {
                    self.append_bytes(string, plain)?;
                    self.append_bytes(
                        string,
                        &if last == 0 { b"\\0".to_vec() } else { last.escape_ascii().collect() },
                    )?;
                }
                _ => self.append_bytes(string, piece)?,
            }
        }
        self.append_bytes(string, &[quote])
    }
}
