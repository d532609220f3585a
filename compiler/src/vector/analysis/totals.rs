//! How lanes can do without the values that pass from round to round.

use hashbrown::HashMap;

use crate::arith::Binary;
use crate::id::Table;
use crate::ir::{BlockId, Exit, Op, Value};
use crate::types::{TypeId, Types};
use crate::vector::round::{Carried, InnerLoop, Round};
use crate::vector::{Cause, Obstacle};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passing {
    /// `count += x`, `best = max(best, x)`: the order makes no difference, so each lane keeps a total of its own.
    Regrouped(Binary),
    /// `sum += x` on floats: each lane finds its operand, and the batch folds those in order.
    Ordered(Binary),
    /// `last = x`: no round reads it.
    Last,
    /// `if (d < best) { best = d; index = i; }`: few rounds change it, and a batch that does bails out.
    Steady,
}

pub struct Totals {
    /// One for each of the round's carried values.
    pub passing: Vec<Passing>,
    /// For each value that is a version of a regrouped or an ordered total, the number of that.
    pub versions: HashMap<Value, usize>,
}

/// A use of a value.
#[derive(Clone, Copy)]
enum Use {
    Operand(BlockId, Value),
    Argument(Value),
    Test,
}

struct Graph<'g> {
    round: &'g Round,
    uses: Table<Value, Vec<Use>>,
    incoming: Table<Value, Vec<Value>>,
}

impl Totals {
    pub fn new(round: &Round, types: &Types) -> Result<Self, Obstacle> {
        let (graph, mut totals) = (Graph::new(round), Self { passing: Vec::new(), versions: HashMap::new() });
        for (number, carried) in round.carried.iter().enumerate() {
            let inst = &round.function.insts[carried.parameter];
            let is_number = !inst.op.gives_address() && types.is_scalar(inst.ty) && inst.ty != TypeId::ADDRESS;
            let passing = if is_number && graph.uses[carried.parameter].is_empty() {
                Passing::Last
            } else if is_number && let Some((passing, versions)) = graph.fold(carried) {
                totals.versions.extend(versions.into_iter().map(|version| (version, number)));
                passing
            } else if graph.may_keep(carried) {
                Passing::Steady
            } else {
                return Err(Obstacle::at(&round.function, graph.last_change(carried.next), Cause::Carried));
            };
            totals.passing.push(passing);
        }
        Ok(totals)
    }

    /// How the total passes on of which a value is a version.
    pub fn passing_of(&self, value: Value) -> Option<Passing> {
        self.versions.get(&value).map(|&number| self.passing[number])
    }
}

impl<'g> Graph<'g> {
    fn new(round: &'g Round) -> Self {
        let function = &round.function;
        let count = function.insts.len();
        let (mut uses, mut incoming) = (Table::filled(count, Vec::new()), Table::filled(count, Vec::new()));
        for (block, value) in round.instructions() {
            function.insts[value].args.iter().for_each(|&arg| uses[arg].push(Use::Operand(block, value)));
        }
        for exit in round.flow.order.iter().map(|&block| &function.blocks[block].exit) {
            if let Exit::Branch { condition, .. } = *exit {
                uses[condition].push(Use::Test);
            }
            for edge in exit.edges() {
                for (&parameter, &argument) in function.blocks[edge.block].parameters.iter().zip(&edge.args) {
                    if function.insts[argument].ty != InnerLoop::UNUSED {
                        uses[argument].push(Use::Argument(parameter));
                        incoming[parameter].push(argument);
                    }
                }
            }
        }
        Self { round, uses, incoming }
    }

    /// The values among which a parameter or a select chooses.
    fn choices(&self, value: Value) -> &[Value] {
        let inst = &self.round.function.insts[value];
        if inst.op == Op::Select { &inst.args[1..] } else { &self.incoming[value] }
    }

