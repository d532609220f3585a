//! Finding places, in two phases: `prepare` evaluates the indexes, and `walk` follows the steps.
//!
//! No script code runs between a walk and the use of its address, unless a loan protects that address.

use smallvec::SmallVec;

use super::Lowerer;
use super::cleanup::Cleanup;
use super::invariants::is_invariant;
use super::region::Name;
use crate::ir::{Access, GlobalId, Note, Op, Primitive, Value};
use crate::stack::with_room;
use crate::typed::is_plain_data;
use crate::typed::{Expr, ExprKind, LocalId};
use crate::types::{Passing, Type, TypeId};

pub type Loans = SmallVec<[Value; 2]>;

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    /// The id of the place's own type, if that is only known at run time.
    pub wide: Option<Value>,
}

impl From<Value> for Place {
    fn from(address: Value) -> Self {
        Self { address, wide: None }
    }
}

#[derive(Clone)]
pub struct Variable {
    pub place: Place,
    /// The place holds a handle of this type, which leads to the variable.
    pub cell: Option<TypeId>,
    /// The holds and leases that keep the place valid.
    pub loans: Loans,
}

impl From<Value> for Variable {
    fn from(address: Value) -> Self {
        Self { place: address.into(), cell: None, loans: Loans::new() }
    }
}

/// The lease of one reference, which is opened when something first needs a pin.
#[derive(Default)]
pub struct Loan {
    pub lease: Option<Value>,
    /// The reference has a name, so it ends with its last use, which may be before its scope does.
    pub is_named: bool,
    /// The loans of the references that have been passed to a call, whose result may lead into their places.
    pub of_arguments: Loans,
}

enum Root {
    Variable(Variable),
    Global(GlobalId),
}

struct Step<'p> {
    expr: &'p Expr,
    key: Option<Value>,
    /// A parallel loop has made the array unique already, and keeps it in place.
    is_share: bool,
}

pub struct Plan<'p> {
    root: Root,
    root_expr: &'p Expr,
    steps: Vec<Step<'p>>,
    access: Access,
    /// Nothing that can be read here will change.
    is_frozen: bool,
}

impl Plan<'_> {
    pub fn loans(&self) -> Loans {
        if let Root::Variable(variable) = &self.root { variable.loans.clone() } else { Loans::new() }
    }
}

impl<'p> Lowerer<'p> {
    pub(super) fn lease(&mut self, loan: &mut Loan) -> Value {
        *loan.lease.get_or_insert_with(|| {
            let slot = self.slot(TypeId::INT);
            let lease = self.emit(Op::Lease, &[slot], TypeId::INT);
            self.defer(Cleanup::EndLease(slot));
            if !loan.is_named {
                self.defer(Cleanup::Touch(lease));
            }
            lease
        })
    }

