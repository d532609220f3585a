//! The arrays and functions that the loops work on. A program declares only those that it names.

/// What an element holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Uint8,
    Int8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Char,
    Bool,
    Float,
    Single,
}

/// One value for each round, or a row of them. In `place`, `ROW` and `COLUMN` stand for the indexes.
#[derive(Clone, Copy, PartialEq)]
pub struct Series {
    pub place: &'static str,
    pub kind: Kind,
}

const fn series(place: &'static str, kind: Kind) -> Series {
    Series { place, kind }
}

use Kind::*;

/// `left` and `right` are a loop's reference parameters, so they may be one array, or one of the globals.
const INTS: &[Series] =
    &[series("left[ROW]", Int), series("right[ROW]", Int), series("xs[ROW]", Int), series("zs[ROW]", Int)];
const BYTES: &[Series] = &[
    series("reds[ROW]", Uint8),
    series("greens[ROW]", Uint8),
    series("blues[ROW]", Uint8),
    series("letters[ROW]", Char),
    series("flags[ROW]", Bool),
];
const HALVES: &[Series] = &[
    series("samples[ROW]", Int16),
    series("heights[ROW]", Uint16),
    series("slopes[ROW]", Int8),
    series("terrain[(ROW) * W + COLUMN]", Uint16),
];
const WORDS: &[Series] = &[series("signeds[ROW]", Int32), series("depths[ROW]", Int32), series("hashes[ROW]", Uint32)];
const FLOATS: &[Series] = &[series("masses[ROW]", Float), series("speeds[ROW]", Float), series("forces[ROW]", Float)];
const SINGLES: &[Series] = &[series("gains[ROW]", Single), series("levels[ROW]", Single), series("tones[ROW]", Single)];
const FIELDS: &[Series] = &[
    series("units[ROW].id", Int),
    series("units[ROW].x", Float),
    series("units[ROW].y", Float),
    series("units[ROW].hp", Int32),
    series("units[ROW].size", Single),
    series("units[ROW].team", Uint8),
    series("units[ROW].ammo", Int16),
    series("units[ROW].alive", Bool),
];
const GRIDS: &[Series] = &[
    series("cells[(ROW) * width + COLUMN]", Int),
    series("image[(ROW) * W + COLUMN]", Uint8),
    series("canvas[(ROW) * W + COLUMN]", Uint8),
    series("heat[(ROW) * width + COLUMN]", Float),
    series("waves[(ROW) * W + COLUMN]", Single),
];
const NESTS: &[Series] =
    &[series("board[ROW][COLUMN]", Int), series("matrix[ROW][COLUMN]", Float), series("tiles[ROW][COLUMN]", Uint8)];

/// A loop takes most of its series from one of these, so that its lanes can be narrow.
pub const FAMILIES: [&[Series]; 11] = [INTS, BYTES, FLOATS, GRIDS, SINGLES, WORDS, FIELDS, NESTS, INTS, GRIDS, HALVES];

/// Each program has these in an order of its own.
pub const UNIT_FIELDS: [&str; 8] =
    ["int16 ammo;", "int id;", "float x;", "float y;", "int32 hp;", "float32 size;", "uint8 team;", "bool alive;"];

/// A global array, of `N` elements or `N` rows of `W`.
pub struct Array {
    pub name: &'static str,
    pub ty: &'static str,
    /// Gives it its first values.
    pub fill: String,
    /// Makes it less tame between two calls. `ROW` is an index in the loop's range, and `BIG` a large int.
    pub upset: &'static str,
}

