//! Removes the instructions, results and parameters of the vector IR that nothing needs.

use super::code::{Code, Id, Merge, Node, Op};
use crate::id::Table;

struct Pruner<'c> {
    code: &'c Code,
    /// The values from which each result or parameter gets its own.
    sources: Table<Id, Vec<Id>>,
    pending: Vec<Id>,
}

pub fn prune(code: &mut Code) {
    let mut pruner = Pruner { code, sources: Table::filled(code.insts.len(), Vec::new()), pending: Vec::new() };
    pruner.survey(&code.body, &[]);
    let mut is_live = Table::filled(code.insts.len(), false);
    while let Some(id) = pruner.pending.pop() {
        if !std::mem::replace(&mut is_live[id], true) {
            pruner.pending.extend(code.insts[id].args.iter().chain(&pruner.sources[id]));
        }
    }
    sweep(&mut code.body, &is_live, &[]);
}

impl Pruner<'_> {
    fn survey(&mut self, nodes: &[Node], loop_results: &[Id]) {
        for node in nodes {
            match node {
                Node::Inst(id) if matches!(self.code.insts[*id].op, Op::Store(_) | Op::ExitIf(..) | Op::Poll) => {
                    self.pending.push(*id);
                }
                Node::Inst(_) => {}
                Node::If { condition, body, results, .. } => {
                    self.pending.push(*condition);
                    self.merge(results);
                    self.survey(body, loop_results);
                }
                Node::Loop { parameters, body, results } => {
                    self.merge(parameters);
                    self.survey(body, results);
                }
                Node::Leave(values) => {
                    loop_results.iter().zip(values).for_each(|(&result, &value)| self.sources[result].push(value));
                }
            }
        }
    }

    fn merge(&mut self, merges: &[Merge]) {
        merges.iter().for_each(|merge| self.sources[merge.value] = vec![merge.outer, merge.inner]);
    }
}

fn sweep(nodes: &mut Vec<Node>, is_live: &Table<Id, bool>, loop_results: &[Id]) {
    nodes.retain_mut(|node| match node {
        Node::Inst(id) => is_live[*id],
        Node::If { body, results, .. } => {
            results.retain(|merge| is_live[merge.value]);
            sweep(body, is_live, loop_results);
            !body.is_empty() || !results.is_empty()
        }
        Node::Loop { parameters, body, results } => {
            parameters.retain(|merge| is_live[merge.value]);
            sweep(body, is_live, results);
            results.retain(|&result| is_live[result]);
            true
        }
        Node::Leave(values) => {
            *values = values.iter().zip(loop_results).filter(|pair| is_live[*pair.1]).map(|pair| *pair.0).collect();
            true
        }
    });
}
