//! Turns a debugger's marks into primitives that every tier can run. This follows the expansion of loans, so that each
//! reference can expire just where its lease lets go.

use hashbrown::HashMap;

use super::optimize;
use crate::ir::marks::{Mark, MarkId, Marks};
use crate::ir::{BlockId, FuncId, Function, Module, Op, Primitive, Purpose, Site, Value};
use crate::types::TypeId;
use crate::workers::Alone;

/// Does what the later stages need, as [`optimize`] does when it is not thorough.
pub fn prepare_for_debugger(module: &mut Module) {
    let probes = answer_probes(module);
    for function in module.functions.iter_mut() {
        expand(function, &mut module.marks);
    }
    optimize(module, false, &Alone);
    for (id, answered) in probes {
        module.functions[id] = answered;
    }
}

/// What a probe finds can decide a result, so it must see each function as it is without its marks.
fn answer_probes(module: &Module) -> Vec<(FuncId, Function)> {
    let probes: Vec<FuncId> =
        module.functions.ids().filter(|&id| module.functions[id].purpose == Purpose::Probe).collect();
    if probes.is_empty() {
        return Vec::new();
    }
    let mut unmarked = module.clone();
    for Function { blocks, insts, .. } in unmarked.functions.iter_mut() {
        for block in blocks.iter_mut() {
            block.insts.retain(|&value| !matches!(insts[value].op, Op::Mark(_)));
        }
    }
    optimize(&mut unmarked, false, &Alone);
    probes.into_iter().map(|id| (id, std::mem::take(&mut unmarked.functions[id]))).collect()
}

fn expand(function: &mut Function, marks: &mut Marks) {
    // For the slot of each lease, the variables that it keeps in place.
    let mut dependents: HashMap<Value, Vec<MarkId>> = HashMap::new();
    for inst in function.placed().map(|value| &function.insts[value]) {
        if let (Op::Mark(bind), [_, _, leases @ ..]) = (inst.op, &inst.args[..]) {
            for &lease in leases {
                dependents.entry(lease).or_default().push(bind);
            }
        }
    }
    for block in function.blocks.ids() {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let inst = function.insts[value].clone();
            if let Op::Mark(mark) = inst.op {
                append(function, block, mark, inst.args.get(..2), inst.site);
                continue;
            }
            if inst.op == Op::Primitive(Primitive::LoosenLease) {
                for &bind in dependents.get(&inst.args[0]).into_iter().flatten() {
                    append(function, block, marks.push(Mark::Expire(bind)), None, inst.site);
                }
            }
            function.blocks[block].insts.push(value);
        }
    }
}

fn append(function: &mut Function, block: BlockId, mark: MarkId, place: Option<&[Value]>, site: Site) {
    let number = function.append(block, Op::Constant(mark.0.into()), &[], TypeId::INT, site);
    match place {
        Some(place) => function.append(
            block,
            Op::Primitive(Primitive::MarkPlace),
            &[&[number], place].concat(),
            TypeId::VOID,
            site,
        ),
        None => function.append(block, Op::Primitive(Primitive::Mark), &[number], TypeId::VOID, site),
    };
}
