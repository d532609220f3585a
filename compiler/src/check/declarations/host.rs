//! The host's part of a program: its declarations, calls of its functions, its properties, and what it may call.

use crate::check::calls::call::Receiver;
use crate::check::{Checker, unknown};
use crate::diagnostic::Code;
use crate::id::HostId;
use crate::interface::{CELL, HostKind, HostType, Library, MemberKind, Operation};
use crate::resolve::{Declared, DeclaredId, Entry, LIBRARY, Overloads, Source, Symbol};
use crate::source::Span;
use crate::syntax::ast::{FunctionKind, Name};
use crate::typed::visit::Node;
use crate::typed::{Callee, Expr, ExprKind};
use crate::types::{ClassId, ClassKind, FixedLayout, Passing, Signature, Type, TypeId};

/// The size of what a cell holds: a wide pointer.
const CELL_SIZE: u32 = 16;

impl<'a> Checker<'a> {
    /// The machine knows these classes whether or not a script names them.
    pub fn declare_opaque_classes(&mut self) {
        for host in &self.interface.classes {
            match host.kind {
                HostKind::Opaque { size, is_generator } => {
                    let class = self.declare_opaque(&host.name, ClassKind::Opaque, size);
                    self.out.generator =
                        self.out.generator.or(is_generator.then_some(self.out.types.classes[class].value));
                }
                HostKind::Object if self.out.types.cell.is_none() => {
                    let cell = self.declare_opaque(CELL, ClassKind::Cell, CELL_SIZE);
                    self.out.types.cell = Some(self.out.types.classes[cell].value);
                }
                _ => {}
            }
        }
    }

    fn declare_opaque(&mut self, path: &'a str, kind: ClassKind, size: u32) -> ClassId {
        let class = self.add_class(path.to_owned(), kind, Span::default(), false, LIBRARY);
        self.out.types.classes[class].opaque_size = size.next_multiple_of(8);
        let Some((scope, name)) = self.names.library_home(path) else { return class };
        if let Some(Symbol::Functions(constructors)) = self.member(scope, name) {
            self.classes[class].constructors = constructors;
        }
        let symbol = Symbol::Type(self.out.types.classes[class].value);
        self.names.scopes[scope].symbols.insert(name, Entry { symbol, span: Library::nowhere() });
        class
    }

    /// Gives a class that stands for a struct of the host's the layout of that.
    pub fn fix_layout(&mut self, id: ClassId) {
        let Some(host) = self.out.types.classes[id].host.map(|host| &self.interface.classes[host]) else { return };
        let &HostKind::Struct { size, align, ref fields, has_hidden } = &host.kind else { return };
        let types: Vec<_> = fields.iter().map(|field| self.host_type(&field.ty)).collect();
        let is_default = |function: &crate::interface::HostFunction| {
            function
                .member
                .as_ref()
                .is_some_and(|member| member.kind == MemberKind::Default && member.class == host.key)
        };
        let hidden = self.interface.functions.entries().find(|(_, function)| has_hidden && is_default(function));
        let class = &mut self.out.types.classes[id];
        let declared = fields.iter().map(|field| &field.name).zip(types);
        if !class.fields.iter().map(|field| (&field.name, Some(field.ty))).eq(declared) {
            let (span, message) =
                (class.span, format!("the host's '{}' has other fields than the library's", host.name));
            self.error(Code::InvalidBindings, span, message);
            return;
        }
        class.fields.iter_mut().zip(fields).for_each(|(own, field)| own.offset = field.offset);
        class.fixed = Some(FixedLayout { size, align, hidden: hidden.map(|found| found.0) });
    }

