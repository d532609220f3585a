//! Makes ordinary edits to a running game, one after another. Each piece of its state has a name of its own, and after
//! each edit it must either be as it was, or be named in a report. An edit that takes nothing away must report nothing.

use std::collections::BTreeMap;

use abreast::{Engine, Limits, Pool, Script, Tier};

use crate::choose::{Choices, Choose};

/// Each type, with a statement that changes a value `$` of it.
const KINDS: [(&str, &str); 6] = [
    ("int", "$ += 3;"),
    ("string", "$ += `s`;"),
    ("array<float>", "$.push(0.5);"),
    ("map<int, bool>", "$[ticks] = true;"),
    ("var", "$ = [ticks, `v`];"),
    ("math::vec2", "$.y += 1;"),
];

/// A global, a field, a member of the enum, a handler, a beat of the story, or a top-level statement.
#[derive(Clone, Copy)]
struct Item {
    id: usize,
    /// Its type, or a number in its code.
    detail: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Globals,
    Fields,
    Members,
    Handlers,
    Beats,
    Statements,
}

use Part::*;

const PARTS: [Part; 6] = [Globals, Fields, Members, Handlers, Beats, Statements];

#[derive(Clone)]
struct Game {
    parts: [Vec<Item>; 6],
    last_id: usize,
    has_heroes: bool,
    comment: &'static str,
}

impl Game {
    fn each(&self, part: Part, text: impl Fn(usize, usize) -> String) -> String {
        self.parts[part as usize].iter().map(|item| text(item.id, item.detail) + self.comment).collect()
    }

    fn text(&self) -> String {
        let (ty, change) =
            (|kind: usize| KINDS[kind % 6].0, |kind: usize, place: String| KINDS[kind % 6].1.replace('$', &place));
        let comment = self.comment;
        let members = self.each(Members, |id, _| format!(", m{id}"));
        let fields = self.each(Fields, |id, kind| format!("{} f{id};", ty(kind)));
        let heroes = if self.has_heroes { "class Hero : Unit { int level; }" } else { "" };
        let globals = self.each(Globals, |id, kind| format!("{} g{id};", ty(kind)));
        let handlers = self.each(Handlers, |id, factor| {
            format!("int calls{id} = 0; on[`h{id}`] = [&]() {{ {comment} calls{id}++; return calls{id} * 1000 + {factor}; }};")
        });
        let beats = self.each(Beats, |id, bonus| format!("note({id}); yield `${{laps}} ${{pass}} {id} {bonus}`;"));
        let statements = self.each(Statements, |id, _| format!("note({id});"));
        let changes = self.each(Globals, |id, kind| change(kind, format!("g{id}")))
            + &self.each(Fields, |id, kind| {
                ["units[1]", "boss"].map(|unit| change(kind, format!("{unit}.f{id}"))).concat()
            })
            + &self.each(Members, |id, _| format!("counts[Kind::m{id}]++;"));
        let shown = self.each(Globals, |id, _| format!("all[`g{id}`] = `${{g{id}}}`;"))
            + &self.each(Fields, |id, _| format!("all[`f{id}`] = `${{units[1].f{id}}} ${{boss.f{id}}}`;"))
            + &self.each(Members, |id, _| format!("all[`m{id}`] = `${{counts.get(Kind::m{id}, 0)}}`;"));
        format!(
            "enum Kind {{ none {members} }} class Unit {{ {fields} }} {heroes}
            int ticks; array<Unit> units(2); auto boss = new Unit(); map<Kind, int> counts; {globals}
            void note(int id) {{ }} map<string, function<int()>> on; void setup() {{ {handlers} }} setup(); {statements}
            coroutine string story(int laps) {{ Unit own; while (true) {{ laps++; for (int pass : [1, 2]) {{ {beats} }} }} }}
            auto told = story(0); string tell() {{ told.next(); return told.value(); }}
            int fire(string name) {{ return on.contains(name) && on[name] ? on[name]() : -1; }}
            void tick() {{ ticks++; {changes} }}
            map<string, string> show() {{ map<string, string> all; {shown} return all; }}"
        )
    }

    fn add(&mut self, part: Part, at: usize, detail: usize) {
        self.last_id += 1;
        self.parts[part as usize].insert(at, Item { id: self.last_id, detail });
    }

    /// Tells whether the edit may lose something.
    fn edit(&mut self, choices: &mut impl Choose) -> bool {
        self.comment = choices.pick(&["", " /* later */ ", "\n// why\n"]);
        let part = choices.pick(&PARTS);
        let length = self.parts[part as usize].len();
        let (at, other, detail) = (choices.below(length), choices.below(length + 1), choices.below(60));
        let items = &mut self.parts[part as usize];
        match choices.below(6) {
            0 if length > 1 => _ = items.remove(at),
            1 => items[at].detail = detail,
            2 if matches!(part, Globals | Fields | Members) => {
                let renamed = items.remove(at);
                self.add(part, at, renamed.detail);
            }
            3 => {
                items.swap(at, other % length);
                return false;
            }
            4 => {
                self.has_heroes = !self.has_heroes;
                return false;
            }
            _ => {
                self.add(part, other, detail);
                return part == Statements;
            }
        }
        self.parts[part as usize].len() < length || !matches!(part, Handlers | Beats)
    }