    /// The versions of a total, if they only ever meet one kind of operation, and nothing else looks at them.
    fn fold(&self, carried: &Carried) -> Option<(Passing, Vec<Value>)> {
        let function = &self.round.function;
        let (mut versions, mut next, mut kind) = (vec![carried.parameter], 0, None);
        let (mut operations, mut is_looping, mut times_kept) = (0, false, 0);
        while let Some(&version) = versions.get(next) {
            next += 1;
            for &used in &self.uses[version] {
                let new = match used {
                    Use::Test => return None,
                    Use::Argument(parameter) => parameter,
                    Use::Operand(block, user) => match function.insts[user].op {
                        Op::Keep => {
                            times_kept += 1;
                            continue;
                        }
                        Op::Select if function.insts[user].args[0] != version => user,
                        Op::Binary(operation) if !versions.contains(&user) => {
                            let own = folding(operation, function.insts[user].args[0] == version)?;
                            kind = Some(combined(kind.unwrap_or(own), own)?);
                            is_looping |= self.round.loop_of[block].is_some();
                            operations += 1;
                            user
                        }
                        _ => return None,
                    },
                };
                if !versions.contains(&new) {
                    versions.push(new);
                }
            }
        }
        let is_closed =
            versions.iter().all(|&version| self.choices(version).iter().all(|choice| versions.contains(choice)));
        let ty = function.insts[carried.parameter].ty;
        let has_one_type = versions.iter().all(|&version| function.insts[version].ty == ty);
        if !is_closed || !has_one_type || times_kept != 1 || !versions.contains(&carried.next) {
            return None;
        }
        use Binary::*;
        let passing = match kind? {
            kind @ (FloatAdd | FloatMultiply | SingleAdd | SingleMultiply) => {
                let is_once = !is_looping && (operations == 1 || !self.folds_twice(&versions));
                is_once.then_some(Passing::Ordered(kind))?
            }
            kind @ (FloatMin | FloatMax) => Passing::Regrouped(kind),
            kind => (ty == TypeId::INT).then_some(Passing::Regrouped(kind))?,
        };
        Some((passing, versions))
    }

    /// Whether the result of one operation can reach another.
    fn folds_twice(&self, versions: &[Value]) -> bool {
        let insts = &self.round.function.insts;
        let is_operation = |value: Value| matches!(insts[value].op, Op::Binary(_));
        let operands =
            versions.iter().filter(|&&version| is_operation(version)).flat_map(|&version| &insts[version].args);
        operands
            .filter(|operand| versions.contains(operand))
            .any(|&operand| self.origins(operand).into_iter().any(is_operation))
    }

    /// All that a value may be a copy of, through parameters and selects, itself included.
    fn origins(&self, value: Value) -> Vec<Value> {
        let (mut found, mut next) = (vec![value], 0);
        while let Some(&value) = found.get(next) {
            next += 1;
            for &choice in self.choices(value) {
                if !found.contains(&choice) {
                    found.push(choice);
                }
            }
        }
        found
    }

    /// Whether some path through the round leaves the value as it is.
    fn may_keep(&self, carried: &Carried) -> bool {
        use Binary::*;
        // A minimum is often as it was.
        let keeps = |value: Value| {
            let inst = &self.round.function.insts[value];
            value == carried.parameter
                || matches!(inst.op, Op::Binary(Min | Max | FloatMin | FloatMax))
                    && inst.args.contains(&carried.parameter)
        };
        self.origins(carried.next).into_iter().any(keeps)
    }

    fn last_change(&self, next: Value) -> Value {
        self.origins(next).into_iter().find(|&value| self.choices(value).is_empty()).unwrap_or(next)
    }
}

/// The operation that folds what this one does to a total, which is its left operand or else its right.
fn folding(operation: Binary, is_left: bool) -> Option<Binary> {
    use Binary::*;
    Some(match operation {
        Subtract if is_left => Add,
        WrapSubtract if is_left => WrapAdd,
        FloatSubtract if is_left => FloatAdd,
        SingleSubtract if is_left => SingleAdd,
        Add | WrapAdd | WrapMultiply | And | Or | Xor | Min | Max => operation,
        FloatAdd | FloatMultiply | SingleAdd | SingleMultiply | FloatMin | FloatMax => operation,
        _ => return None,
    })
}

fn combined(one: Binary, other: Binary) -> Option<Binary> {
    match (one, other) {
        (Binary::Add, Binary::WrapAdd) | (Binary::WrapAdd, Binary::Add) => Some(Binary::Add),
        _ => (one == other).then_some(one),
    }
}
