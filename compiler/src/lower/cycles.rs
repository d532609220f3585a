//! Picks the types whose objects the cycle collector must track. A program whose types can form no cycle has none.
//!
//! Types form a graph: each leads to those that lie inside it, and a handle leads to the objects that it can have. A
//! cycle of values must go through a handle, so only a loop of types with such a step in it counts. The objects on
//! such a loop are tracked. So are those behind it that hold anything, for their size and their destructors.
//!
//! This runs before any optimization, so what is tracked, and where, is the same however the program is then compiled.

use crate::id::Table;
use crate::interface::{HostType, Interface};
use crate::ir::{Function, Inst, Module, Op, Primitive};
use crate::types::{Type, TypeId, Types};

type Edges = Table<TypeId, Vec<TypeId>>;

/// Marks the tracked types. Lowering has put a `Track` after the making of every handle's object, and only theirs stay.
pub fn choose_tracked(module: &mut Module, interface: &Interface) {
    let edges = edges(module);
    let (components, types) = (components(&edges), &module.types);
    let is_on_cycle =
        |&ty: &TypeId| types.is_handle(ty) && edges[ty].iter().any(|&to| components[to] == components[ty]);
    let (mut seen, mut behind_cycles) = (Table::filled(edges.len(), false), Vec::new());
    for handle in types.ids().filter(is_on_cycle) {
        search(&edges, handle, &mut seen, &mut behind_cycles);
    }
    let objects = behind_cycles.iter().filter(|&&ty| types.is_handle(ty)).flat_map(|&handle| &edges[handle]);
    let tracked: Vec<_> = objects.copied().filter(|&object| types.traits(object).is_counted).collect();
    for &object in &tracked {
        module.types.set_tracked(object);
    }
    for function in module.functions.iter_mut() {
        for block in function.blocks.iter_mut() {
            let is_needed =
                |inst: &Inst| inst.op != Op::Primitive(Primitive::Track) || module.types.is_tracked(inst.ty);
            block.insts.retain(|&value| is_needed(&function.insts[value]));
        }
        if !tracked.is_empty() {
            collect_after_host_calls(function, &module.types, interface);
        }
    }
}

/// A host function that builds a value of the script's types, such as `from_json`, makes tracked objects too.
fn collect_after_host_calls(function: &mut Function, types: &Types, interface: &Interface) {
    for id in function.blocks.ids() {
        for at in (0..function.blocks[id].insts.len()).rev() {
            let call = &function.insts[function.blocks[id].insts[at]];
            if let Op::Host(host) = call.op
                && interface.functions[host].result == HostType::Any
                && types.traits(function.insts[call.args[0]].ty).has_links
            {
                let track = function.make(Op::Primitive(Primitive::Track), &[call.args[0]], TypeId::VOID, call.site);
                function.blocks[id].insts.insert(at + 1, track);
            }
        }
    }
}

fn edges(module: &Module) -> Edges {
    let types = &module.types;
    let direct = |ty: TypeId| match types[ty] {
        Type::Shared(object) if let Type::Object(class) = types[object] => types.objects_under(class),
        // A captured variable lies behind a handle, whatever its type.
        Type::Shared(variable) => vec![variable],
        _ if types.traits(ty).has_links => types.parts(ty),
        _ => Vec::new(),
    };
    let mut edges: Edges = types.ids().map(direct).collect();
    for &(callable, table) in &module.callables {
        edges[callable].extend(module.dispatches[table].targets.iter().map(|target| target.0));
    }
    for function in module.functions.iter() {
        let Some(frame) = &function.resumes else { continue };
        let parameters = frame.states.iter().flatten().map(|home| home.1);
        let locals = function.slots.iter().map(|slot| slot.ty);
        edges[types.classes[frame.class].object].extend(parameters.chain(locals).chain([frame.yields]));
    }
    edges
}

/// Adds each type that `start` leads to and that has not been seen, after all that it leads to in turn.
fn search(edges: &Edges, start: TypeId, seen: &mut Table<TypeId, bool>, finished: &mut Vec<TypeId>) {
    if std::mem::replace(&mut seen[start], true) {
        return;
    }
    let mut path = vec![(start, edges[start].iter())];
    while let Some((ty, rest)) = path.last_mut() {
        match rest.find(|&&next| !seen[next]) {
            Some(&next) => {
                seen[next] = true;
                path.push((next, edges[next].iter()));
            }
            None => {
                finished.push(*ty);
                path.pop();
            }
        }
    }
}

/// For each type, one that stands for its strongly connected component. This is Kosaraju's algorithm.
fn components(edges: &Edges) -> Table<TypeId, TypeId> {
    let (mut seen, mut order) = (Table::filled(edges.len(), false), Vec::new());
    let mut reversed: Edges = Table::filled(edges.len(), Vec::new());
    for ty in edges.ids() {
        search(edges, ty, &mut seen, &mut order);
        edges[ty].iter().for_each(|&to| reversed[to].push(ty));
    }
    let (mut seen, mut components) = (Table::filled(edges.len(), false), Table::filled(edges.len(), TypeId::NULL));
    for root in order.into_iter().rev() {
        let mut members = Vec::new();
        search(&reversed, root, &mut seen, &mut members);
        members.into_iter().for_each(|member| components[member] = root);
    }
    components
}
