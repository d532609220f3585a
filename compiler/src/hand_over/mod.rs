//! Decides whether `a = add(a, x)` can *hand over* `a`: give its value to the callee, and leave it empty meanwhile.
//!
//! Otherwise `a` shares its block with the parameter, so the callee's first write copies it. Handing over is sound if
//! nothing can look at `a` while it is empty, which is during the call and after an error in it, and if no object dies
//! sooner in a way that a script could notice. Lowering acts on the verdicts, and a lint reports the obstacles.

mod callees;
mod sites;

use hashbrown::HashSet;

use self::callees::Callees;
use self::sites::{Site, Variable, sites_in};
use crate::id::{FuncId, GlobalId};
use crate::interface::Interface;
use crate::typed::visit::{Node, walk};
use crate::typed::{Checked, Expr, ExprKind, Function, Local, LocalId};
use crate::types::{Passing, Type, TypeId, Types};

pub use self::sites::{is_same_place, wants_own_copy};

/// Why the old value must stay in its variable during the call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    /// The callee can reach the variable in another way.
    SeenByCallee,
    /// A `catch`, or the code after it, can read the variable.
    SeenAfterCatch,
    /// The variable outlives the function, so the host can have it read after a limit has ended the call.
    Outlives,
    /// Something in the value would die sooner, or once less, and a script could tell.
    Lifetimes,
}

/// An assignment whose value is a call that gets a copy of the target, and changes that copy.
pub struct Verdict<'p> {
    pub call: &'p Expr,
    pub argument: &'p Expr,
    /// The name of the target's variable.
    pub variable: &'p str,
    pub callee: FuncId,
    pub parameter: LocalId,
    /// The assignment can run again on the value that it has made.
    pub may_repeat: bool,
    pub obstacle: Option<Obstacle>,
}

struct Judge<'p> {
    program: &'p Checked,
    callees: Callees<'p>,
    /// The globals that some function names, other than the top level.
    shared_globals: HashSet<GlobalId>,
}

pub fn verdicts<'p>(program: &'p Checked, interface: &'p Interface) -> Vec<Verdict<'p>> {
    let sites: Vec<_> = program.functions.ids().flat_map(|function| sites_in(program, function)).collect();
    if sites.is_empty() {
        return Vec::new();
    }
    let callees = Callees::new(program, interface);
    let mut judge = Judge { program, callees, shared_globals: shared_globals(program) };
    sites.iter().map(|site| judge.verdict(site)).collect()
}

fn shared_globals(program: &Checked) -> HashSet<GlobalId> {
    let mut shared = HashSet::new();
    for (_, function) in program.functions.entries().filter(|&(id, _)| id != program.main) {
        walk(function.body.as_deref().unwrap_or_default(), &mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Global(global), .. }) = node {
                shared.insert(*global);
            }
        });
    }
    shared
}

impl<'p> Judge<'p> {
    fn verdict(&mut self, site: &Site<'p>) -> Verdict<'p> {
        let (program, function) = (self.program, &self.program.functions[site.function]);
        let (variable, is_made_by_each_call) = match site.variable {
            Variable::Global(global) => (&program.globals[global].name, site.function == program.main),
            Variable::Local(local) => (&function.locals[local].name, is_own(function, local)),
        };
        Verdict {
            call: site.call,
            argument: site.argument,
            variable,
            callee: site.callee,
            parameter: site.parameter,
            may_repeat: site.is_in_loop || !is_made_by_each_call,
            obstacle: self.onlooker(site).or_else(|| self.changes_lifetimes(site).then_some(Obstacle::Lifetimes)),
        }
    }

    /// What could find the variable empty.
    fn onlooker(&mut self, site: &Site<'p>) -> Option<Obstacle> {
        let (program, function) = (self.program, &self.program.functions[site.function]);
        // A lambda that does not escape can reach the callee only as an argument.
        let gets_lambda = || site.arguments.iter().any(|argument| may_hold_code(program, argument.ty));
        let (is_seen_by_callee, is_seen_after_catch) = match site.variable {
            // A top level that a limit has ended leaves no script to call.
            Variable::Global(global) if site.function == program.main => {
                (self.shared_globals.contains(&global) && self.callees.may_name(site.callee, global), site.is_in_try)
            }
            Variable::Local(local) if is_own(function, local) && !function.locals[local].is_captured => {
                (false, site.is_read_after_catch)
            }
            // Any caller of a lambda may catch.
            Variable::Local(local) if ends_with_its_function(program, function, local) => {
                (gets_lambda(), site.is_in_try || !is_own(function, local))
            }
            _ => return Some(Obstacle::Outlives),
        };
        // A captured reference may be another name for the variable.
        let is_alias = |local: &Local| local.is_captured && local.passing != Passing::Value;
        if is_seen_by_callee || site.passes_reference || (function.locals.iter().any(is_alias) && gets_lambda()) {
            Some(Obstacle::SeenByCallee)
        } else if is_seen_after_catch && !self.callees.is_harmless(site.callee) {
            Some(Obstacle::SeenAfterCatch)
        } else {
            None
        }
    }

    fn changes_lifetimes(&mut self, site: &Site<'p>) -> bool {
        let (types, ty) = (&self.program.types, site.argument.ty);
        // Each copy of such a value has an end of its own.
        if types.traits(ty).has_destructor {
            return true;
        }
        // The destructor of an instance around the target would find it empty after an error.
        if types.traits(site.argument.root().ty).has_destructor && !self.callees.is_harmless(site.callee) {
            return true;
        }
        deaths_can_be_seen(types, ty) && !self.callees.gives_all_back(site.callee, site.parameter)
    }
}

/// Whether a local is a variable that each call of the function makes anew.
fn is_own(function: &Function, local: LocalId) -> bool {
    function.locals[local].passing == Passing::Value
        && !function.captures.contains(&local)
        && function.constructed != Some(local)
}

/// Whether a local, or the variable that it captures by reference, dies when the function that declared it ends.
fn ends_with_its_function(program: &Checked, function: &Function, local: LocalId) -> bool {
    match (function.captures.iter().position(|&capture| capture == local), program.lambda_of(function)) {
        (Some(at), Some((_, lambda))) => {
            function.locals[local].passing == Passing::Reference
                && ends_with_its_function(program, &program.functions[lambda.parent], lambda.sources[at])
        }
        _ => is_own(function, local) && !function.locals[local].is_cell,
    }
}

fn may_hold_code(program: &Checked, ty: TypeId) -> bool {
    program.types.reachable(ty, true).into_iter().any(|part| {
        matches!(program.types[part], Type::Function(_) | Type::Coroutine(_))
            || program.types.class_of(part).is_some_and(|class| program.lambdas.contains_key(&class))
    })
}

/// Whether a script or its host could tell when an object dies that a value of the type leads to.
fn deaths_can_be_seen(types: &Types, ty: TypeId) -> bool {
    if !types.traits(ty).has_links {
        return false;
    }
    let is_noticed = |part: TypeId| {
        types.traits(part).has_destructor
            || Some(part) == types.cell
            || matches!(types[part], Type::Function(_) | Type::Coroutine(_))
    };
    types.ids().any(|other| matches!(types[other], Type::Weak(_)))
        || types.reachable(ty, true).into_iter().any(is_noticed)
}
