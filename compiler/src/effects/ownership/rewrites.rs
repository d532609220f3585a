//! The way out of each kind of refusal: a piece of advice, and code that follows it and is admitted.
//!
//! In the code, `{name}` is the variable that the refusal is about. A test runs each piece of code as it is shown.

#[derive(Clone, Copy)]
pub enum Rewrite {
    Total,
    FloatTotal,
    TotalInSlot,
    Collect,
    Groups,
    Histogram,
    Order,
    Rows,
    Gather,
    Parts,
    Row,
    Column,
    ReadCopy,
    OneName,
    DistinctIndexes,
    DistinctObjects,
    LocalCopy,
    LendPart,
    ConstReference,
    ConstParameter,
    Bools,
    Print,
    AfterLoop,
    BeforeLoop,
    Yield,
    OwnGenerator,
    Generators,
    DrawFirst,
    ChangeFirst,
    CaptureFunction,
    CaptureHandle,
    CopyArray,
    CopyObject,
    WalkHandles,
    TwoLoops,
    Lock,
}

impl Rewrite {
    pub fn hint(self, name: &str) -> String {
        let (advice, code) = self.parts();
        format!("{advice}, as in: {}", code.replace("{name}", name))
    }

    fn parts(self) -> (&'static str, &'static str) {
        match self {
            Self::Total => (
                "write the element, a zipped array or out[i]; for a total, use parallel_reduce",
                "{name} = parallel_reduce(xs, 0, (sum, x) => sum + x, (a, b) => a + b);",
            ),
            Self::FloatTotal => (
                "write the element, a zipped array or out[i]; for a total, use parallel_reduce",
                "{name} = parallel_reduce(xs, 0.0, (sum, x) => sum + x, (a, b) => a + b);",
            ),
            Self::TotalInSlot => (
                "for a total, use parallel_reduce",
                "{name}[0] = parallel_reduce(xs, 0, (sum, x) => sum + x, (a, b) => a + b);",
            ),
            Self::Collect => (
                "let each element give its values, and collect them",
                "{name} = parallel_flat_map(xs, x => x > 0 ? [x] : array<int>());",
            ),
            Self::Groups => ("group the elements by their keys", "auto groups = parallel_group_by(xs, x => x % n);"),
            Self::Histogram => (
                "to add to slots that elements share, use a histogram",
                "{name} = parallel_histogram(xs, n, x => x % n);",
            ),
            Self::Order => (
                "write out[i], or put the indexes in an array before the loop, which is then checked for repeats",
                "parallel_for (int i = 0; i < n; i++) { {name}[order[i]] = i; }",
            ),
            Self::Rows => (
                "let the parallel loop run over the outer array, or keep the cells in one flat array",
                "parallel_for (auto& row : {name}) { for (auto& cell : row) { cell++; } }",
            ),
            Self::Gather => (
                "loop over the slots that are written, and let each fetch what it needs from a copy",
                "const auto before = {name}; parallel_for (int i = 0; i < n; i++) { {name}[i] = before[n - 1 - i]; }",
            ),
            Self::Parts => (
                "give each element a part of the array",
                "parallel_for (auto& part : {name}.parts(offsets)) { part.fill(0); }",
            ),
            Self::Row => (
                "keep the offset from 0 to k - 1",
                "parallel_for (int i = 0; i < n; i++) { for (int j = 0; j < k; j++) { {name}[i * k + j] = 0; } }",
            ),
            Self::Column => (
                "let the loop's variable run over one row at most",
                "parallel_for (int i = 0; i < n; i++) { for (int j = 0; j < k; j++) { {name}[j * n + i] = 0; } }",
            ),
            Self::ReadCopy => (
                "read from a copy made before the loop, which costs nothing until it is written",
                "const auto before = {name}; parallel_for (int i = 1; i < n; i++) { {name}[i] += before[i - 1]; }",
            ),
            Self::OneName => (
                "walk each array once, and zip only arrays of one length",
                "parallel_for (auto& x, int y : xs, ys) { x += y; }",
            ),
            Self::DistinctObjects => (
                "list each object once, or work out the values in parallel and store them in a plain loop",
                "auto hps = parallel_transform(units, unit => unit.hp + 1); for (int i = 0; i < hps.size(); i++) { units[i].hp = hps[i]; }",
            ),
            Self::DistinctIndexes => (
                "to count or add, use parallel_histogram; to store, visit each index once",
                "map<int, bool> seen; for (int x : xs) { seen[x] = true; } parallel_for (int i : seen.keys()) { out[i] = 1; }",
            ),
            Self::LocalCopy => (
                "write the element or out[i], or a local copy if the change need not last",
                "parallel_for (auto& x : xs) { auto own = {name}; change(own); }",
            ),
            Self::LendPart => (
                "give each element a part of the array, and pass that",
                "parallel_for (auto& part : {name}.parts(offsets)) { clear(part); }",
            ),
            Self::ConstReference => (
                "to only read it, bind a const reference",
                "parallel_for (auto& x : xs) { const auto& same = {name}; }",
            ),
            Self::ConstParameter => {
                ("declare the parameter const", "int first(const array<int>& values) { return values[0]; }")
            }
            Self::Bools => (
                "write an array<bool>, and make the bits from that",
                "{name} = bits(parallel_transform(xs, x => x > 0));",
            ),
            Self::Print => (
                "use eprint, or store the text and print it after the loop",
                "for (string line : parallel_transform(xs, x => `${x}`)) { print(line); }",
            ),
            Self::AfterLoop => (
                "call it before or after the loop",
                "for (auto result : parallel_transform(xs, x => x * x)) { act(result); }",
            ),
            Self::BeforeLoop => (
                "construct it before the loop",
                "auto things = xs.map(x => Thing()); parallel_for (auto& thing : things) { change(thing); }",
            ),
            Self::Yield => (
                "collect the values in an array, and yield them after the loop",
                "for (int result : parallel_transform(xs, x => x * x)) { yield result; }",
            ),
            Self::OwnGenerator => (
                "or make a generator in the body",
                "parallel_for (auto& x : xs) { random own = random(x); x = own.next_int(1, 6); }",
            ),
            Self::Generators => (
                "capture one generator, or give each element its own",
                "parallel_for (int i = 0; i < n; i++) { xs[i] = rngs[i].next_int(1, 6); }",
            ),
            Self::DrawFirst => (
                "draw the numbers beforehand, and keep them with the elements",
                "auto keys = parallel_transform(xs, x => rng.next_float());",
            ),
            Self::ChangeFirst => {
                ("make the change in a parallel_for of its own", "parallel_for (auto& unit : units) { unit.hp++; }")
            }
            Self::CaptureFunction => (
                "let the body capture the function itself",
                "auto chosen = functions[k]; parallel_for (auto& x : xs) { x = chosen(x); }",
            ),
            Self::CaptureHandle => (
                "copy the handle into a variable before the loop and capture that, or zip its array",
                "auto first = units[0]; parallel_for (auto& x : xs) { x += first.hp; }",
            ),
            Self::CopyArray => (
                "copy the array out of its object before the loop, and read the copy",
                "const auto before = units[0].items; parallel_for (auto& x : xs) { x += before[0]; }",
            ),
            Self::CopyObject => (
                "copy the object before the loop, and read the copy",
                "const auto copy = *{name}; parallel_for (auto& unit : units) { unit.hp += copy.hp; }",
            ),
            Self::WalkHandles => ("walk this array as the range", "parallel_for (auto& unit : {name}) { unit.hp++; }"),
            Self::TwoLoops => (
                "read the other objects in one loop, and write each element's own in a second",
                "auto seen = parallel_transform(units, unit => unit.target.hp); parallel_for (auto& unit, int hp : units, seen) { unit.hp += hp; }",
            ),
            Self::Lock => (
                "lock it before the loop, and capture the shared_ptr",
                "auto locked = {name}.lock(); parallel_for (auto& x : xs) { x += locked.hp; }",
            ),
        }
    }
}
