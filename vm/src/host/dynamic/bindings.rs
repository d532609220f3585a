//! What the host has declared, and the functions and classes that stand behind those declarations.

use std::any;
use std::sync::{Arc, OnceLock};

use abreast_compiler::arith::Unary;
use abreast_compiler::id::Table;
use abreast_compiler::interface::{
    self, HostClass, HostEffect, HostId, HostKind, HostType, Interface, LanguageItem, Library, Operation,
};
use abreast_compiler::syntax::LibraryModule;
use abreast_compiler::types::{Passing, TypeId};

use super::{Call, declared};
use crate::execute::{HostFunction, Machine, Operands, RustClass};
use crate::value::Outcome;

/// What scripts can use of their host. Copies are cheap, and a change to one leaves the others alone.
#[derive(Clone, Default)]
pub struct Bindings {
    pub(in crate::host) interface: Arc<Interface>,
    /// The table of the names in the interface. The first compile makes it, and any change discards it.
    library: OnceLock<Arc<Library>>,
    pub(crate) functions: Table<HostId, Arc<dyn HostFunction>>,
    /// One for each class of the interface.
    pub(crate) classes: Vec<RustClass>,
    /// The Rust types that the host lends as its world.
    pub(in crate::host) worlds: Vec<any::TypeId>,
}

/// The closure is only ever called with the operands that its declaration asks for.
pub fn host_function(closure: impl Fn(&Call<'_>) -> Outcome<u64> + Send + Sync + 'static) -> Arc<dyn HostFunction> {
    struct Bound<F>(F);
    impl<F: Fn(&Call<'_>) -> Outcome<u64> + Send + Sync> HostFunction for Bound<F> {
        unsafe fn call(&self, machine: &mut Machine<'_>, operands: Operands<'_>, types: &[TypeId]) -> Outcome<u64> {
            self.0(&Call::new(machine, operands, types))
        }
    }
    Arc::new(Bound(closure))
}

impl Bindings {
    pub fn interface(&self) -> &Arc<Interface> {
        &self.interface
    }

    pub fn library(&self) -> &Library {
        self.library.get_or_init(|| Arc::new(Library::new(self.interface.clone())))
    }

    pub(in crate::host) fn change_interface(&mut self) -> &mut Interface {
        self.library.take();
        Arc::make_mut(&mut self.interface)
    }

    /// A function takes the place of one that no call could tell from it.
    pub(in crate::host) fn add(&mut self, new: interface::HostFunction, function: Arc<dyn HostFunction>) -> &mut Self {
        self.library.take();
        let declared = &mut Arc::make_mut(&mut self.interface).functions;
        let is_same = |old: &interface::HostFunction| {
            (&old.name, &old.member, &old.type_argument) == (&new.name, &new.member, &new.type_argument)
                && old
                    .parameters
                    .iter()
                    .map(|parameter| &parameter.0)
                    .eq(new.parameters.iter().map(|parameter| &parameter.0))
                && (old.result == HostType::Any) == (new.result == HostType::Any)
        };
        match declared.ids().find(|&id| is_same(&declared[id])) {
            Some(id) => (declared[id], self.functions[id]) = (new, function),
            None => _ = (declared.push(new), self.functions.push(function)),
        }
        self
    }

    /// Adds a class for the Rust type with this id, and gives its number.
    pub(in crate::host) fn push_class(&mut self, id: any::TypeId, name: &str, key: String, kind: HostKind) -> usize {
        // A class is found by its name or its key. Each key of a Rust type has a space, so no name can pass for one.
        assert!(!name.contains(' '), "'{name}' is no name for a class");
        self.change_interface().classes.push(HostClass { name: name.to_owned(), key, kind });
        self.classes.push(RustClass { id, clone: None, codec: None });
        self.classes.len() - 1
    }

    /// Declares what another host has bound, so that scripts can be checked against it. Calling any of it raises.
    ///
    /// It is an error, and nothing is declared, if no host could have bound it.
    pub fn declare_only(&mut self, mut declared: Interface) -> Result<&mut Self, String> {
        declared::make_harmless(&mut declared)?;
        for function in declared.functions.into_vec() {
            self.add(function, host_function(|call| Err(call.fail("this function is declared, and not bound"))));
        }
        for _ in &declared.classes {
            self.classes.push(RustClass { id: any::TypeId::of::<RustClass>(), clone: None, codec: None });
        }
        self.library.take();
        let interface = Arc::make_mut(&mut self.interface);
        interface.classes.extend(declared.classes);
        interface.constants.extend(declared.constants);
        Ok(self)
    }

    /// Names an instruction, so that a call costs no more than an operator does. All its operands have one type.
    ///
    /// # Panics
    /// If the instruction does not take and give these types.
    pub fn operation(&mut self, name: &str, operation: Operation, operand: HostType, result: HostType) -> &mut Self {
        assert!(has_types(operation, &operand, &result), "'{name}' is declared with the wrong types");
        let parameters = vec![(operand, Passing::Value); if let Operation::Unary(_) = operation { 1 } else { 2 }];
        let declaration = interface::HostFunction {
            operation: Some(operation),
            ..interface::HostFunction::new(name, parameters, result, HostEffect::Pure)
        };
        let apply = move |call: &Call<'_>| {
            let result = match operation {
                Operation::Unary(operation) => operation.apply(call.next_word()),
                Operation::Binary(operation) => operation.apply(call.next_word(), call.next_word()),
            };
            result.map_err(|fault| call.machine(|machine| machine.fault(fault)))
        };
        self.add(declaration, host_function(apply))
    }

    /// Tells the compiler that the functions which have been bound under a name are a language item.
    ///
    /// # Safety
    /// They must do just what that item says.
    pub unsafe fn mark(&mut self, name: &str, item: LanguageItem) -> &mut Self {
        let Interface { functions, items, .. } = self.change_interface();
        items.extend(functions.entries().filter(|(_, function)| function.name == name).map(|(id, _)| (id, item)));
        self
    }

    /// Adds library code that is written in Abreast.
    ///
    /// # Safety
    /// The compiler and the machine trust such code: each language item in it must be just what its mark says.
    pub unsafe fn module(&mut self, module: LibraryModule) -> &mut Self {
        self.change_interface().modules.push(module);
        self
    }
}

fn has_types(operation: Operation, operand: &HostType, result: &HostType) -> bool {
    let (takes_floats, is_test) = match operation {
        Operation::Unary(unary) => (unary.takes_float(), matches!(unary, Unary::IsNan | Unary::IsInf)),
        Operation::Binary(binary) => (binary.takes_floats(), binary.is_comparison()),
    };
    let suits =
        if takes_floats { matches!(operand, HostType::Float | HostType::Float32) } else { *operand == HostType::Int };
    suits && result == if is_test { &HostType::Bool } else { operand }
}
