//! The tables behind calls whose target depends on a type that is known only at run time: overridden methods, function
//! values, and methods of what a `var` holds.
//!
//! The whole program is known, so each table simply lists every type that can turn up. For a `var`, the call is checked
//! once for each type that a `var` can hold, as if written by hand, and the types for which it is a mistake are left out.

use hashbrown::{HashMap, HashSet};

use super::builtins::Method;
use super::call::Receiver;
use super::place_calls::PlaceCalls;
use crate::arith::Binary;
use crate::check::Checker;
use crate::check::bodies::dynamic_writes::Temporary;
use crate::check::declarations::functions::Synthetic;
use crate::diagnostic::Code;
use crate::id::{DispatchId, FuncId};
use crate::interface::LanguageItem;
use crate::resolve::{DeclaredId, SCRIPT, Symbol};
use crate::source::Span;
use crate::syntax::ast::{BinaryOperator, Name};
use crate::typed::{Builtin, Callee, Dispatch, DispatchKind, Expr, ExprKind, Purpose};
use crate::types::{ClassId, ClassKind, Field, Passing, Type, TypeId};

/// How deeply the types that come only from calls on `var`s may nest. A deeper array is taken as one of `var`s.
const MOST_NESTING: usize = 2;

/// What a table's message gains if some method that it may call takes a reference.
const BY_COPY: &str = " (a call through a var copies its arguments, so it cannot write to them)";

/// A call on a `var`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Selector {
    name: String,
    arguments: usize,
    is_const: bool,
    /// The caller drops the result, so a method that only computes one does not answer.
    is_dropped: bool,
    /// The object is a temporary, so a method that would only change it does not answer either.
    temporary: Option<Temporary>,
    /// It is no name that picks the method, but the library's mark.
    item: Option<LanguageItem>,
}

#[derive(Default)]
pub struct Tables {
    pub named_functions: HashMap<Vec<DeclaredId>, ClassId>,
    overrides: Vec<(DeclaredId, ClassId, DispatchId)>,
    override_ids: HashMap<(DeclaredId, ClassId), DispatchId>,
    selectors: Vec<(Selector, DispatchId)>,
    adapters: HashMap<(TypeId, TypeId), FuncId>,
    /// The types that a `var` can hold, in the order in which they were found.
    dynamic: Vec<TypeId>,
    dynamic_set: HashSet<TypeId>,
    conversion_targets: Vec<TypeId>,
    /// Some `var` starts as `{}`, which takes keys of any key type.
    pub has_open_map: bool,
    pub place_calls: PlaceCalls,
    /// Which type has been tried for which table.
    tried: HashSet<(DispatchId, TypeId)>,
}

impl Tables {
    pub fn note_dynamic(&mut self, ty: TypeId) {
        if !matches!(ty, TypeId::VAR | TypeId::UNKNOWN | TypeId::NULL) && self.dynamic_set.insert(ty) {
            self.dynamic.push(ty);
        }
    }

    /// The method whose overrides a table holds.
    pub fn overridden(&self, table: DispatchId) -> Option<DeclaredId> {
        self.overrides.iter().find(|known| known.2 == table).map(|known| known.0)
    }

    pub fn note_conversion_target(&mut self, ty: TypeId) {
        if !self.conversion_targets.contains(&ty) {
            self.conversion_targets.push(ty);
        }
    }
}

