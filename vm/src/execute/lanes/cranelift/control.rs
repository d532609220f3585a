//! Translates the vector IR's control flow, exits and requests.

use abreast_compiler::id::Table;
use abreast_compiler::vector::Plan;
use abreast_compiler::vector::code::{Code, Exit, Id, Merge, Node, Op, Scalar, Type, Width};
use cranelift_codegen::ir::types::{I32, I64, I64X2};
use cranelift_codegen::ir::{Block, BlockArg, FuncRef, InstBuilder, Value};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, Variable};
use hashbrown::HashMap;
use smallvec::smallvec;

use super::parts::{Known, Parts, ints};
use super::{PART_BYTES, VALID};
use crate::execute::lanes::FUEL;
use crate::execute::lanes::requests::{Request, Server};

pub struct Translator<'t, 'f> {
    pub builder: &'t mut FunctionBuilder<'f>,
    pub code: &'t Code,
    /// A word is one value. Constants have none, since each use makes its own.
    pub values: Table<Id, Parts>,
    /// What loads and stores have computed since the last store, or start or end of a body.
    pub known: HashMap<Known, Value>,
    pub workspace: Value,
    server: &'t Server,
    saving_stub: FuncRef,
    fuel: Variable,
    /// Its parameter is the exit.
    epilogue: Block,
    /// For each loop around this point, the block that follows it.
    after_loops: Vec<Block>,
}

pub fn translate(
    builder: &mut FunctionBuilder<'_>,
    plan: &Plan,
    workspace: Value,
    server: &Server,
    saving_stub: FuncRef,
) {
    let (fuel, epilogue) = (builder.declare_var(I32), builder.create_block());
    let exit = builder.append_block_param(epilogue, I32);
    let mut translator = Translator {
        builder,
        code: &plan.code,
        values: Table::default(),
        known: HashMap::new(),
        workspace,
        server,
        saving_stub,
        fuel,
        epilogue,
        after_loops: Vec::new(),
    };
    translator.refuel();
    translator.whole(&plan.code);
    translator.exit(Code::FINISHED);
    translator.enter(epilogue);
    translator.whole(&plan.epilogue);
    translator.ins().return_(&[exit]);
}

impl<'t, 'f> Translator<'t, 'f> {
    pub fn ins(&mut self) -> FuncInstBuilder<'_, 'f> {
        self.builder.ins()
    }