    /// Evaluates a place's root and indexes. A root that is not a place becomes a temporary. `loan` serves a call that
    /// returns a reference.
    pub(super) fn prepare(&mut self, expr: &'p Expr, access: Access, loan: &mut Loan) -> Plan<'p> {
        with_room(|| self.plan(expr, access, loan))
    }

    fn plan(&mut self, expr: &'p Expr, access: Access, loan: &mut Loan) -> Plan<'p> {
        let mut path: Vec<&Expr> = expr.path().collect();
        let is_behind_handle = matches!(expr.owner().kind, ExprKind::Deref(_));
        let root_expr = path.pop().unwrap_or(expr);
        let is_share = matches!(root_expr.kind, ExprKind::Local(local) if self.local(local).is_share);
        let mut is_frozen = false;
        let root = match root_expr.kind {
            ExprKind::Local(local) if is_share => {
                let variable = self.variable(Name::Local(local));
                // The effects refuse a reference to enclosing state.
                if self.is_out_of_reach(local, path.last().copied()) {
                    self.at(root_expr.span).note(Note::Alias, &[variable.place.address]);
                }
                Root::Variable(variable)
            }
            ExprKind::Local(local) => {
                is_frozen = self.local(local).passing == Passing::ConstReference && !self.is_alias(root_expr.ty);
                Root::Variable(self.variable(Name::Local(local)))
            }
            ExprKind::Global(global) => Root::Global(global),
            ExprKind::Unfinished if let Some(&object) = self.state.unfinished.last() => Root::Variable(object.into()),
            ExprKind::Call(callee, ..) if self.program.returns_reference(callee) => {
                let place = self.call_for_place(root_expr, if is_behind_handle { Access::Read } else { access }, loan);
                Root::Variable(Variable { place, cell: None, loans: std::mem::take(&mut loan.of_arguments) })
            }
            _ => {
                is_frozen = true;
                Root::Variable(self.temporary(root_expr).into())
            }
        };
        let mut steps = Vec::new();
        for expr in path.into_iter().rev() {
            let key = match &expr.kind {
                ExprKind::Element(_, index) => Some(self.index(expr, index)),
                ExprKind::DynamicIndex(_, key) if let (Some(text), Access::Read) = (wrapped_string(key), access) => {
                    Some(self.borrow_as_key(text))
                }
                ExprKind::Entry { key, .. } | ExprKind::DynamicIndex(_, key) => Some(self.operand(key, None)),
                _ => None,
            };
            is_frozen &= !matches!(
                expr.kind,
                ExprKind::Deref(_) | ExprKind::DynamicIndex(..) | ExprKind::DynamicField(..) | ExprKind::Downcast(_)
            );
            steps.push(Step { expr, key, is_share: is_share && steps.is_empty() });
        }
        Plan { root, root_expr, steps, access, is_frozen }
    }

    /// Whether a `const T&` of this type aliases its place, as a `T&` does, because a copy would run destructors.
    pub(super) fn is_alias(&self, ty: TypeId) -> bool {
        self.types().traits(ty).has_destructor
    }

    pub(super) fn variable_place(&mut self, variable: &Variable, ty: TypeId) -> Place {
        variable.loans.iter().for_each(|&loan| _ = self.emit(Op::Touch, &[loan], TypeId::VOID));
        match variable.cell {
            Some(cell) => {
                let handle = self.load(variable.place.address, cell);
                let payload = self.emit(Op::Payload, &[handle], ty);
                self.emit(Op::Follow, &[payload], ty).into()
            }
            None => variable.place,
        }
    }

    pub(super) fn local_place(&mut self, local: LocalId) -> Place {
        let variable = self.variable(Name::Local(local));
        self.variable_place(&variable, self.local(local).ty)
    }

    /// Follows the steps. With a loan, the place stays valid until that ends, whatever code runs meanwhile.
    pub(super) fn walk(&mut self, plan: &Plan<'p>, loan: Option<&mut Loan>) -> Place {
        let mut own_loan = Loan::default();
        let constructs = |step: &Step<'_>| matches!(&step.expr.kind, ExprKind::Entry { default: Some(value), .. } if !is_plain_data(value));
        let mut loan =
            loan.or((plan.access == Access::Write && plan.steps.iter().any(constructs)).then_some(&mut own_loan));
        self.at(plan.root_expr.span);
        let mut place = match &plan.root {
            Root::Variable(variable) => self.variable_place(variable, plan.root_expr.ty),
            Root::Global(global) => self.global(*global).into(),
        };
        if let Some(loan) = &loan {
            // A reference that is made from another keeps that one alive.
            plan.loans().into_iter().filter(|_| !loan.is_named).for_each(|parent| self.defer(Cleanup::Touch(parent)));
        }
        // What lies before the last handle is only read, and need not stay in place once the object is kept alive.
        let last_handle = plan.steps.iter().rposition(|step| matches!(step.expr.kind, ExprKind::Deref(_)));
        for (index, step) in plan.steps.iter().enumerate() {
            let is_kept = last_handle.is_none_or(|last| index >= last) && !step.is_share;
            let access = if is_kept && last_handle != Some(index) { plan.access } else { Access::Read };
            place = self.step(place, step, access, loan.as_deref_mut().filter(|_| is_kept));
        }
        let last = plan.steps.last().map_or(plan.root_expr, |step| step.expr);
        if self.has_regions && Some(last.ty) == self.program.generator {
            place = self.emit(Op::Stream, &[place.address], last.ty).into();
        }
        place
    }

    /// The block of the container or handle at an address.
    pub(super) fn open(&mut self, address: Value, ty: TypeId, access: Access, loan: Option<&mut Loan>) -> Value {
        match (loan, access) {
            (Some(loan), _) => {
                let lease = self.lease(loan);
                self.emit(Op::Pin(access), &[lease, address], ty)
            }
            (None, _) => self.emit(Op::open(access, self.types().binds_wide(ty)), &[address], ty),
        }
    }

    fn step(&mut self, place: Place, step: &Step<'p>, access: Access, loan: Option<&mut Loan>) -> Place {
        let (expr, address) = (step.expr, place.address);
        let outer = expr.parent().map_or(TypeId::VOID, |parent| parent.ty);
        self.at(expr.span);
        match (&expr.kind, step.key) {
            (ExprKind::Field(_, index), _) if let Type::Object(class) = self.types()[outer] => {
                if self.types().optional_value(outer).is_some() {
                    self.require_value(address, outer);
                }
                self.field(address, outer, self.types().classes[class].fields[*index].offset, expr.ty).into()
            }
            (ExprKind::Element(..), Some(index)) => {
                let block = self.open(address, outer, access, loan);
                self.emit(Op::Element { checked: true }, &[block, index], expr.ty).into()
            }
            (ExprKind::Entry { default: Some(default), .. }, Some(key)) if access == Access::Write => {
                let entry = self.enter(address, outer, key, default);
                loan.into_iter().for_each(|loan| _ = self.open(address, outer, access, Some(loan)));
                entry.into()
            }
            (ExprKind::Entry { .. }, Some(key)) => {
                let (block, map) = (self.open(address, outer, access, loan), self.type_word(outer));
                self.primitive(Primitive::Find, &[block, key, map], expr.ty).into()
            }
            (ExprKind::Deref(_), _) if outer == TypeId::ADDRESS => {
                let captured = self.load(address, outer);
                self.emit(Op::Follow, &[captured], expr.ty).into()
            }
            (ExprKind::Deref(_), _) => {
                let handle = self.open(address, outer, Access::Read, loan);
                self.emit(Op::Deref, &[handle], expr.ty).into()
            }
            (ExprKind::Open(_), _) if place.wide.is_none() => {
                let block = self.open(address, outer, access, loan);
                self.emit(Op::Payload, &[block], expr.ty).into()
            }
            (ExprKind::Downcast(_), _) => self.downcast_place(place, [outer, expr.ty], access, loan),
            (ExprKind::Whole(_), _) => Place { address, wide: Some(self.emit(Op::TypeOf, &[address], TypeId::INT)) },
            (ExprKind::DynamicIndex(..), key) => {
                self.dynamic_step(Primitive::DynamicIndex, place, key, expr.ty, access, loan)
            }
            (ExprKind::DynamicField(_, name), _) => {
                let name = self.text(name.as_bytes());
                self.dynamic_step(Primitive::DynamicField, place, Some(name), expr.ty, access, loan)
            }
            _ => self.dynamic_step(Primitive::Unwrap, place, None, expr.ty, access, loan).address.into(),
        }
    }

    /// The value for a key of the map at an address, which gets the default if it has none.
    fn enter(&mut self, address: Value, ty: TypeId, key: Value, default: &'p Expr) -> Value {
        let (block, map) = (self.emit(Op::Unshare, &[address], ty), self.type_word(ty));
        let found = self.primitive(Primitive::Lookup, &[block, key, map], default.ty);
        let joined = self.new_block();
        let entry = self.state.function.add_parameter(joined, Op::PlaceParameter, default.ty);
        let is_missing = self.equals(found, 0);
        let present = self.split(is_missing);
        self.scoped(|lowerer| {
            let value = lowerer.owned(default);
            lowerer.primitive(Primitive::Enter, &[address, key, value], ty);
        });
        // A destructor of the default's temporaries may have copied the map.
        let block = self.emit(Op::Unshare, &[address], ty);
        let entered = self.primitive(Primitive::Find, &[block, key, map], default.ty);
        self.jump(joined, &[entered], present);
        self.jump(joined, &[found], joined);
        entry
    }

    /// Moves a temporary into an entry of a map whose values have no default, to which a new key could be added first.
    pub(super) fn assign_entry(&mut self, mut plan: Plan<'p>, ty: TypeId, new: Value) {
        let Some(Step { expr, key: Some(key), .. }) = plan.steps.pop() else { unreachable!("an entry has a key") };
        let address = self.walk(&plan, None).address;
        let (block, map) = (self.at(expr.span).emit(Op::Unshare, &[address], ty), self.type_word(ty));
        let found = self.primitive(Primitive::Lookup, &[block, key, map], expr.ty);
        self.hand_over(new);
        let joined = self.new_block();
        let is_missing = self.equals(found, 0);
        let present = self.split(is_missing);
        self.primitive(Primitive::Enter, &[address, key, new], ty);
        self.jump(joined, &[], present);
        self.emit(Op::Replace, &[found, new], expr.ty);
        self.jump(joined, &[], joined);
    }

    /// A place that is used before any other code runs.
    pub(super) fn place(&mut self, expr: &'p Expr, access: Access) -> Place {
        let plan = self.prepare(expr, access, &mut Loan::default());
        self.walk(&plan, None)
    }

    /// The address of an expression's value, to be read before any other code runs.
    pub(super) fn peek(&mut self, expr: &'p Expr) -> Value {
        if self.is_wide(expr) { self.temporary(expr) } else { self.place(expr, Access::Read).address }
    }

    pub(super) fn is_wide(&self, expr: &Expr) -> bool {
        self.program.is_wide(expr, &self.state.source.locals)
    }

    /// The address of an expression's value as it is now, to be read until the current loans end.
    pub(super) fn borrow(&mut self, expr: &'p Expr) -> Value {
        self.hold(expr, false).place.address
    }

    /// A `var` of a string, for a lookup that keeps nothing of it. The hold keeps the string alive, so the `var` need not
    /// count as an owner, and threads that look up one key do not all write its count.
    fn borrow_as_key(&mut self, text: &'p Expr) -> Value {
        let (address, var, ty) = (self.borrow(text), self.slot(TypeId::VAR), self.type_word(TypeId::STRING));
        self.note(Note::Passed, &[address]);
        let block = self.load(address, TypeId::STRING);
        self.store_var(var, ty, block);
        var
    }

    /// Like [`Self::borrow`], for an operand before `next`, or before any code. A `var` is an alias if some other `var`
    /// can hold a destructor, which is no reason for this one to show later writes.
    pub(super) fn operand(&mut self, expr: &'p Expr, next: Option<&Expr>) -> Value {
        let may_change = next.is_none_or(|next| !is_invariant(next, LocalId(u32::MAX)));
        if expr.ty == TypeId::VAR && self.is_alias(expr.ty) && may_change {
            self.temporary(expr)
        } else {
            self.borrow(expr)
        }
    }

    /// Binds a `const T&`. If it is named, it is in use only where the name is.
    pub(super) fn hold(&mut self, expr: &'p Expr, is_named: bool) -> Variable {
        // A box is the same whichever base it is seen as.
        let expr = if let ExprKind::Retype(inner) = &expr.kind { inner } else { expr };
        if self.types().is_scalar(expr.ty) || self.is_wide(expr) || !self.program.is_place(expr) {
            return self.temporary(expr).into();
        }
        let mut loan = Loan { is_named, ..Loan::default() };
        let plan = self.prepare(expr, Access::Read, &mut loan);
        let mut loans = plan.loans();
        let is_alias = self.is_alias(expr.ty);
        let mut address = self.walk(&plan, is_alias.then_some(&mut loan)).address;
        if is_alias || plan.is_frozen || self.is_enclosing(expr) {
            loans.extend(loan.lease);
        } else {
            let slot = self.slot(expr.ty);
            address = self.emit(Op::Hold, &[address, slot], expr.ty);
            self.defer(Cleanup::Unhold(slot, expr.ty));
            // If a call has given the place, its lease must last until the hold takes over.
            loan.lease.into_iter().for_each(|lease| _ = self.emit(Op::Touch, &[lease], TypeId::VOID));
            loans = Loans::from_iter([address]);
        }
        for &loan in &loans {
            self.emit(Op::Touch, &[loan], TypeId::VOID);
            if !is_named {
                self.defer(Cleanup::Touch(loan));
            }
        }
        Variable { place: address.into(), cell: None, loans }
    }

    /// The address of a new value that lives to the end of the statement, unless it is handed over.
    pub(super) fn temporary(&mut self, expr: &'p Expr) -> Value {
        let slot = self.owned(expr);
        self.defer_drop(slot, expr.ty);
        slot
    }

    /// The address of a new value, which the caller must move or give away before anything can raise.
    pub(super) fn owned(&mut self, expr: &'p Expr) -> Value {
        let slot = self.slot(expr.ty);
        self.init(expr, slot);
        slot
    }
}

/// The string, if the expression makes a `var` of one.
fn wrapped_string(expr: &Expr) -> Option<&Expr> {
    if let ExprKind::Wrap(inner) = &expr.kind {
        Some(&**inner).filter(|inner| inner.ty == TypeId::STRING)
    } else {
        None
    }
}
