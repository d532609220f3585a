//! Writes a kernel's code: a prologue that runs once, and a loop over batches.
//!
//! The prologue computes what is invariant, and is the loop's *guard*: it checks the assumptions about the words, cuts
//! the number of rounds down to those whose lines of indexes stay in bounds, and keeps rivals apart. A batch is the
//! round with every branch turned into masks. It ends by writing its cells and its totals.

mod addresses;
mod checks;
mod control;
mod division;
mod floats;
mod ints;
mod memory;
mod overlap;
mod slots;
mod totals;
mod updates;
mod values;

use hashbrown::HashMap;

use self::control::{Active, Arrival, LoopState};
use self::totals::Total;
use self::values::Held;
use super::analysis::Analysis;
use super::builder::Builder;
use super::code::{Access, Cell, Code, Id, IntOp, Layout, Merge, Node, Op as VectorOp, Type, Width};
use super::round::{Round, Source};
use super::{Assumptions, Obstacle, Plan, Reason, cost, workspace};
use crate::id::Table;
use crate::ir::{BlockId, Function, Op, Primitive, Value};
use crate::types::Types;

/// All that is known about a loop.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    pub types: &'s Types,
    pub round: &'s Round,
    pub analysis: &'s Analysis,
    pub assumptions: &'s Assumptions,
}

struct Emitter<'e> {
    build: Builder,
    types: &'e Types,
    round: &'e Round,
    function: &'e Function,
    analysis: &'e Analysis,
    assumptions: &'e Assumptions,
    narrowest: Width,
    held: Table<Value, Option<Held>>,
    /// How many rounds may run, and how many have before this batch.
    rounds: Id,
    done: Id,

    /// The block that is being written, and its lanes.
    block: BlockId,
    active: Active,
    /// Some lanes of which at least one is sure to be there.
    occupied: Active,
    /// The edges that have been taken toward blocks which are yet to be written.
    arrivals: Vec<Arrival>,
    /// The value of each cell, the addresses and the operands of each update, and then what has left each divergent loop so far.
    variables: Vec<Id>,
    loops: Vec<LoopState>,
    /// For each block, the work that skipping all that it dominates would save.
    savings: Table<BlockId, f32>,

    /// The lines from which 16 bytes have been loaded: the base, the stride and the offset.
    windows: Vec<(Id, i32, i32)>,
    /// The words of blocks' headers that have been read before the inner loops around this point.
    headers: HashMap<(Value, i32), Id>,
    is_entering_loop: bool,
    /// Where in the workspace each private slot lies.
    slots: HashMap<Value, u32>,
    reasons: Vec<Reason>,
    /// How many ways out of the code there are.
    exits: usize,
    totals: Vec<Total>,
    workspace_size: u32,
    remarks: Vec<Obstacle>,
    obstacle: Option<Obstacle>,
}

pub fn emit(subject: Subject<'_>, lanes: u32, narrowest: Width) -> Result<Plan, Obstacle> {
    let Subject { types, round, analysis, assumptions } = subject;
    let mut build = Builder::new(lanes);
    let (zero, all) = (build.word(0), Active { uniform: build.word(1), mask: None });
    let mut emitter = Emitter {
        build,
        types,
        round,
        function: &round.function,
        analysis,
        assumptions,
        narrowest,
        held: Table::filled(round.function.insts.len(), None),
        rounds: zero,
        done: zero,
        block: round.prologue,
        active: all,
        occupied: all,
        arrivals: Vec::new(),
        variables: Vec::new(),
        loops: Vec::new(),
        savings: control::savings(subject),
        windows: Vec::new(),
        headers: HashMap::new(),
        is_entering_loop: false,
        slots: HashMap::new(),
        reasons: vec![Reason::Finished, Reason::Polled],
        exits: 0,
        totals: Vec::new(),
        workspace_size: workspace::HEADER_SIZE,
        remarks: round.detours.clone(),
        obstacle: None,
    };
    emitter.prologue();
    emitter.batches();
    let has_log = emitter.has_log();
    let code = std::mem::replace(&mut emitter.build, Builder::new(lanes)).finish();
    emitter.epilogue();
    let Emitter { build, reasons, workspace_size, remarks, obstacle, .. } = emitter;
    obstacle.map_or(Ok(()), Err)?;
    let epilogue = build.finish();
    for code in [&code, &epilogue] {
        debug_assert_eq!(super::verify::verify(code), Ok(()), "in {code}");
    }
    let (cost, scalar_cost, has_inner_loops) = (cost::of_code(&code), cost::of_round(round), !round.loops.is_empty());
    Ok(Plan {
        code,
        epilogue,
        narrowest,
        register_bytes: cost::REGISTER_BYTES,
        reasons,
        workspace_size,
        has_log,
        has_inner_loops,
        cost,
        scalar_cost,
        remarks,
    })
}

