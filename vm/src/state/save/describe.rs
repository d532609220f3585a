//! Makes the description of a program. Each type has the number of its id, and each class the layout that it has in
//! memory, so that writing a value is mostly copying it.

use std::path::Path;

use abreast_compiler::ir::Function;
use abreast_compiler::program::Program;
use abreast_compiler::source::{ImportedFile, Span};
use abreast_compiler::types::{self, ClassId, ClassKind, Structure, TypeId};
use abreast_compiler::types::{ENUM_TAG, OPTIONAL_FLAG, OPTIONAL_VALUE};
use twox_hash::XxHash3_64;

use super::containers::give_saved_names;
use super::description::{Class, Description, Enum, Field, Frame, Global, LINK, Lambda, Layout, Origin};
use super::description::{Import, Member, Passing, Signature, Stop, Ty, Type, Variants};
use super::landmark::{Landmark, Tokens};
use crate::execute::Executable;

struct Describer<'e> {
    executable: &'e Executable,
    program: &'e Program,
    tokens: Tokens<'e>,
    /// The spans of all lambdas, in order.
    lambdas: Vec<Span>,
}

pub fn describe(executable: &Executable) -> Description {
    let (program, module) = (&executable.program, &executable.program.module);
    let mut lambdas: Vec<_> =
        module.types.classes.iter().filter(|class| class.home.is_some()).map(|it| it.span).collect();
    lambdas.sort_unstable();
    let mut describer = Describer { executable, program, tokens: Tokens::new(&program.sources), lambdas };
    let global = |global: &abreast_compiler::ir::Global| Global {
        name: global.name.clone(),
        ty: Ty(global.ty.0),
        is_const: global.is_const,
        origin: if program.sources.is_library(global.span) { Origin::Library } else { Origin::Script },
    };
    let import = |file: &ImportedFile| Import {
        path: XxHash3_64::oneshot(file.path.as_bytes()),
        prefix: file.prefix.clone(),
        names: file.names.clone(),
    };
    let mut types: Vec<_> = module.types.ids().map(|ty| describer.ty(ty)).collect();
    give_saved_names(&module.types, &mut types);
    Description {
        types,
        globals: module.globals.iter().map(global).collect(),
        statements: module
            .statements
            .iter()
            .map(|&span| describer.tokens.hash_without(span, &describer.lambdas))
            .collect(),
        version: describer.tokens.version(),
        imports: program.sources.imported.iter().map(import).collect(),
    }
}

/// Where something was written. It leaves out the file's folder, which a save should not give away.
pub fn place(program: &Program, span: Span) -> String {
    let name = &program.sources.file(span.file).name;
    let name = Path::new(name).file_name().and_then(|name| name.to_str()).unwrap_or(name);
    format!("{name}:{}", program.sources.position(span))
}

