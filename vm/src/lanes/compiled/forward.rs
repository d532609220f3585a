//! Drops each copy or load whose one reader can take the source instead.

use hashbrown::HashSet;

use super::step::*;

/// How far ahead the reader may stand.
const REACH: usize = 12;

pub fn forward(steps: &mut Vec<Step>, values: usize) {
    let targets: HashSet<_> =
        steps.iter().filter_map(|step| if let Step::Jump(_, label) = *step { Some(label) } else { None }).collect();
    steps.retain(|step| !matches!(step, Step::Label(label) if !targets.contains(label)));
    let mut reads = vec![0; values];
    steps.iter().flat_map(Step::sources).for_each(|Value(value)| reads[value] += 1);
    for at in (0..steps.len()).rev() {
        let Step::Vector { opcode: VMOVUPD, first: copy, is_result: true, third: source, .. } = steps[at] else {
            continue;
        };
        let is_harmless = |step: &Step| {
            let changes = |result| result == copy || matches!(source, Operand::Value(value) if value == result);
            step.result().is_some_and(|result| !changes(result)) && step.sources().all(|value| value != copy)
        };
        let ahead = steps[at + 1..].iter().take(REACH).position(|step| !is_harmless(step));
        let Some(reader) = ahead.map(|distance| &mut steps[at + 1 + distance]) else { continue };
        let is_last = reads[copy.0] == 1 || reader.result() == Some(copy);
        if is_last && reader.sources().filter(|&value| value == copy).count() == 1 && substitute(reader, copy, source) {
            steps.remove(at);
            reads[copy.0] -= 1;
        }
    }
}

fn substitute(reader: &mut Step, copy: Value, source: Operand) -> bool {
    let Step::Vector { opcode, is_result: true, second, third, .. } = reader else { return false };
    match (source, *third) {
        (_, Operand::Value(value)) if value == copy => *third = source,
        (Operand::Value(source), _) if *second == Some(copy) => *second = Some(source),
        (_, Operand::Value(other)) if *second == Some(copy) && matches!(*opcode, VADDPD | VMULPD | VPADDQ) => {
            (*second, *third) = (Some(other), source);
        }
        _ => return false,
    }
    true
}
