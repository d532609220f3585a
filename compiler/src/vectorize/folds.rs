//! A reduction's accumulator. Lanes can serve one whose every number is only combined, once in a round at most, with a
//! value that does not depend on the accumulator: that value's column is then folded in order.

use hashbrown::{HashMap, HashSet};

use super::Obstacle;
use super::body::Body;
use crate::ir::{BlockId, Exit, Function, Op, Value};

const ENTANGLED: &str = "a step that does more with its accumulator than combine it with one value";

/// One number of the accumulator.
pub struct Total {
    /// Its value before the batch, and the place for its value afterwards.
    pub initial: Value,
    pub address: Value,
}

#[derive(Default)]
pub struct Folds {
    pub totals: Vec<Total>,
    /// Which total each value is a version of.
    pub versions: HashMap<Value, usize>,
}

pub fn find(body: &Body) -> Result<Folds, Obstacle> {
    let (function, entangled) = (&body.function, body.whole(ENTANGLED));
    let (header, epilogue) = (&function.blocks[body.header], &function.blocks[body.epilogue]);
    let [before] = body.flow.predecessors[body.header][..] else { return Err(entangled) };
    let Exit::Jump(entry) = &function.blocks[before].exit else { return Err(entangled) };
    let initial_of = |value| header.parameters.iter().position(|&known| known == value).map(|at| entry.args[at]);
    let is_load_of = |load: Value, address: Value| {
        let inst = &function.insts[load];
        inst.op == Op::Load && body.source(inst.args[0]) == body.source(address)
    };
    let mut folds = Folds::default();
    for inst in epilogue.insts.iter().map(|&value| &function.insts[value]) {
        match (inst.op, &inst.args[..]) {
            (Op::Field { .. }, _) => {}
            (Op::Store, &[address, stored]) if is_load_of(stored, address) => {}
            (Op::Store, &[address, stored]) if inst.ty.as_read() == inst.ty && is_word(inst.ty) => {
                let initial = initial_of(stored).filter(|&initial| is_load_of(initial, address)).ok_or(entangled)?;
                folds.totals.push(Total { initial, address });
            }
            _ => return Err(entangled),
        }
    }
    for (&parameter, &initial) in header.parameters.iter().zip(&entry.args).filter(|pair| *pair.0 != body.position) {
        let total = folds.totals.iter().position(|total| total.initial == initial).ok_or(entangled)?;
        folds.versions.insert(parameter, total);
    }
    if epilogue.exit != Exit::Return(None) {
        return Err(entangled);
    }
    trace(body, &mut folds).map_err(|culprit| culprit.map_or(entangled, |value| body.obstacle(ENTANGLED, value)))?;
    Ok(folds)
}

fn is_word(ty: crate::types::TypeId) -> bool {
    ty == crate::types::TypeId::INT || ty == crate::types::TypeId::FLOAT
}

/// Follows the totals through a round, and checks that only the latest version of each is ever used.
fn trace(body: &Body, folds: &mut Folds) -> Result<(), Option<Value>> {
    let (function, versions) = (&body.function, &mut folds.versions);
    let mut latest_after: HashMap<BlockId, HashSet<Value>> = HashMap::new();
    let mut is_folded = vec![false; folds.totals.len()];
    for (rank, &id) in body.order.iter().enumerate().skip(body.rank[body.header]) {
        let block = &function.blocks[id];
        let sources = || body.flow.predecessors[id].iter().filter_map(|from| Some((*from, latest_after.get(from)?)));
        let is_looping = body.loops.iter().any(|ranks| ranks.contains(&rank));
        let is_latest = |value: &Value| sources().all(|(_, latest)| latest.contains(value));
        let mut latest: HashSet<Value> = versions.keys().copied().filter(is_latest).collect();
        for (at, &parameter) in block.parameters.iter().enumerate() {
            let arguments: Vec<_> = sources()
                .flat_map(|(from, latest)| arguments(function, from, id, at).map(move |argument| (argument, latest)))
                .map(|(argument, latest)| (versions.get(&argument).copied(), latest.contains(&argument)))
                .collect();
            let total = match id == body.end {
                true => versions.get(&function.blocks[body.header].parameters[at]).copied(),
                false => arguments.iter().find_map(|argument| argument.0),
            };
            let Some(total) = total else { continue };
            if is_looping || arguments.iter().any(|&argument| argument != (Some(total), true)) {
                return Err(None);
            }
            versions.insert(parameter, total);
            latest.insert(parameter);
        }
        for &value in &block.insts {
            let inst = &function.insts[value];
            let used: Vec<_> = inst.args.iter().filter_map(|arg| Some((arg, *versions.get(arg)?))).collect();
            match (inst.op, &used[..]) {
                (_, []) => {}
                (Op::Binary(op), &[(old, total)])
                    if !op.is_comparison() && !is_looping && latest.contains(old) && !is_folded[total] =>
                {
                    is_folded[total] = true;
                    latest.retain(|version| versions[version] != total);
                    versions.insert(value, total);
                    latest.insert(value);
                }
                _ => return Err(Some(value)),
            }
        }
        // An edge in a loop may lead back to a block that has been passed.
        let tested = if let Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } = block.exit {
            Some(value)
        } else {
            None
        };
        let edges = block.exit.edges();
        let repeated = edges.iter().filter(|edge| body.rank[edge.block] <= rank).flat_map(|edge| &edge.args);
        if tested.iter().chain(repeated).any(|value| versions.contains_key(value)) {
            return Err(None);
        }
        latest_after.insert(id, latest);
    }
    Ok(())
}

/// What the edges from one block to another pass to a parameter.
fn arguments(function: &Function, from: BlockId, to: BlockId, at: usize) -> impl Iterator<Item = Value> {
    function.blocks[from].exit.edges().into_iter().filter(move |edge| edge.block == to).map(move |edge| edge.args[at])
}