    fn whole(&mut self, code: &'t Code) {
        self.code = code;
        self.values = Table::filled(code.insts.len(), Parts::new());
        self.nodes(&code.body);
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Inst(id) => self.values[*id] = self.instruction(*id),
                Node::If { condition, expected, body, results } => self.branch(*condition, *expected, body, results),
                Node::Loop { parameters, body, results } => self.repeat(parameters, body, results),
                Node::Leave(values) => {
                    let after = *self.after_loops.last().expect("it is in a loop");
                    self.jump(after, values.iter().copied());
                }
            }
        }
    }

    fn instruction(&mut self, id: Id) -> Parts {
        let inst = &self.code.insts[id];
        match (inst.op, inst.ty) {
            (Op::Constant(_) | Op::Steps(_), _) => {}
            (Op::Poll, _) => self.poll(),
            (Op::ExitIf(expected, exit), _) => {
                let condition = self.condition(inst.args[0]);
                self.exit_if(condition, expected, exit);
            }
            (Op::Store(access), _) => self.store(access, &inst.args),
            (Op::Load(access), Type::Lanes(width)) => return self.load(access, &inst.args, width),
            (Op::LaneByLane(scalar), _) => return self.lane_by_lane(scalar, &inst.args),
            (_, Type::Word) => return smallvec![self.word_instruction(inst)],
            (_, Type::Lanes(width)) => return self.vector_instruction(inst, width),
        }
        Parts::new()
    }

    // Blocks.

    /// A new block that has these values as its parameters.
    fn block_with(&mut self, parameters: impl Iterator<Item = Id>) -> Block {
        let block = self.builder.create_block();
        for parameter in parameters {
            let (ty, count) = match self.code.insts[parameter].ty {
                Type::Word => (I64, 1),
                Type::Lanes(width) => (ints(width), self.part_count(width)),
            };
            self.values[parameter] = (0..count).map(|_| self.builder.append_block_param(block, ty)).collect();
        }
        block
    }

    fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.known.clear();
    }

    fn arguments(&mut self, values: impl Iterator<Item = Id>) -> Vec<BlockArg> {
        let mut arguments = Vec::new();
        for value in values {
            match self.code.insts[value].ty {
                Type::Word => arguments.push(self.word(value).into()),
                Type::Lanes(_) => arguments.extend(self.int_parts(value).into_iter().map(BlockArg::from)),
            }
        }
        arguments
    }

    fn jump(&mut self, to: Block, values: impl Iterator<Item = Id>) {
        let arguments = self.arguments(values);
        self.ins().jump(to, &arguments);
    }

    /// Goes to `then` if the condition is as expected, and to `otherwise` with some arguments if not.
    fn fork(&mut self, condition: Value, expected: bool, then: Block, otherwise: Block, arguments: &[BlockArg]) {
        if expected {
            self.ins().brif(condition, then, &[], otherwise, arguments);
        } else {
            self.ins().brif(condition, otherwise, arguments, then, &[]);
        }
    }

    fn branch(&mut self, condition: Id, expected: bool, body: &[Node], results: &[Merge]) {
        let inside = if self.code.is_rare(body) { self.cold_block() } else { self.builder.create_block() };
        let after = self.block_with(results.iter().map(|merge| merge.value));
        let skipped = self.arguments(results.iter().map(|merge| merge.outer));
        let condition = self.condition(condition);
        self.fork(condition, expected, inside, after, &skipped);
        self.enter(inside);
        self.nodes(body);
        if !matches!(body.last(), Some(Node::Leave(_))) {
            self.jump(after, results.iter().map(|merge| merge.inner));
        }
        self.enter(after);
    }

    fn repeat(&mut self, parameters: &[Merge], body: &[Node], results: &[Id]) {
        let header = self.block_with(parameters.iter().map(|merge| merge.value));
        let after = self.block_with(results.iter().copied());
        self.jump(header, parameters.iter().map(|merge| merge.outer));
        self.enter(header);
        self.after_loops.push(after);
        self.nodes(body);
        self.after_loops.pop();
        self.jump(header, parameters.iter().map(|merge| merge.inner));
        self.enter(after);
    }

    // Exits and requests.

    fn exit(&mut self, exit: Exit) {
        let exit = self.ins().iconst(I32, i64::from(exit));
        self.builder.ins().jump(self.epilogue, &[exit.into()]);
    }

    fn exit_if(&mut self, condition: Value, expected: bool, exit: Exit) {
        let (stop, next) = (self.cold_block(), self.builder.create_block());
        self.fork(condition, expected, stop, next, &[]);
        self.builder.switch_to_block(stop);
        self.exit(exit);
        self.builder.switch_to_block(next);
    }

    fn refuel(&mut self) {
        let full = self.ins().iconst(I32, i64::from(FUEL));
        self.builder.def_var(self.fuel, full);
    }

    fn poll(&mut self) {
        let (empty, stop, next) = (self.cold_block(), self.cold_block(), self.builder.create_block());
        let fuel = self.builder.use_var(self.fuel);
        let left = self.ins().iadd_imm_s(fuel, -1);
        self.builder.def_var(self.fuel, left);
        self.ins().brif(left, next, &[], empty, &[]);

        self.builder.switch_to_block(empty);
        self.request(Request::Poll);
        self.refuel();
        let may_go_on = self.builder.ins().load(I64, VALID, self.workspace, self.server.mailbox.request);
        self.ins().brif(may_go_on, next, &[], stop, &[]);

        self.builder.switch_to_block(stop);
        self.exit(Code::POLLED);
        self.builder.switch_to_block(next);
    }

    fn request(&mut self, request: Request) {
        let number = self.builder.ins().iconst(I64, i64::from(self.server.number(request)));
        self.builder.ins().store(VALID, number, self.workspace, self.server.mailbox.request);
        self.builder.ins().call(self.saving_stub, &[self.workspace]);
    }

    /// Writes the operands side by side, and finds the results in the place of the last.
    fn lane_by_lane(&mut self, scalar: Scalar, operands: &[Id]) -> Parts {
        let (workspace, start) = (self.workspace, self.server.mailbox.operands);
        let offset = |part: usize| start + part as i32 * PART_BYTES as i32;
        let parts: Vec<_> = operands.iter().flat_map(|&operand| self.int_parts(operand)).collect();
        for (at, &part) in parts.iter().enumerate() {
            self.ins().store(VALID, part, workspace, offset(at));
        }
        self.request(Request::EachLane(scalar));
        let last = parts.len() - self.part_count(Width::W64)..parts.len();
        last.map(|at| self.ins().load(I64X2, VALID, workspace, offset(at))).collect()
    }
}
