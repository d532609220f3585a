//! Reads the declarations by which a host names things: `float speed`, or `void tick(array<Unit>& units, float dt)`.
//!
//! They are the part of the script's syntax that names the types which can cross. The compiler's parser is not used,
//! since it needs the table of the library's names, which each new binding discards.

use abreast_compiler::syntax::KEYWORDS;
use abreast_vm::host::{Handed, HostSignature};

use crate::error::Failure;
use crate::types::{Plain, Structs, Type};

const DEEPEST_TYPE: u32 = 16;

pub struct Parameter {
    pub ty: Type,
    pub handed: Handed,
}

pub struct Prototype {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    /// The described structs that it names.
    pub structs: Vec<Plain>,
}

impl Prototype {
    pub fn signature(&self) -> HostSignature {
        let parameters = self.parameters.iter().map(|parameter| (parameter.ty.host(), parameter.handed)).collect();
        HostSignature { parameters, result: self.result.host() }
    }
}

/// A function's result, name and parameters.
pub fn function(text: &str, structs: &Structs) -> Result<Prototype, Failure> {
    parse(text, structs, Parser::prototype)
}

/// A type and a name.
pub fn variable(text: &str, structs: &Structs) -> Result<(Type, String), Failure> {
    parse(text, structs, |parser| Ok((parser.ty(0)?, parser.path()?)))
}

/// A name, which may be in a namespace.
pub fn name(text: &str) -> Result<String, Failure> {
    parse(text, &Structs::new(), Parser::path)
}

fn parse<'t, T>(
    text: &'t str,
    structs: &'t Structs,
    rule: impl FnOnce(&mut Parser<'t>) -> Result<T, String>,
) -> Result<T, Failure> {
    let mut parser = Parser { rest: text.trim(), structs, named: Vec::new() };
    let parsed = rule(&mut parser).and_then(|parsed| parser.end().map(|()| parsed));
    parsed.map_err(|problem| Failure::Usage(format!("in the declaration '{text}': {problem}")))
}

struct Parser<'t> {
    /// It never starts with a space.
    rest: &'t str,
    structs: &'t Structs,
    /// The structs that it has met.
    named: Vec<Plain>,
}

impl<'t> Parser<'t> {
    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at its end"),
            rest => format!("expected {what} before '{rest}'"),
        }
    }

    fn end(&self) -> Result<(), String> {
        if self.rest.is_empty() { Ok(()) } else { Err(format!("'{}' is left over", self.rest)) }
    }

    fn take(&mut self, symbol: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(symbol) else { return false };
        self.rest = rest.trim_start();
        true
    }

    fn expect(&mut self, symbol: &str) -> Result<(), String> {
        if self.take(symbol) { Ok(()) } else { Err(self.expected(&format!("'{symbol}'"))) }
    }

    /// It is empty if no word comes next.
    fn next_word(&self) -> &'t str {
        let end = self.rest.find(|character: char| character != '_' && !character.is_ascii_alphanumeric());
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    fn take_word(&mut self, word: &str) -> bool {
        self.next_word() == word && self.take(word)
    }

    fn path(&mut self) -> Result<String, String> {
        let mut words = Vec::new();
        loop {
            let word = self.next_word();
            if word.is_empty() || word.as_bytes()[0].is_ascii_digit() || KEYWORDS.contains(&word) {
                return Err(self.expected("a name"));
            }
            self.take(word);
            words.push(word);
            if !self.take("::") {
                return Ok(words.join("::"));
            }
        }
    }

    /// One or more items, with commas between them.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn ty(&mut self, depth: u32) -> Result<Type, String> {
        if depth > DEEPEST_TYPE {
            return Err(format!("a type can nest at most {DEEPEST_TYPE} deep"));
        }
        let word = self.next_word();
        if let Some(scalar) = Plain::scalar(word) {
            self.take(word);
            return Ok(Type::Scalar(scalar));
        }
        if self.take_word("string") {
            return Ok(Type::String);
        }
        if ["array", "map", "optional", "tuple"].contains(&word) {
            self.take(word);
            self.expect("<")?;
            let arguments = self.list(|parser| parser.ty(depth + 1))?;
            self.expect(">")?;
            return container(word, arguments);
        }
        let name = self.path().map_err(|_| self.expected("a type"))?;
        let Some(found) = self.structs.get(&name) else {
            return Err(format!("'{name}' is no described struct, and no other type that can cross to C"));
        };
        self.named.push(found.clone());
        Ok(Type::Struct(found.clone()))
    }

    fn parameter(&mut self) -> Result<Parameter, String> {
        let is_const = self.take_word("const");
        let ty = self.ty(0)?;
        let is_written = self.take("&") && !is_const;
        // Its name is only for the reader.
        self.take(self.next_word());
        let handed = match (&ty, is_written) {
            (Type::Array { .. } | Type::Struct(_), true) => Handed::LentToWrite,
            (_, true) => {
                return Err(format!("only a struct, or an array of numbers or structs, can be written, and not {ty}"));
            }
            (Type::Array { .. }, false) => Handed::Lent,
            (_, false) => Handed::Copied,
        };
        Ok(Parameter { ty, handed })
    }

    fn prototype(&mut self) -> Result<Prototype, String> {
        let result = if self.take_word("void") { Type::Void } else { self.ty(0)? };
        let name = self.path()?;
        self.expect("(")?;
        let parameters = if self.rest.starts_with(')') { Vec::new() } else { self.list(Self::parameter)? };
        self.expect(")")?;
        Ok(Prototype { name, parameters, result, structs: std::mem::take(&mut self.named) })
    }
}

fn container(name: &str, arguments: Vec<Type>) -> Result<Type, String> {
    let is_key = |ty: &Type| match ty {
        Type::Scalar(scalar) => !scalar.name.starts_with("float"),
        _ => matches!(ty, Type::String),
    };
    match (name, &arguments[..]) {
        ("array", [element]) => Ok(Type::array_of(element.clone())),
        ("map", [key, value]) if is_key(key) => Ok(Type::Map(Box::new(key.clone()), Box::new(value.clone()))),
        ("map", [key, _]) => Err(format!("the key of a map must be an int, a bool or a string, and not {key}")),
        ("optional", [Type::Optional(_)]) => Err("an optional cannot hold an optional".to_owned()),
        ("optional", [value]) => Ok(Type::Optional(Box::new(value.clone()))),
        ("tuple", [_, _, ..]) => Ok(Type::Tuple(arguments)),
        _ => Err(format!("'{name}' does not take {} type arguments", arguments.len())),
    }
}