impl Checker<'_> {
    fn new_table(
        &mut self,
        kind: DispatchKind,
        what: String,
        parameters: Vec<(TypeId, Passing)>,
        result: TypeId,
    ) -> DispatchId {
        self.out.dispatches.push(Dispatch {
            coroutines: Vec::new(),
            uses: Vec::new(),
            kind,
            what,
            parameters,
            result,
            returns_reference: false,
            targets: Vec::new(),
        })
    }

    /// The table for a call of a method on an object of type `this`, unless no class could override it.
    pub fn override_table(&mut self, method: DeclaredId, function: FuncId, this: TypeId) -> Option<DispatchId> {
        let class = self.class_behind(this)?;
        let info = &self.out.types.classes[class];
        if info.value == info.object || self.is_generic(method) {
            return None;
        }
        if let Some(&table) = self.tables.override_ids.get(&(method, class)) {
            return Some(table);
        }
        let made = &self.out.functions[function];
        let (what, result, returns_reference) =
            (format!("method '{}'", made.name), made.result, made.returns_reference);
        let table = self.new_table(DispatchKind::Override, what, self.parameters_of(function), result);
        self.out.dispatches[table].returns_reference = returns_reference;
        self.tables.override_ids.insert((method, class), table);
        self.tables.overrides.push((method, class, table));
        Some(table)
    }

    /// The table that calls the values of a `function<>` type, or resumes those of a coroutine type.
    pub fn callable_table(&mut self, ty: TypeId) -> DispatchId {
        if let Some(known) = self.out.callables.iter().find(|known| known.0 == ty) {
            return known.1;
        }
        let mut parameters = vec![(ty, Passing::ConstReference)];
        let mut result = TypeId::BOOL;
        if let Type::Function(signature) = &self.out.types[ty] {
            parameters.extend(&signature.parameters);
            result = signature.result;
        }
        let table = self.new_table(DispatchKind::Callable, self.type_name(ty), parameters, result);
        self.out.callables.push((ty, table));
        table
    }

    /// The function through which a lambda is called as a value of a `function<>` type.
    pub fn adapter(&mut self, lambda: TypeId, ty: TypeId, span: Span) -> FuncId {
        if let Some(&known) = self.tables.adapters.get(&(lambda, ty)) {
            return known;
        }
        let table = self.callable_table(ty);
        let Dispatch { parameters, result, .. } = &self.out.dispatches[table];
        let (mut parameters, result) = (parameters.clone(), *result);
        parameters[0].0 = lambda;
        self.tables.adapters.insert((lambda, ty), self.out.functions.next_id());
        self.out.dispatches[table].targets.push((lambda, self.out.functions.next_id()));
        let set = self.functions_called_with(lambda, &parameters[1..]);
        self.synthesize(glue(span), &parameters, |checker, mut arguments| {
            let call = match (arguments.remove(0), &set) {
                (lambda, Some(set)) => checker.call_lambda(lambda, set, arguments),
                (other, None) => checker.call_value(other, arguments),
            };
            match (result, call.ty) {
                (TypeId::VOID, TypeId::VOID) => call,
                (TypeId::VOID, _) => checker.with(call, |_, _| Expr::constant(0, TypeId::VOID, span)),
                _ => checker.convert(call, result),
            }
        })
    }

    pub fn selector(&mut self, name: &str, arguments: usize, is_const: bool) -> DispatchId {
        self.table_for(Selector { name: name.to_owned(), arguments, is_const, ..Selector::default() })
    }

    /// The table of the methods that the library has marked as `item`. They only read.
    pub fn marked_selector(&mut self, item: LanguageItem, arguments: usize) -> DispatchId {
        self.table_for(Selector { arguments, is_const: true, item: Some(item), ..Selector::default() })
    }

    fn table_for(&mut self, selector: Selector) -> DispatchId {
        let Selector { ref name, arguments, is_const, is_dropped, temporary, .. } = selector;
        if let Some(known) = self.tables.selectors.iter().find(|known| known.0 == selector) {
            return known.1;
        }
        let mut parameters = vec![(TypeId::VAR, Passing::Reference)];
        parameters.resize(1 + arguments, (TypeId::VAR, Passing::Value));
        let count = crate::check::counted(arguments, "argument");
        let what = match name.as_str() {
            "operator()" => format!("cannot be called with {count}"),
            _ if is_const => format!("has no method '{name}' that takes {count} and leaves a const object as it is"),
            _ if temporary.is_some() => {
                format!("is a copy, so the work of '{name}' would be lost, or it has no such method")
            }
            _ if is_dropped => format!(
                "has no method '{name}' that takes {count} and does more than give a result, which is dropped here"
            ),
            _ => format!("has no method '{name}' that takes {count}"),
        };
        let table = self.new_table(DispatchKind::Dynamic, what, parameters, TypeId::VAR);
        self.tables.selectors.push((selector, table));
        table
    }

    pub fn dynamic_call(&mut self, object: Expr, name: &Name, arguments: Vec<Expr>) -> Expr {
        let is_const = self.is_const(&object);
        let is_dropped = self.frame.dropped_call == Some(name.span) && name.text != "operator()";
        let is_returned = self.frame.returned_call == Some(name.span) && name.text != "operator()";
        let selector = Selector {
            name: name.text.clone(),
            arguments: arguments.len(),
            is_const,
            is_dropped,
            ..Selector::default()
        };
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.convert(argument, TypeId::VAR)).collect();
        let with_object = |object: Expr| [vec![object], arguments.clone()].concat();
        let call = |table, object| {
            Expr::new(ExprKind::Call(Callee::Dispatch(table), with_object(object), name.span), TypeId::VAR, name.span)
        };
        let table = self.table_for(selector.clone());
        if !is_const && !is_dropped && self.may_return_reference(&name.text) {
            self.place_call(table, name, with_object(object))
        } else if (is_dropped || is_returned)
            && let temporary @ Some(_) = self.temporary_of(&object)
        {
            let on_copy = self.table_for(Selector { temporary, ..selector });
            self.repeatable(object, |checker, object| {
                let is_shared = checker.has_handle(object.path(), name.span);
                Expr::conditional(is_shared, call(table, object.clone()), call(on_copy, object), name.span)
            })
        } else {
            call(table, object)
        }
    }

    /// The name of the method, if an expression is a call of one on a `var`.
    pub fn dynamic_method_name(&self, expr: &Expr) -> Option<String> {
        let ExprKind::Call(Callee::Dispatch(table), ..) = expr.kind else { return None };
        self.tables.selectors.iter().find(|known| known.1 == table).map(|known| known.0.name.clone())
    }

    /// Whether an expression is `v.get(key)` on a `var`, which for a map stands for an optional.
    pub fn is_dynamic_get(&self, expr: &Expr) -> bool {
        let ExprKind::Call(Callee::Dispatch(table), ..) = expr.kind else { return false };
        let mut selectors = self.tables.selectors.iter();
        selectors.any(|(selector, own)| *own == table && selector.arguments == 1 && self.is_look_up(&selector.name))
    }

    /// Whether the library's method that looks a key up in a map has this name.
    fn is_look_up(&self, method: &str) -> bool {
        self.names.library.item(LanguageItem::LookUp).is_some_and(|(_, name)| name == method)
    }

    /// Notes the types that the host can put in a `var`, as a result, an argument or a global.
    pub fn note_host_values(&mut self) {
        let span = Span::default();
        let (list, object) = (self.out.types.array(TypeId::VAR), self.map_of(TypeId::STRING, TypeId::VAR, span));
        [TypeId::BOOL, TypeId::INT, TypeId::FLOAT, list, object]
            .into_iter()
            .for_each(|ty| self.tables.note_dynamic(ty));
    }

    /// Makes the class of the errors that the engine raises, once a script can catch one.
    pub fn note_catch(&mut self, span: Span) {
        if self.out.error_type.is_none() {
            let class = self.add_class("Error".into(), ClassKind::Error, span, false, SCRIPT);
            let fields =
                [("message", TypeId::STRING), ("file", TypeId::STRING), ("line", TypeId::INT), ("column", TypeId::INT)];
            let class = &mut self.out.types.classes[class];
            class.fields = fields.map(|(name, ty)| Field::new(name, ty)).into();
            self.out.error_type = Some(class.object);
            self.tables.note_dynamic(class.object);
        }
    }

    /// Adds to every table what the types known so far call for. That may need more types and tables.
    pub fn extend_tables(&mut self) {
        self.close_dynamic_types();
        for (method, class, table) in self.tables.overrides.clone() {
            for object in self.out.types.objects_under(class) {
                if self.tables.tried.insert((table, object)) {
                    self.add_override(method, table, object);
                }
            }
        }
        let dynamic = self.tables.dynamic.clone();
        let responders = self.responders(&dynamic);
        for (selector, table) in self.tables.selectors.clone() {
            let is_by_name = selector.item.is_none() && !selector.name.starts_with("operator");
            for ty in if is_by_name { responders.for_method(&selector.name) } else { dynamic.clone() } {
                if self.might_respond(ty, &selector) && self.tables.tried.insert((table, ty)) {
                    let thunk = self.dynamic_method(ty, &selector, table);
                    self.out.dispatches[table].targets.push((ty, thunk));
                }
            }
        }
        self.extend_place_calls();
        let targets = self.tables.conversion_targets.clone();
        for target in targets.into_iter().flat_map(|target| self.out.types.reachable(target, false)).collect::<Vec<_>>()
        {
            let Type::Function(signature) = self.out.types[target].clone() else { continue };
            for &ty in &dynamic {
                let span =
                    self.out.types.class_of(ty).map(|class| self.out.types.classes[class].span).unwrap_or_default();
                if self.accepts(ty, &signature, span) {
                    self.adapter(ty, target, span);
                }
            }
        }
    }

    /// What lies in something that a `var` holds can be read into a `var` as well, and so can what is computed from it.
    fn close_dynamic_types(&mut self) {
        if !self.tables.dynamic.is_empty() {
            [TypeId::BOOL, TypeId::INT, TypeId::FLOAT, TypeId::STRING]
                .into_iter()
                .for_each(|ty| self.tables.note_dynamic(ty));
        }
        let mut next = 0;
        while let Some(&ty) = self.tables.dynamic.get(next) {
            next += 1;
            let types = &self.out.types;
            let parts = match types[ty] {
                Type::Shared(object) => {
                    types.class_of(object).map(|class| types.objects_under(class)).unwrap_or_default()
                }
                Type::Object(class) if self.callables.contains_key(&class) => Vec::new(),
                Type::Object(class) => [types.parts(ty), vec![types.classes[class].value]].concat(),
                _ => types.parts(ty),
            };
            parts.into_iter().for_each(|part| self.tables.note_dynamic(part));
            if self.tables.has_open_map && self.can_key_open_map(ty) {
                let map = self.out.types.intern(Type::Map(ty, TypeId::VAR));
                self.tables.note_dynamic(map);
            }
        }
        self.out.types.dynamic.clone_from(&self.tables.dynamic);
    }

    /// Whether the `{}` in a `var` becomes a map with keys of this type. The keys of that are an array, and
    /// `enumerate` makes tuples of those. Each could be the key of another, so only a few levels of them count.
    fn can_key_open_map(&self, ty: TypeId) -> bool {
        let types = &self.out.types;
        let is_held_as_itself = !ty.is_storage() && types.optional_value(ty).is_none();
        ty != TypeId::CHAR && is_held_as_itself && self.nesting(ty) <= MOST_NESTING && self.unfit_for_key(ty).is_none()
    }

    /// Whether an array's method would give a type that is too deep. `chunks` and `enumerate` can be called on their own
    /// results, so those types would grow without end.
    fn would_nest_deeper(&mut self, array: &Expr, method: &Name, arguments: &[Expr]) -> bool {
        let nesting = self.nesting(array.ty);
        let is_deep = matches!(self.out.types[array.ty], Type::Array(_)) && nesting >= MOST_NESTING;
        is_deep && self.has_method(array.ty, &method.text) && {
            let (result, _) =
                self.trial(|checker| checker.method_call(array.clone(), method, &[], arguments.to_vec()).ty);
            self.nesting(result) > nesting
        }
    }

    /// How many levels of arrays, maps and tuples a type has.
    fn nesting(&self, ty: TypeId) -> usize {
        let types = &self.out.types;
        if !matches!(types[ty], Type::Array(_) | Type::Map(..)) && !types.is_tuple(ty) {
            return 0;
        }
        1 + types.parts(ty).into_iter().map(|part| self.nesting(part)).max().unwrap_or(0)
    }

    fn add_override(&mut self, method: DeclaredId, table: DispatchId, object: TypeId) {
        let Some(ast) = self.names.functions[method].ast() else { return };
        let Some(Symbol::Functions(set)) = self.methods(object, &ast.name.text) else { return };
        let own = self.with_same_parameters(&set, method).unwrap_or(method);
        let functions = [method, own].map(|id| self.instantiate(id, Vec::new(), ast.name.span));
        if let [Some(overridden), Some(function)] = functions {
            self.instances[overridden].needs.push(function);
            self.out.dispatches[table].targets.push((object, function));
        }
    }

    /// A `var` is seen through its boxes and handles, so those types never answer a call themselves.
    fn might_respond(&mut self, ty: TypeId, selector: &Selector) -> bool {
        match (&self.out.types[ty], binary_operator(selector)) {
            (Type::Boxed(_) | Type::Shared(_), _) => false,
            _ if self.out.types.optional_value(ty).is_some() => false,
            (held, _) if selector.item == Some(LanguageItem::FirstKeys) => matches!(held, Type::Map(..)),
            _ if selector.item == Some(LanguageItem::FirstElements) => {
                self.marked_method(ty, LanguageItem::Elements, Span::default()).is_some()
            }
            _ if let Some(item) = selector.item => self.marked_method(ty, item, Span::default()).is_some(),
            (Type::Function(_), _) => selector.name == "operator()",
            (Type::Object(_), _) if self.is_lambda(ty) => selector.name == "operator()",
            (Type::Object(_) | Type::Array(_), Some(_)) => true,
            (Type::Object(_), None) if matches!(selector.name.as_str(), "operator-" | "operator~") => true,
            _ => self.methods(ty, &selector.name).is_some() || self.has_method(ty, &selector.name),
        }
    }

    fn dynamic_method(&mut self, ty: TypeId, selector: &Selector, table: DispatchId) -> FuncId {
        let parameters = self.out.dispatches[table].parameters.clone();
        let span = self.out.types.class_of(ty).map(|class| self.out.types.classes[class].span).unwrap_or_default();
        self.synthesize(glue(span), &parameters, |checker, mut arguments| {
            let held = arguments.remove(0);
            let ExprKind::Local(receiver) = held.kind else { return held };
            checker.frame.locals[receiver].is_const = selector.is_const;
            let mut object = checker.whole(held.wrap(ExprKind::Narrow, ty));
            if checker.would_nest_deeper(&object, &Name { text: selector.name.clone(), span }, &arguments) {
                let loose = checker.out.types.array(TypeId::VAR);
                object = checker.convert(object, loose);
            }
            if checker.out.types[ty] == Type::Map(TypeId::STRING, TypeId::VAR)
                && checker.takes_key(ty, &selector.name)
                && let Some(key) = arguments.first_mut()
            {
                *key = checker.key_for_open_map(object.clone(), key.clone());
            }
            let call = match (binary_operator(selector), arguments.pop()) {
                (Some(operator), Some(operand)) => checker.typed_operator(operator, object, operand),
                (_, last) => {
                    arguments.extend(last);
                    match selector.name.as_str() {
                        _ if let Some(item @ (LanguageItem::FirstKeys | LanguageItem::FirstElements)) =
                            selector.item =>
                        {
                            arguments.insert(0, object);
                            checker.call_item(item, &[], arguments, span)
                        }
                        _ if let Some(marked) =
                            selector.item.and_then(|item| checker.marked_method(ty, item, span)) =>
                        {
                            checker.method_call(object, &marked, &[], arguments)
                        }
                        "operator()" => checker.call_value(object, arguments),
                        name @ ("operator-" | "operator~") => {
                            checker.call_operator(&Name { text: name.into(), span }, vec![object])
                        }
                        name => checker.method_call(object, &Name { text: name.into(), span }, &[], arguments),
                    }
                }
            };
            if selector.is_dropped && call.ty != TypeId::UNKNOWN {
                checker.check_dropped(&call, span);
            }
            // A write to what is const is a mistake, and a function with a mistake is left out of its table.
            checker.frame.locals[receiver].is_const |= (selector.is_dropped || call.ty == TypeId::VOID)
                && selector.temporary.is_some_and(|temporary| temporary.loses_writes(&checker.out.types, ty));
            if checker.protect_copied_arguments(&call, receiver)
                && !checker.out.dispatches[table].what.ends_with(BY_COPY)
            {
                checker.out.dispatches[table].what += BY_COPY;
            }
            match call.ty {
                TypeId::VOID => checker.with(call, |_, _| Expr::constant(0, TypeId::VAR, span)),
                _ => checker.convert(call, TypeId::VAR),
            }
        })
    }

    fn takes_key(&mut self, map: TypeId, method: &str) -> bool {
        matches!(self.builtin_method(map, method), Some(Method::Plain(Builtin::Contains | Builtin::Erase, ..)))
            || self.is_look_up(method)
    }

    /// An empty map in a `var` has no key of any type, so it is asked about a string instead.
    fn key_for_open_map(&mut self, map: Expr, key: Expr) -> Expr {
        let span = key.span;
        let length = Expr::builtin(Builtin::Length, vec![map], TypeId::INT, span);
        let is_empty = self.binary(Binary::Equal, length, Expr::constant(0, TypeId::INT, span), TypeId::BOOL);
        Expr::conditional(is_empty, self.convert(Expr::text("", span), TypeId::VAR), key, span)
    }

    /// An operator whose left side has a known type. An ordering needs two of a kind, and the others need a method.
    fn typed_operator(&mut self, operator: BinaryOperator, left: Expr, right: Expr) -> Expr {
        let (name, span) = (format!("operator{}", operator.symbol()), left.span);
        if name.contains(['<', '>']) && !name.contains("<<") && !name.contains(">>") {
            let right = self.convert(right, left.ty);
            return self.operate(operator, left, right, span);
        }
        match self.methods(left.ty, &name) {
            _ if self.free_operator(&name, &[left.clone(), right.clone()]).is_some() => {
                self.call_operator(&Name { text: name, span }, vec![left, right])
            }
            Some(Symbol::Functions(set)) => self.call(&set, &[], Receiver::Object(left), vec![right], span),
            _ => self.error(Code::InvalidOperands, span, "no such operator"),
        }
    }
}

fn binary_operator(selector: &Selector) -> Option<BinaryOperator> {
    let symbol = selector.name.strip_prefix("operator").filter(|_| selector.arguments == 1)?;
    BinaryOperator::ON_VALUES.into_iter().find(|operator| operator.symbol() == symbol)
}

pub fn glue(span: Span) -> Synthetic<'static> {
    Synthetic { name: "adapter", span, purpose: Purpose::Glue, scope: SCRIPT, class: None }
}