impl Describer<'_> {
    fn ty(&mut self, ty: TypeId) -> Type {
        use types::Type::*;
        let types = &self.program.module.types;
        match &types[ty] {
            Void | Unknown => Type::Void,
            Null => Type::Null,
            Bool => Type::Bool,
            Char => Type::Char,
            Int => Type::Int,
            Int8 => Type::Int8,
            Int16 => Type::Int16,
            Int32 => Type::Int32,
            Uint8 => Type::Uint8,
            Uint16 => Type::Uint16,
            Uint32 => Type::Uint32,
            Uint64 => Type::Uint64,
            Float => Type::Float,
            Float32 => Type::Float32,
            String => Type::String,
            Var => Type::Var,
            Address | WideAddress => Type::Reference(types.size(ty)),
            Array(element) => Type::Array(Ty(element.0)),
            Map(key, value) => Type::Map(Ty(key.0), Ty(value.0)),
            &Boxed(class) => Type::Boxed(Ty(types.classes[class].object.0)),
            Shared(object) => Type::Shared(Ty(object.0)),
            Weak(object) => Type::Weak(Ty(object.0)),
            Coroutine(yields) => Type::Coroutine(Ty(yields.0)),
            Function(signature) => Type::Function(Box::new(describe_signature(signature))),
            &Enum(id) => {
                let (name, members) = (types.enums[id].name.clone(), types.enums[id].members.clone());
                Type::Enum(Box::new(self::Enum { name, members }))
            }
            &Object(class) => self.class(class),
        }
    }

    fn class(&mut self, id: ClassId) -> Type {
        let (module, sources) = (&self.program.module, &self.program.sources);
        let class = &module.types.classes[id];
        let layout = self.layout(class);
        match class.kind {
            ClassKind::Opaque => Type::Random,
            ClassKind::Cell => Type::HostObject,
            // No code makes a frame of a coroutine that nothing calls.
            ClassKind::Frame => {
                self.executable.resumers.get(&id).map_or(Type::Void, |&resumer| self.frame(&module.functions[resumer]))
            }
            ClassKind::Lambda => {
                let (home, place, landmark) = match &class.home {
                    Some(home) => (home.clone(), place(self.program, class.span), self.tokens.landmark(class.span)),
                    None => (class.name.clone(), String::new(), Landmark::of_name(&class.name)),
                };
                let rank = self.lambdas.partition_point(|&other| other < class.span) as u32;
                Type::Lambda(Box::new(Lambda { home, place, rank, landmark, layout }))
            }
            _ if let Some(structure) = describe_structure(class, &layout) => structure,
            ClassKind::Script | ClassKind::Error => {
                // The host may give one of the library's classes a struct of its own.
                let is_librarys = class.kind == ClassKind::Error || sources.is_library(class.span);
                let origin = match class.host {
                    Some(_) if !is_librarys || class.fixed.is_none() => Origin::Host,
                    _ if is_librarys => Origin::Library,
                    _ => Origin::Script,
                };
                let has_hidden = class.fixed.is_some_and(|fixed| fixed.hidden.is_some());
                Type::Class(Box::new(Class { name: class.name.clone(), origin, layout, has_hidden }))
            }
        }
    }

    fn layout(&self, class: &types::Class) -> Layout {
        let types = &self.program.module.types;
        let field = |field: &types::Field| {
            let ty = match types[field.ty] {
                types::Type::Shared(variable) if field.is_cell => variable,
                _ => field.ty,
            };
            Field { is_shared: field.is_cell, ..Field::new(&field.name, Ty(ty.0), field.offset) }
        };
        Layout { size: types.size(class.object), fields: class.fields.iter().map(field).collect() }
    }

    /// The locals of a stop follow each other, since where they lie in memory is the optimizer's choice.
    fn frame(&mut self, resumer: &Function) -> Type {
        let Some(frame) = &resumer.resumes else { return Type::Void };
        let mut stops = Vec::new();
        for stop in &frame.stops {
            let mut layout = Layout::default();
            for local in &stop.locals {
                let field = Field::new(&local.name, Ty(local.ty.0), layout.size);
                layout.fields.push(Field { is_shared: local.is_cell, is_argument: local.is_argument, ..field });
                layout.size += if local.is_cell { LINK } else { self.program.module.types.size(local.ty) };
            }
            let (place, landmark) = (place(self.program, stop.span), self.tokens.landmark(stop.span));
            stops.push(Stop { place, landmark, layout, is_portable: stop.is_portable });
        }
        Type::Frame(Box::new(Frame { function: resumer.name.clone(), yields: Ty(frame.yields.0), stops }))
    }
}

/// A tuple, an optional or an enum with payloads, given the layout of the class that stands for it.
fn describe_structure(class: &types::Class, layout: &Layout) -> Option<Type> {
    let payload = |name: &str, ty: TypeId, field: usize| {
        let holder = layout.fields.get(field)?;
        Some(Field { is_apart: holder.ty != Ty(ty.0), ..Field::new(name, Ty(ty.0), holder.offset) })
    };
    let member = |name: &str, fields| Member { name: name.to_owned(), layout: Layout { size: layout.size, fields } };
    let variants = |tag: usize, members| {
        Box::new(Variants { name: class.name.clone(), tag: layout.fields.get(tag).cloned(), members })
    };
    Some(match &class.structure {
        Structure::Tuple => Type::Tuple(Box::new(layout.clone())),
        &Structure::Optional(ty) => {
            let null = layout.fields.get(OPTIONAL_FLAG).map(|_| member("null", Vec::new()));
            let value = member("value", vec![payload("value", ty, OPTIONAL_VALUE)?]);
            Type::Optional(variants(OPTIONAL_FLAG, null.into_iter().chain([value]).collect()))
        }
        Structure::Enum(members) if !members.is_empty() => {
            let members = members.iter().map(|own| {
                let fields = own.payload.iter().map(|part| payload(&part.name, part.ty, part.field));
                Some(member(&own.name, fields.collect::<Option<_>>()?))
            });
            Type::PayloadEnum(variants(ENUM_TAG, members.collect::<Option<_>>()?))
        }
        _ => return None,
    })
}

fn describe_signature(signature: &types::Signature) -> Signature {
    let parameter = |&(ty, passing): &(TypeId, types::Passing)| {
        let passing = match passing {
            types::Passing::Value => Passing::Value,
            types::Passing::ConstReference => Passing::ConstReference,
            types::Passing::Reference => Passing::Reference,
        };
        (Ty(ty.0), passing)
    };
    Signature { parameters: signature.parameters.iter().map(parameter).collect(), result: Ty(signature.result.0) }
}
