//! The IR as text, for those who work on the compiler.

use std::fmt::{Display, Formatter, Result};

use super::{Edge, Exit, Function};

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{:?}{:?}", self.block, self.args)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "function {}", self.name)?;
        for id in super::flow::Flow::new(self).order {
            let block = &self.blocks[id];
            let handler = block.on_error.map(|handler| format!(" on error {handler:?}")).unwrap_or_default();
            writeln!(f, "  {id:?}{:?}{handler}", block.parameters)?;
            for &value in &block.insts {
                let inst = &self.insts[value];
                writeln!(f, "    {value:?}: {:?} = {:?} {:?}", inst.ty, inst.op, inst.args)?;
            }
            match &block.exit {
                Exit::Jump(edge) => writeln!(f, "    jump {edge}")?,
                Exit::Branch { condition, then, otherwise } => {
                    writeln!(f, "    if {condition:?} {then} else {otherwise}")?;
                }
                other => writeln!(f, "    {other:?}")?,
            }
        }
        Ok(())
    }
}