    fn position(&self, part: Part, id: usize) -> Option<usize> {
        self.parts[part as usize].iter().position(|item| item.id == id)
    }
}

/// Where the story stands.
#[derive(Clone, Copy)]
struct Beat {
    laps: usize,
    pass: usize,
    id: usize,
}

struct Run {
    game: Game,
    script: Script,
    /// How often each handler that is set has been called.
    calls: BTreeMap<usize, i64>,
    beat: Option<Beat>,
}

impl Run {
    fn show(&mut self) -> BTreeMap<String, String> {
        self.script.function::<(), _>("show").unwrap().call(&mut self.script, ()).unwrap()
    }

    /// Has the game go on, and checks that its handlers and its story are those of the present text.
    fn play(&mut self) {
        let (script, beats) = (&mut self.script, &self.game.parts[Beats as usize]);
        script.function::<(), ()>("tick").unwrap().call(script, ()).unwrap();
        for (&id, calls) in &mut self.calls {
            *calls += 1;
            let factor = self.game.parts[Handlers as usize][self.game.position(Handlers, id).unwrap()].detail;
            let result = script.function::<&str, i64>("fire").unwrap().call(script, &format!("h{id}")).unwrap();
            assert_eq!(result, *calls * 1000 + factor as i64, "handler {id}");
        }
        let (laps, pass, at) = match self.beat.map(|beat| (beat, self.game.position(Beats, beat.id).unwrap() + 1)) {
            None => (1, 1, 0),
            Some((beat, next)) if next < beats.len() => (beat.laps, beat.pass, next),
            Some((beat, _)) => (beat.laps + beat.pass / 2, beat.pass % 2 + 1, 0),
        };
        let Item { id, detail } = beats[at];
        assert_eq!(
            script.function::<(), String>("tell").unwrap().call(script, ()).unwrap(),
            format!("{laps} {pass} {id} {detail}")
        );
        self.beat = Some(Beat { laps, pass, id });
    }

    fn edit(&mut self, engine: &Engine, choices: &mut Choices<'_>) {
        let (before, old) = (self.show(), self.game.clone());
        let may_lose = self.game.edit(choices);
        let program = engine.compile("game.ab", &self.game.text()).unwrap();
        let losses = if choices.below(2) == 0 {
            self.script.reload(&program)
        } else {
            let bytes = self.script.save().unwrap();
            self.script = program.instantiate(Limits::new());
            self.script.load(&bytes)
        };
        let report: String = losses.unwrap().iter().map(|loss| format!("{loss}\n")).collect();
        assert!(may_lose || report.is_empty(), "{report}");

        let after = self.show();
        for (name, value) in before.iter().filter(|&(name, value)| after.get(name) != Some(value)) {
            let is_reported = if name.starts_with('m') {
                value == "0" || report.contains("enum Kind")
            } else {
                report.contains(&format!("{name}'"))
            };
            assert!(is_reported, "{name} has lost {value}, with the report: {report}");
        }
        let handlers = self.calls.len();
        self.calls.retain(|&id, _| self.game.position(Handlers, id).is_some());
        assert_eq!(self.calls.len() < handlers, report.contains("the lambda"), "{report}");
        self.beat = self.beat.filter(|beat| self.game.position(Beats, beat.id).is_some());
        assert_eq!(self.beat.is_none(), report.contains("starts again"), "{report}");
        let has_new_statement =
            self.game.parts[Statements as usize].iter().any(|item| old.position(Statements, item.id).is_none());
        assert_eq!(has_new_statement, report.contains("did not run"), "{report}");
    }
}

pub fn check(choices: &[u8]) {
    let (mut choices, mut engine) = (Choices(choices.iter()), Engine::new());
    engine.pool(Pool::new(1)).tier(choices.pick(&[Tier::Interpreter, Tier::Interpreter, Tier::Auto, Tier::Native]));
    let mut game = Game { parts: Default::default(), last_id: 0, has_heroes: false, comment: "" };
    for part in PARTS {
        (0..3).for_each(|at| game.add(part, at, choices.below(60)));
    }
    let script = engine.compile("game.ab", &game.text()).unwrap().start(Limits::new()).unwrap();
    let calls = game.parts[Handlers as usize].iter().map(|item| (item.id, 0)).collect();
    let mut run = Run { game, script, calls, beat: None };
    while choices.0.len() > 0 {
        (0..=choices.below(3)).for_each(|_| run.play());
        run.edit(&engine, &mut choices);
    }
    run.play();
}
