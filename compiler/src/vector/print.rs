//! The vector IR as text, for those who work on the compiler.

use std::fmt::{Display, Formatter, Result};

use super::code::{Code, Merge, Node, Op, Type};

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "{} lanes", self.lanes)?;
        self.list(f, &self.body, 1)
    }
}

impl Code {
    fn list(&self, f: &mut Formatter<'_>, nodes: &[Node], depth: usize) -> Result {
        let indent = "  ".repeat(depth);
        for node in nodes {
            match node {
                Node::Inst(id) => {
                    let inst = &self.insts[*id];
                    let ty = if let Type::Lanes(width) = inst.ty { format!("{width:?}") } else { "word".to_owned() };
                    match inst.op {
                        Op::Constant(word) => writeln!(f, "{indent}{id:?}: {ty} = {word:#x}")?,
                        Op::Table(words) => writeln!(f, "{indent}{id:?}: {ty} = a table of {}", words.len())?,
                        op => writeln!(f, "{indent}{id:?}: {ty} = {op:?} {:?}", inst.args)?,
                    }
                }
                Node::If { condition, expected, body, results } => {
                    writeln!(f, "{indent}if {condition:?} is {expected}, giving {}", merges(results))?;
                    self.list(f, body, depth + 1)?;
                }
                Node::Loop { parameters, body, results } => {
                    writeln!(f, "{indent}loop with {}, giving {results:?}", merges(parameters))?;
                    self.list(f, body, depth + 1)?;
                }
                Node::Leave(values) => writeln!(f, "{indent}leave {values:?}")?,
            }
        }
        Ok(())
    }
}

fn merges(merges: &[Merge]) -> String {
    let shown: Vec<_> =
        merges.iter().map(|merge| format!("{:?} = {:?} then {:?}", merge.value, merge.outer, merge.inner)).collect();
    format!("[{}]", shown.join(", "))
}