    /// `None` stands for [`HostType::Any`].
    pub fn host_type(&mut self, ty: &HostType) -> Option<TypeId> {
        let ty = match ty {
            HostType::Array(element) => Type::Array(self.host_type(element)?),
            HostType::Map(key, value) => Type::Map(self.host_type(key)?, self.host_type(value)?),
            HostType::Coroutine(yields) => Type::Coroutine(self.host_type(yields)?),
            HostType::Optional(value) => {
                let value = self.host_type(value)?;
                return Some(self.optional_of(value, Library::nowhere()));
            }
            HostType::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.host_type(part)).collect::<Option<_>>()?;
                return Some(self.tuple_of(parts, Library::nowhere()));
            }
            HostType::Cell => Type::Shared(self.out.types.cell?),
            HostType::Function(parameters, result) => {
                let parameters = parameters.iter().map(|ty| Some((self.host_type(ty)?.as_read(), Passing::Value)));
                let parameters = parameters.collect::<Option<_>>()?;
                Type::Function(Signature { parameters, result: self.host_type(result)?.as_read() })
            }
            HostType::Class(key) => {
                let home = self.names.library_home(self.interface.class(key).map_or(key, |class| &class.name));
                return Some(match home.and_then(|(scope, name)| self.member(scope, name)) {
                    Some(Symbol::Type(ty)) => ty,
                    Some(Symbol::Enum(declared)) => self.enum_type(declared),
                    Some(Symbol::Class(template)) => self.instantiate_class(template, Vec::new(), Span::default()),
                    _ => TypeId::UNKNOWN,
                });
            }
            _ => return ty.plain(),
        };
        Some(self.out.types.intern(ty))
    }

    /// Makes every type of the host's, which may lend or pass what the script never names.
    pub fn make_host_types(&mut self) {
        for host in &self.interface.classes {
            let ty = self.host_type(&HostType::Class(host.key.clone())).unwrap_or(TypeId::UNKNOWN);
            self.out.types.hosted.push(ty);
            // The host may put one in any `var` that it fills.
            if !matches!(host.kind, HostKind::Opaque { .. }) {
                self.tables.note_dynamic(ty);
            }
        }
    }

    /// What a member of a host's class does: it calls a function that has no name.
    pub fn forward_to_host(&mut self, host: HostId, arguments: Vec<Expr>, span: Span) -> Expr {
        let declared = self.names.functions.push(Declared::new(Source::Host(host), LIBRARY, None));
        self.call(&Overloads::from_iter([declared]), &[], Receiver::None, arguments, span)
    }

    pub fn host_call(&mut self, host: HostId, written: &[TypeId], arguments: Vec<Expr>, span: Span) -> Expr {
        let function = &self.interface.functions[host];
        let result = self.host_type(&function.result).or(written.first().copied()).unwrap_or(TypeId::UNKNOWN);
        let pass = |(argument, (ty, _)): (Expr, &(HostType, Passing))| {
            if self.interface.is_object(ty) { self.cell_of(argument) } else { argument }
        };
        let mut operands = arguments.into_iter().zip(&function.parameters).map(pass).collect::<Vec<_>>().into_iter();
        let mut next = || operands.next().unwrap_or_else(|| unknown(span));
        match function.operation {
            Some(Operation::Unary(operation)) => self.unary(operation, Expr { span, ..next() }, result),
            Some(Operation::Binary(operation)) => self.binary(operation, next(), next(), result),
            None => Expr::new(ExprKind::Call(Callee::Host(host), operands.collect(), span), result, span),
        }
    }

    /// The cell behind an instance of a host's class, or of one that derives from that.
    fn cell_of(&mut self, instance: Expr) -> Expr {
        let instance = if let ExprKind::Retype(inner) = instance.kind { *inner } else { instance };
        let (Some(class), Some(cell)) = (self.out.types.class_of(instance.ty), self.out.types.cell) else {
            return instance;
        };
        self.complete(class);
        let handle = self.out.types.classes[class].fields[0].ty;
        self.object_of(instance).wrap(|object| ExprKind::Field(object, 0), handle).wrap(ExprKind::Deref, cell)
    }

    /// The getter or the setters of a property of a host's object.
    fn accessors(&mut self, ty: TypeId, name: &str, kind: FunctionKind) -> Option<Overloads> {
        let class = self.class_behind(ty)?;
        self.complete(class);
        let all = self.classes[self.out.types.root_of(class)].accessors.iter().copied();
        let is_wanted = |&id: &DeclaredId| {
            self.names.functions[id].ast().is_some_and(|ast| ast.kind == kind && ast.name.text == name)
        };
        Some(all.filter(is_wanted).collect::<Overloads>()).filter(|set| !set.is_empty())
    }

    /// Reads a property of a host's object, if it has one of that name.
    pub fn property(&mut self, object: &Expr, name: &Name) -> Option<Expr> {
        let getters = self.accessors(object.ty, &name.text, FunctionKind::Getter)?;
        self.record(name, &Entry { symbol: Symbol::Functions(getters.clone()), span: Library::nowhere() });
        Some(self.call(&getters, &[], Receiver::Exact(object.clone()), Vec::new(), name.span))
    }

    /// If the target of an assignment is a property, stores what `value` makes of a read of it.
    pub fn store_property(&mut self, target: &Expr, value: impl FnOnce(&mut Self, Expr) -> Expr) -> Option<Expr> {
        let ExprKind::Call(Callee::Function(function), arguments, span) = &target.kind else { return None };
        let getter = self.names.functions[self.instances[*function].declared.as_ref()?.0].ast()?;
        if getter.kind != FunctionKind::Getter {
            return None;
        }
        let (object, name) = (arguments.first()?.clone(), Name { text: getter.name.text.clone(), span: *span });
        let Some(setters) = self.accessors(object.ty, &name.text, FunctionKind::Setter) else {
            return Some(self.error(Code::NotWritable, target.span, format!("the property '{name}' can only be read")));
        };
        let store = |checker: &mut Self, object: Expr| {
            let current = checker.property(&object, &name).unwrap_or_else(|| unknown(*span));
            let value = value(checker, current);
            checker.call(&setters, &[], Receiver::Exact(object), vec![value], *span)
        };
        let mut runs_code = false;
        Node::Expr(&object).walk(&mut |node| {
            use ExprKind::{Assign, Builtin, Call, Update};
            runs_code |= matches!(node, Node::Expr(Expr { kind: Call(..) | Assign(..) | Update(_) | Builtin(..), .. }));
        });
        // Code that finds the object runs once. A copy of what it found shares the host's object.
        Some(if runs_code { self.with(self.whole(object), store) } else { store(self, object) })
    }

    /// Lists the functions that the host can call by name.
    pub fn export_functions(&mut self) {
        let is_exported = |instance: &super::functions::Instance| {
            instance.is_root
                && instance.declared.as_ref().is_some_and(|(id, _)| self.names.functions[*id].class.is_none())
        };
        let exported = self.instances.all.entries().filter(|(_, instance)| is_exported(instance)).map(|entry| entry.0);
        self.out.exports = exported.filter(|&id| !self.out.functions[id].returns_reference).collect();
    }
}