pub fn arrays() -> Vec<Array> {
    let flat = |name, ty, size, value, upset| {
        let fill = format!("{name} = {ty}({size}); for (int i = 0; i < {size}; i++) {{ {name}[i] = {value}; }}");
        Array { name, ty, fill, upset }
    };
    // Every third row still shares its elements with the others like it.
    let nested = |name, element, ty, value, upset| {
        let rows = format!("{name} = {ty}(N, array<{element}>(W, 1));");
        let cells = format!("for (int j = 0; j < W && i % 3 != 0; j++) {{ {name}[i][j] = {value}; }}");
        Array { name, ty, fill: format!("{rows} for (int i = 0; i < N; i++) {{ {cells} }}"), upset }
    };
    let (ints, bytes, floats, singles) = ("array<int>", "array<uint8>", "array<float>", "array<float32>");
    vec![
        flat("xs", ints, "N", "i * 37 % 101 - 30", "xs[ROW] = BIG;"),
        flat("ys", ints, "N", "i * i % 23", "ys[ROW] = BIG; ys[ROW + 1] = -ys[ROW - 1];"),
        flat("zs", ints, "N", "900 - i * 11", "zs[ROW] = BIG;"),
        flat("few", ints, "N % 7", "i + 1", "few.push(BIG);"),
        flat(
            "order",
            ints,
            "N",
            "(i * 13 + 5) % N",
            "order[ROW] = BIG % 2 == 0 ? order[ROW + 2] : math::max(BIG, -1);",
        ),
        flat("reds", bytes, "N", "i * 73 % 256", "reds.fill(255);"),
        flat("greens", bytes, "N", "255 - i * i % 256", "greens[ROW] = 0;"),
        flat("blues", bytes, "N", "i % 5 * 63", "blues.resize(ROW);"),
        flat("letters", "array<char>", "N", "cast<char>(97 + i * 7 % 26)", "letters[ROW] = '\\xff';"),
        flat("flags", "array<bool>", "N", "i * i % 7 < 2", "flags.fill(BIG > 0);"),
        flat("samples", "array<int16>", "N", "i * 997 % 4001 - 2000", "samples[ROW] = -32768;"),
        flat("heights", "array<uint16>", "N", "i * 7919 % 50000", "heights[ROW] = 65535;"),
        flat("slopes", "array<int8>", "N", "i * 37 % 200 - 100", "slopes[ROW] = -128;"),
        flat("terrain", "array<uint16>", "N * W", "i * 389 % 60000", "terrain.fill(65535);"),
        flat("signeds", "array<int32>", "N", "i * 997 % 4001 - 2000", "signeds[ROW] = -2147483648;"),
        flat("depths", "array<int32>", "N", "i * 7919 % 70000", "depths[ROW] = 2147483647;"),
        flat("hashes", "array<uint32>", "N", "i * 2654435761 % 4294967296", "hashes[ROW] = 4294967295;"),
        flat("masses", floats, "N", "i * 0.37 + 0.1", "masses[ROW] = BIG * 1e290;"),
        flat("speeds", floats, "N", "(i * 29 % 17 - 8) * 0.25", "speeds[ROW] = math::NAN;"),
        flat("forces", floats, "N", "100.0 / (i - 20.5)", "forces[ROW] = -0.0; forces[ROW + 1] = BIG;"),
        flat("gains", singles, "N", "i * 0.013 - 0.4", "gains[ROW] = BIG * 1e25;"),
        flat("levels", singles, "N", "(i * 31 % 19 - 9) * 0.5", "levels[ROW] = math::NAN;"),
        flat("tones", singles, "N", "7.0 / (i + 1)", "tones[ROW] = 1e-42; tones[ROW + 1] = -0.0;"),
        flat("units", "array<Unit>", "N", "unit(i)", "units[ROW].id = BIG; units[ROW + 1].hp = 2147483647;"),
        flat("cells", ints, "N * W", "i * 41 % 103 - 50", "cells[ROW * W + 1] = BIG;"),
        flat("image", bytes, "N * W", "i * 89 % 256", "image.fill(255);"),
        flat("canvas", bytes, "N * W", "i * i % 251", "canvas.resize(ROW * W + 2);"),
        flat("heat", floats, "N * W", "i * 53 % 97 * 0.1", "heat[ROW * W + 1] = math::INF;"),
        flat("waves", singles, "N * W", "i * 17 % 29 * 0.1 - 1", "waves[ROW * W + 1] = BIG;"),
        flat("ragged", "array<array<int>>", "N", "range(i * 7 % 12)", "ragged[ROW] = ragged[ROW + 1];"),
        nested(
            "board",
            "int",
            "array<array<int>>",
            "i * j % 19 - 4",
            "board[ROW] = board[ROW + 1]; board[9][1] = BIG;",
        ),
        nested("matrix", "float", "array<array<float>>", "i * 0.1 - j", "matrix[ROW].pop(); matrix[ROW].pop();"),
        nested("tiles", "uint8", "array<array<uint8>>", "(i * 31 + j * 57) % 256", "tiles[ROW].clear();"),
    ]
}

