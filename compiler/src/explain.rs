//! What the compiler has concluded about each parallel statement, for people to read.

use crate::effects::Verdict;
use crate::program::Program;
use crate::region::{Form, Region, RegionId, Space};
use crate::source::Span;

pub fn explain(program: &Program) -> String {
    let mut regions: Vec<_> = program.module.regions.ids().map(|id| (program.call_of(id), id)).collect();
    regions.sort();
    let mut paragraphs: Vec<_> = regions.into_iter().map(|(span, id)| paragraph(program, span, id)).collect();
    paragraphs.dedup();
    if paragraphs.is_empty() { "The script has no parallel loop.\n".to_owned() } else { paragraphs.join("\n") }
}

fn paragraph(program: &Program, span: Span, id: RegionId) -> String {
    let (region, verdict) = (&program.module.regions[id], &program.effects.verdicts[id]);
    let place = |span: Span| format!("{}:{}", program.sources.file(span.file).name, program.sources.position(span));
    let heading = format!("{}: {}", place(span), region.name);
    if let Some(refusal) = &verdict.refusal {
        return format!("{heading}\n  refused:  {}\n", refusal.diagnostic(None, &program.sources).message);
    }
    let lanes = match &program.lanes[id] {
        Ok(_) => "yes; auto uses them while they are the fastest".to_owned(),
        Err(obstacle) if program.sources.is_library(obstacle.span) => format!("no, because of {}", obstacle.what),
        Err(obstacle) => format!("no, because of {} at {}", obstacle.what, place(obstacle.span)),
    };
    let [reads, writes, checks] = [reads(region, verdict), writes(region, verdict), checks(region, verdict)]
        .map(|items| if items.is_empty() { "nothing".to_owned() } else { items.join(", ") });
    format!("{heading}\n  reads:    {reads}\n  writes:   {writes}\n  on entry: {checks}\n  lanes:    {lanes}\n")
}

fn reads(region: &Region, verdict: &Verdict) -> Vec<String> {
    let mut names = verdict.reads.clone();
    if let Space::Arrays(ranges) = &region.space {
        names.retain(|name| ranges.iter().all(|range| range.array.name != *name));
        names.splice(0..0, ranges.iter().map(|range| format!("its element of {}", range.array.name)));
    }
    names
}

fn writes(region: &Region, verdict: &Verdict) -> Vec<String> {
    let elements = verdict.written.iter().filter(|written| !written.is_output);
    let elements = elements.map(|written| format!("its element of {}", written.array.name));
    let slots = region.outputs.iter().map(|output| match output.row {
        Some(_) => format!("row {} of {}", output.variable, output.array.name),
        None => format!("{}[{}]", output.array.name, output.variable),
    });
    let own = match region.form {
        Form::For => None,
        Form::Transform { .. } => Some("its result".to_owned()),
        Form::Reduce { .. } => Some("its chunk's accumulator".to_owned()),
    };
    let streams = (!verdict.generators.is_empty()).then(|| "its own random stream".to_owned());
    elements.chain(slots).chain(own).chain(streams).collect()
}

fn checks(region: &Region, verdict: &Verdict) -> Vec<String> {
    let is_zip = matches!(&region.space, Space::Arrays(ranges) if ranges.len() > 1);
    let general = [
        (is_zip, "the zipped arrays have one length"),
        (!verdict.checks.is_empty(), "nothing that it reads lies in a written array"),
        (!verdict.objects.is_empty() || !verdict.variables.is_empty(), "no element holds a captured object"),
        (!verdict.calls.is_empty(), "the function values that it calls are safe"),
    ];
    let indexed = region.outputs.iter().filter(|output| output.indexed_by.is_some());
    let outputs = indexed.map(|output| format!("the indexes into {} are distinct", output.array.name));
    general.into_iter().filter(|check| check.0).map(|check| check.1.to_owned()).chain(outputs).collect()
}
