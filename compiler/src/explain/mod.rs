//! What the compiler has concluded about each parallel statement and each loop, for people to read.

mod disassembly;
mod lanes;

pub use self::disassembly::{disassemble, dump_ir};

pub use self::lanes::dump_kernels;

use self::lanes::{Loops, place};
use crate::effects::Verdict;
use crate::program::Program;
use crate::region::{Form, Region, RegionId, Shape, Space};
use crate::source::Span;
use crate::vector::Target;

/// How one loop or parallel statement will run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Explanation {
    pub span: Span,
    /// All that there is to say, on several lines.
    pub text: String,
    /// The gist, on one line.
    pub verdict: String,
}

pub fn explain(program: &Program, target: Target) -> String {
    let texts: Vec<_> = explanations(program, target).into_iter().map(|explanation| explanation.text).collect();
    if texts.is_empty() { "The script has no loop.\n".to_owned() } else { texts.join("\n") }
}

/// In source order. A call of a library function is one statement, however many loops it has inside.
pub fn explanations(program: &Program, target: Target) -> Vec<Explanation> {
    let is_librarys = |id: RegionId| program.sources.is_library(program.module.regions[id].span);
    let mut regions: Vec<_> = program.module.regions.ids().map(|id| (program.call_of(id), id)).collect();
    // A library function that the script only names has no call to be explained at.
    regions.retain(|&(call, _)| !program.sources.is_library(call));
    regions.sort();
    let statements = regions.chunk_by(|one, next| one.0 == next.0 && is_librarys(one.1) && is_librarys(next.1));
    let ids = |loops: &[(Span, RegionId)]| loops.iter().map(|found| found.1).collect::<Vec<_>>();
    let loops = Loops::new(program, target);
    let mut all: Vec<_> = statements.map(|found| of_statement(program, &loops, found[0].0, &ids(found))).collect();
    for (span, lines) in loops.serial() {
        all.push(Explanation {
            span,
            text: format!("{}: loop\n{lines}", place(program, span)),
            verdict: first_line(&lines),
        });
    }
    all.sort();
    all.dedup();
    all
}

/// Without the spaces that align it with the others.
fn first_line(lines: &str) -> String {
    lines.lines().next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn of_statement(program: &Program, all: &Loops<'_>, span: Span, ids: &[RegionId]) -> Explanation {
    let loops = || ids.iter().map(|&id| (&program.module.regions[id], &program.effects.verdicts[id]));
    let first = &program.module.regions[ids[0]];
    let heading = format!("{}: {}", place(program, span), first.name);
    if let Some(refusal) = loops().find_map(|(_, verdict)| verdict.refusal.as_ref()) {
        let message = refusal.diagnostic(None, &program.sources).message;
        return Explanation {
            span,
            text: format!("{heading}\n  refused:  {message}\n"),
            verdict: "refused".to_owned(),
        };
    }
    let (lanes, is_scripts) = (all.of_statement(ids), |span| !program.sources.is_library(span));
    let [reads, writes, checks] = [reads, writes, checks].map(|list| {
        let mut items = Vec::new();
        for item in loops().flat_map(|(region, verdict)| list(region, verdict, is_scripts(first.span))) {
            items.extend((!items.contains(&item)).then_some(item));
        }
        if items.is_empty() { "nothing".to_owned() } else { items.join(", ") }
    });
    let text = format!("{heading}\n  reads:    {reads}\n  writes:   {writes}\n  on entry: {checks}\n{lanes}");
    Explanation { span, text, verdict: format!("on all cores; {}", first_line(&lanes)) }
}

fn reads(region: &Region, verdict: &Verdict, is_scripts: bool) -> Vec<String> {
    let mut names = verdict.reads.clone();
    if !is_scripts {
        names.insert(0, "its arguments".to_owned());
    } else if let Space::Arrays(ranges) = &region.space {
        names.retain(|name| ranges.iter().all(|range| range.array.name != *name));
        names.splice(0..0, ranges.iter().map(|range| format!("its element of {}", range.array.name)));
    }
    names
}

fn writes(region: &Region, verdict: &Verdict, is_scripts: bool) -> Vec<String> {
    let streams = (!verdict.generators.is_empty()).then(|| "its own random stream".to_owned());
    if !is_scripts {
        return ["its result".to_owned()].into_iter().chain(streams).collect();
    }
    let elements = verdict.written.iter().filter(|written| !written.is_output);
    let elements = elements.map(|written| format!("its element of {}", written.array.name));
    let slots = region.outputs.iter().map(|output| {
        let (array, key) = (&output.array.name, &output.variable);
        match output.shape {
            Shape::Slot if output.layout.is_none() => format!("{array}[{key}]"),
            Shape::Slot => format!("one slot of {array} for each {key}"),
            Shape::Row => format!("row {key} of {array}"),
            Shape::Block => format!("the block of {array} from {key}"),
            Shape::Column => format!("column {key} of {array}"),
        }
    });
    let own = match region.form {
        Form::For => None,
        Form::Transform { .. } => Some("its result".to_owned()),
        Form::Reduce { .. } => Some("its chunk's accumulator".to_owned()),
    };
    let objects = (!verdict.object_bytes.is_empty()).then(|| "the object of its element's handle".to_owned());
    elements.chain(objects).chain(slots).chain(own).chain(streams).collect()
}

fn checks(region: &Region, verdict: &Verdict, is_scripts: bool) -> Vec<String> {
    let is_zip = matches!(&region.space, Space::Arrays(ranges) if ranges.len() > 1);
    let general = [
        (is_zip && is_scripts, "the zipped arrays have one length"),
        (!verdict.checks.is_empty() && is_scripts, "nothing that it reads lies in a written array"),
        (!verdict.objects.is_empty() || !verdict.variables.is_empty(), "no element holds a captured object"),
        (!verdict.object_bytes.is_empty(), "no two elements hold the same object"),
        (!verdict.window_reads.is_empty(), "no element owns the slots that all of them read"),
        (region.outputs.iter().any(|output| output.shape == Shape::Column), "the columns fit in a row"),
        (!verdict.calls.is_empty(), "the function values that it calls are safe"),
    ];
    let indexed =
        region.outputs.iter().filter(|output| (output.indexed_by.is_some() || output.order.is_some()) && is_scripts);
    let outputs = indexed.map(|output| format!("the indexes into {} are distinct", output.array.name));
    general.into_iter().filter(|check| check.0).map(|check| check.1.to_owned()).chain(outputs).collect()
}