/// Other declarations, each after the text that shows that a program needs it.
pub const DECLARATIONS: [(&str, &str); 8] = [
    ("prices", "map<int, int> prices = {3: 40, 0: -7, 100: 1};"),
    ("rng", "random rng = random(5);"),
    (
        "units",
        "Unit unit(int i) {
    Unit u; u.id = i * 3 - 40; u.x = i * 0.7; u.y = 9.5 - i % 13; u.hp = 100 - i; u.size = i * 0.1; u.team = i % 4;
    u.ammo = i * 301 % 9000 - 700;
    u.alive = i % 5 != 0; return u;
}",
    ),
    (
        "noise(",
        "int noise(int x, int y) {
    int h = math::wrap_add(math::wrap_mul(x, 374761393), math::wrap_mul(y, 668265263)) & 0xFFFFFFFF;
    h = math::wrap_mul(h ^ h >> 13, 1274126177) & 0xFFFFFFFF;
    return (h ^ h >> 16) & 1023;
}",
    ),
    (
        "grade(",
        "int grade(int x, int limit) {
    if (x < 0) { return -1; }
    int steps = 0;
    for (int rest = x & 255; rest > 1; rest /= 2) {
        if (rest == limit) { return 50 + steps; }
        steps += rest & 1;
    }
    switch (steps) { case 0: return 7; case 1: steps = 20; default: steps *= 3; }
    return steps > limit ? steps : steps + 1;
}",
    ),
    (
        "smooth(",
        "float smooth(float t) { if (t <= 0.0) { return 0.0; } return t >= 1.0 ? 1.0 : t * t * (3.0 - 2.0 * t); }",
    ),
    ("add_to(", "void add_to(int& place, int x) { place += x; }"),
    (
        "Totals",
        "class Totals {
    int sum; int count; int bits; int most = -1000; int least = 1000; int at = -1; int last; int hash;
    float real; float peak = -1e9; float32 single;
}
Totals merged(Totals a, Totals b) {
    a.sum += b.sum; a.count += b.count; a.bits ^= b.bits; a.most = math::max(a.most, b.most);
    if (b.least < a.least) { a.least = b.least; a.at = b.at; }
    a.last = b.last; a.hash = math::wrap_mul(a.hash, 7) ^ b.hash;
    a.real += b.real; a.peak = math::max(a.peak, b.peak); a.single += b.single;
    return a;
}",
    ),
];

/// Ints at which a narrow lane, a conversion or an int itself gives out.
pub const BIG_INTS: [&str; 16] = [
    "128",
    "257",
    "32768",
    "(-32769)",
    "65536",
    "16777217",
    "2147483647",
    "2147483648",
    "(-2147483649)",
    "4294967296",
    "3037000500",
    "((1 << 52) + 1)",
    "(-(1 << 53) - 1)",
    "(1 << 62)",
    "math::INT_MAX",
    "math::INT_MIN",
];

impl Kind {
    /// The kind that an element is read as.
    pub fn computed(self) -> Self {
        if matches!(self, Uint8 | Int8 | Int16 | Uint16 | Int32 | Uint32 | Char) { Int } else { self }
    }
}

impl Series {
    pub fn at(self, row: &str, column: &str) -> String {
        self.place.replace("ROW", row).replace("COLUMN", column)
    }

    pub fn has_rows(self) -> bool {
        self.place.contains("COLUMN")
    }
}

/// What a function may find out before its loop: a name, a use of it, and its declaration.
pub const FACTS: [(&str, (&str, Kind), &str); 5] = [
    ("is_priced", ("(is_priced ? prices[k] : 5)", Int), "bool is_priced = prices.contains(k);"),
    (
        "was_priced",
        ("(prices.contains(k) ? prices[k] : was_priced)", Int),
        "int was_priced = prices.contains(k) ? 1 : 0;",
    ),
    ("is_alike", ("is_alike", Bool), "bool is_alike = (k, `${from}`) == (3, \"9\");"),
    ("is_named", ("is_named", Bool), "bool is_named = `${k}` == \"3\";"),
    ("is_listed", ("is_listed", Bool), "bool is_listed = [k, to] == [3, to];"),
];
