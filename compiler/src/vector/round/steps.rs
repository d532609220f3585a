//! Steps on lanes. Each round adds up its own, and bails out if it takes more than the share that the machine has given
//! each round. So a kernel never runs out of steps, and the scalar loop finds the very step at which the script does.

use super::{Cut, Source};
use crate::arith::Binary;
use crate::ir::{BlockId, Function, Op, Primitive, Site, Slot, Value};
use crate::types::TypeId;
use crate::vector::{Kernel, MOST_STEPS_OF_A_ROUND};

/// Replaces each `Step` by a sum and a check, and has the round add its sum to the word for the total.
pub(super) fn spell_out(cut: &mut Cut<'_>, kernel: &Kernel) {
    let Some(words) = kernel.step_words() else { return };
    let share = cut.new_parameter(TypeId::INT, Source::Fixed(words.share));
    let total = cut.new_parameter(TypeId::INT, Source::Carried(words.total));
    let (function, site) = (&mut cut.function, cut.site);
    let slot = function.slots.push(Slot { ty: TypeId::INT, length: 1, below: None, round: 0, offset: 0 });
    let [used, zero, most] = [Op::Slot(slot), Op::Constant(0), Op::Constant(MOST_STEPS_OF_A_ROUND)]
        .map(|leaf| function.append(Function::ENTRY, leaf, &[], TypeId::INT, site));

    for block in function.blocks.ids() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut code = Code { function, block, site };
        if block == kernel.counted.header {
            code.add(Op::Store, &[used, zero]);
        }
        for value in insts {
            match code.function.insts[value].op {
                Op::Step => {
                    let count = code.function.insts[value].args[0];
                    code.expect_in_order(zero, count);
                    code.expect_in_order(count, most);
                    let sum = code.sum(used, count);
                    code.expect_in_order(sum, share);
                    code.add(Op::Store, &[used, sum]);
                    continue;
                }
                _ if value == cut.sink => {
                    let next = code.sum(used, total);
                    code.function.insts[value].args.push(next);
                }
                _ => {}
            }
            code.function.blocks[block].insts.push(value);
        }
    }
}

/// If every round has turned out to take the same steps, the lanes need not keep their total.
pub(super) fn simplify_total(cut: &mut Cut<'_>, kernel: &Kernel) {
    let Some(words) = kernel.step_words() else { return };
    let function = &mut cut.function;
    let Some((total, source)) = cut.sources.iter_mut().find(|known| known.1 == Source::Carried(words.total)) else {
        return;
    };
    let Some(next) = function.insts[cut.sink].args.last().map(|&next| &function.insts[next]) else { return };
    if next.op == Op::Binary(Binary::WrapAdd)
        && next.args[0] == *total
        && let Some(each) = function.constant(next.args[1])
    {
        *source = Source::Induction(words.total, each as i64);
        function.insts[cut.sink].args.pop();
    }
}

struct Code<'f> {
    function: &'f mut Function,
    block: BlockId,
    site: Site,
}

impl Code<'_> {
    fn add(&mut self, op: Op, args: &[Value]) -> Value {
        self.function.append(self.block, op, args, TypeId::INT, self.site)
    }

    /// What is at an address, plus an int.
    fn sum(&mut self, address: Value, int: Value) -> Value {
        let old = self.add(Op::Load, &[address]);
        self.add(Op::Binary(Binary::WrapAdd), &[old, int])
    }

    fn expect_in_order(&mut self, low: Value, high: Value) {
        let Self { function, block, site } = self;
        let holds = function.append(*block, Op::Binary(Binary::LessEqual), &[low, high], TypeId::BOOL, *site);
        if function.constant(low).zip(function.constant(high)).is_none_or(|(low, high)| low as i64 > high as i64) {
            function.append(*block, Op::Primitive(Primitive::Expect), &[holds], TypeId::VOID, *site);
        }
    }
}
