//! The host's part of a program: its declarations, calls of its functions, its properties, and what it may call.

use super::functions::{Declared, Source};
use super::names::{LIBRARY, Symbol};
use crate::check::Checker;
use crate::check::calls::call::Receiver;
use crate::check::unknown;
use crate::interface::{CELL, GETTER, HostId, HostKind, HostType, MemberKind, Operation, SETTER};
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::typed::visit::Node;
use crate::typed::{Callee, Expr, ExprKind};
use crate::types::{ClassId, ClassKind, FixedLayout, Passing, Signature, Type, TypeId};

/// The size of what a cell holds: a wide pointer.
const CELL_SIZE: u32 = 16;

impl Checker<'_> {
    pub fn declare_interface(&mut self) {
        let interface = self.interface;
        for host in &interface.classes {
            match host.kind {
                HostKind::Opaque { size, is_generator } => {
                    let ty = self.declare_opaque(&host.name, ClassKind::Opaque, size);
                    self.out.generator = self.out.generator.or(is_generator.then_some(ty));
                }
                HostKind::Object if self.out.types.cell.is_none() => {
                    let cell = self.declare_opaque(&format!("builtin::{CELL}"), ClassKind::Cell, CELL_SIZE);
                    self.out.types.cell = Some(cell);
                }
                _ => {}
            }
        }
        for constant in &interface.constants {
            let ty = self.host_type(&constant.ty).unwrap_or(TypeId::UNKNOWN);
            self.define_in_library(&constant.name, Symbol::Constant(constant.word, ty));
        }
        for (id, function) in interface.functions.entries() {
            let member = function.member.as_ref().map(|_| format!("builtin::member{}", id.0));
            let path = member.as_ref().unwrap_or(&function.name);
            let (scope, name) = self.home_of(path);
            let declared = self.declared.push(Declared::new(Source::Host(id), scope, None));
            match self.member(scope, name) {
                Some(Symbol::Type(ty)) if let Some(class) = self.out.types.class_of(ty) => {
                    self.classes[class].constructors.push(declared);
                }
                _ => self.define_in_library(path, Symbol::Functions(vec![declared])),
            }
        }
    }

    fn declare_opaque(&mut self, name: &str, kind: ClassKind, size: u32) -> TypeId {
        let class = self.add_class(name.to_owned(), kind, Span::default(), false, LIBRARY);
        self.out.types.classes[class].opaque_size = size.next_multiple_of(8);
        let ty = self.out.types.classes[class].value;
        self.define_in_library(name, Symbol::Type(ty));
        ty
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
            self.error(span, message);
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
            HostType::Cell => Type::Shared(self.out.types.cell?),
            HostType::Function(parameters, result) => {
                let parameters = parameters.iter().map(|ty| Some((self.host_type(ty)?.as_read(), Passing::Value)));
                let parameters = parameters.collect::<Option<_>>()?;
                Type::Function(Signature { parameters, result: self.host_type(result)?.as_read() })
            }
            HostType::Class(key) => {
                let (scope, name) = self.home_of(self.interface.class(key).map_or(key, |class| &class.name));
                return Some(match self.member(scope, name) {
                    Some(Symbol::Type(ty)) => ty,
                    Some(Symbol::Class(template)) => self.instantiate_class(template, Vec::new(), Span::default()),
                    _ => TypeId::UNKNOWN,
                });
            }
            _ => return ty.plain(),
        };
        Some(self.out.types.intern(ty))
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

    /// Reads a property of a host's object, if it has one of that name.
    pub fn property(&mut self, object: &Expr, name: &Name) -> Option<Expr> {
        let getter = Name { text: format!("{GETTER}{}", name.text), span: name.span };
        let Some(Symbol::Functions(mut set)) = self.methods(object.ty, &getter.text) else { return None };
        set.retain(|&id| self.sources.is_library(self.declared_span(id)));
        (!set.is_empty()).then(|| self.call(&set, &[], Receiver::Exact(object.clone()), Vec::new(), name.span))
    }

    /// If the target of an assignment is a property, stores what `value` makes of a read of it.
    pub fn store_property(&mut self, target: &Expr, value: impl FnOnce(&mut Self, Expr) -> Expr) -> Option<Expr> {
        let ExprKind::Call(Callee::Function(function), arguments, span) = &target.kind else { return None };
        let getter = Some(&self.out.functions[*function]).filter(|getter| self.sources.is_library(getter.span))?;
        let name = Name { text: getter.name.rsplit_once(&format!("::{GETTER}"))?.1.to_owned(), span: *span };
        let (object, setter) =
            (arguments.first()?.clone(), Name { text: format!("{SETTER}{}", name.text), span: *span });
        if !self.has_method(object.ty, &setter.text) {
            return Some(self.error(target.span, format!("the property '{}' can only be read", name.text)));
        }
        let store = |checker: &mut Self, object: Expr| {
            let current = checker.property(&object, &name).unwrap_or_else(|| unknown(*span));
            let value = value(checker, current);
            checker.method_call(object, &setter, &[], vec![value])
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
            instance.is_root && instance.declared.as_ref().is_some_and(|(id, _)| self.declared[*id].class.is_none())
        };
        let exported = self.instances.entries().filter(|(_, instance)| is_exported(instance)).map(|entry| entry.0);
        self.out.exports = exported.filter(|&id| !self.out.functions[id].returns_reference).collect();
    }
}