impl Emitter<'_> {
    fn prologue(&mut self) {
        use workspace::{GENERATOR, ROUNDS, STREAM_KEY};
        self.share(workspace::DONE, self.done);
        self.rounds = self.shared(ROUNDS);
        let is_too_few = self.build.with(IntOp::Less, self.rounds, self.build.lanes().into());
        self.exit_if(is_too_few, true, Reason::Round);
        for &(parameter, source) in &self.round.sources {
            match source {
                Source::Fixed(word) | Source::Carried(word) => self.bind_word(parameter, word),
                Source::Induction(word, step) => {
                    let (origin, stride) = (self.given_word(word, Cell::I64), self.build.word(step));
                    self.held[parameter] = Some(Held::Line { origin, stride });
                    if let Some(assumed) = self.analysis.widths.assumption(parameter) {
                        let last = self.build.with(IntOp::Subtract, self.rounds, 1);
                        let last = self.on_line(origin, stride, last);
                        [origin, last].into_iter().for_each(|end| self.require_within(end, assumed, Reason::Word));
                    }
                }
                Source::StreamKey => self.held[parameter] = Some(Held::Word(self.shared(STREAM_KEY))),
                Source::Generator => self.held[parameter] = Some(Held::Word(self.shared(GENERATOR))),
                Source::Memory => {}
            }
        }
        for block in [Function::ENTRY, self.round.prologue] {
            self.function.blocks[block].insts.iter().for_each(|&value| self.instruction(value));
        }
        self.prepare_lines();
        self.rounds = self.build.with(IntOp::And, self.rounds, -i64::from(self.build.lanes()));
        self.keep_rivals_apart();
    }

    fn batches(&mut self) {
        let firsts = self.start_totals();
        let (zero, exits_before) = (self.done, self.exits);
        self.build.open(true);
        self.done = self.build.parameter(Type::Word);
        let shares: Vec<_> =
            firsts.iter().map(|first| first.map(|first| self.build.parameter(self.build.type_of(first)))).collect();
        self.bind_totals(&shares);
        self.start_batch();
        self.start_updates();
        self.follow_exit(self.round.prologue);
        self.write_dominated(self.round.prologue);

        let nexts = self.next_totals(&shares);
        self.make_updates();
        self.write_cells();
        let done = self.build.with(IntOp::Add, self.done, self.build.lanes().into());
        // With no way out of a batch, what it has done need only be written after the last.
        let may_bail = self.exits > exits_before;
        if may_bail {
            self.save_progress(done, &nexts);
        }
        let goes_on = self.build.int(IntOp::Less, done, self.rounds);
        self.build.open(false);
        if !may_bail {
            self.save_progress(self.rounds, &nexts);
        }
        let asked = self.shared(workspace::ROUNDS);
        let (left, lanes) =
            (self.build.int(IntOp::Subtract, asked, self.rounds), self.build.word(self.build.lanes().into()));
        self.require_below(left, lanes, Reason::CutShort);
        self.build.push(Node::Leave(Vec::new()));
        let body = self.build.close();
        self.build.push(Node::If { condition: goes_on, expected: false, body, results: Vec::new() });

        let mut parameters = vec![Merge { value: self.done, outer: zero, inner: done }];
        for ((first, share), &inner) in firsts.iter().zip(shares).zip(&nexts) {
            parameters.extend(first.zip(share).map(|(outer, value)| Merge { value, outer, inner }));
        }
        let body = self.build.close();
        self.build.push(Node::Loop { parameters, body, results: Vec::new() });
    }

    fn instruction(&mut self, value: Value) {
        let inst = &self.function.insts[value];
        let held = match inst.op {
            Op::Constant(_) | Op::Keep => return,
            _ if self.analysis.stores.is_part_of_update(value) => return self.note_update(value),
            _ if inst.op.gives_address() && self.analysis.divergence.is_line(value) => return,
            Op::Unary(operation) if operation.takes_float() || inst.ty.is_float() => self.float_unary(value, operation),
            Op::Binary(operation) if operation.takes_floats() => self.float_binary(value, operation),
            Op::Unary(operation) => self.int_unary(value, operation),
            Op::Binary(operation) => self.int_binary(value, operation),
            Op::Select => {
                let condition = self.condition(inst.args[0]);
                let [yes, no] = [1, 2].map(|at| self.converted_for(value, inst.args[at]));
                let chosen = self.build.select(condition, yes, no);
                self.held_like(value, chosen)
            }
            Op::Load => self.load(value),
            Op::Store => return self.store(value),
            Op::Primitive(Primitive::Expect) => {
                let condition = self.condition(inst.args[0]);
                let fails = self.build.not(condition);
                return self.bail_if(fails, Reason::Round);
            }
            Op::CheckGlobal(global) => return self.check_global(value, global),
            _ => self.place_step(value),
        };
        self.define(value, held);
    }

    // The workspace.

    fn workspace(&mut self) -> Id {
        self.build.pure(VectorOp::Workspace, &[], Type::Word)
    }

    /// The offset of some new bytes.
    fn reserve(&mut self, bytes: u32) -> u32 {
        let offset = self.workspace_size;
        self.workspace_size = offset.saturating_add(bytes.next_multiple_of(32));
        offset
    }

    /// A word of the workspace that does not change.
    fn shared(&mut self, offset: i32) -> Id {
        let base = self.workspace();
        self.load_word(base, offset, Cell::I64)
    }

    fn share(&mut self, offset: i32, word: Id) {
        let base = self.workspace();
        self.store_word(base, offset, Cell::I64, word);
    }

    fn given_word(&mut self, word: usize, cell: Cell) -> Id {
        let words = self.shared(workspace::WORDS);
        self.load_word(words, 8 * word as i32, cell)
    }

    fn bind_word(&mut self, parameter: Value, word: usize) {
        let ty = self.function.word_type(self.types, parameter);
        let loaded = self.given_word(word, self.cell_of(ty));
        if let Some(assumed) = self.analysis.widths.assumption(parameter) {
            self.require_within(loaded, assumed, Reason::Word);
        }
        self.held[parameter] = Some(self.held_word(loaded, ty));
    }

    fn load_word(&mut self, base: Id, offset: i32, cell: Cell) -> Id {
        let access = Access { cell, layout: Layout::One, offset, window: None };
        self.build.once(VectorOp::Load(access), &[base], Type::Word)
    }

    fn store_word(&mut self, base: Id, offset: i32, cell: Cell, word: Id) {
        let access = Access { cell, layout: Layout::One, offset, window: None };
        self.build.effect(VectorOp::Store(access), &[base, word], Type::Word);
    }

    fn exit_number(&mut self, reason: Reason) -> super::code::Exit {
        let known = self.reasons.iter().position(|&known| known == reason);
        let number = known.unwrap_or_else(|| {
            self.reasons.push(reason);
            self.reasons.len() - 1
        });
        debug_assert!(number as u32 > Code::POLLED);
        self.exits += 1;
        number as u32
    }

    /// Gives up on the kernel. The rest is still written, and then thrown away.
    fn refuse(&mut self, value: Value, cause: super::Cause) {
        self.obstacle.get_or_insert(Obstacle::at(self.function, value, cause));
    }
}
