//! What `--stats` shows.

use abreast::{RegionStats, Sources, Stats};

use crate::report::{place, say};

const COPYING_LINES: usize = 5;

pub fn report(stats: &Stats, sources: &Sources) {
    if stats.regions.is_empty() {
        say("no parallel loop ran");
    }
    for region in &stats.regions {
        let RegionStats { name, runs, elements, time, tasks, steals, work, critical_path, .. } = region;
        say(format_args!("{}: {name}", place(sources, region.span)));
        say(format_args!("  runs {runs}, elements {elements}, time {time:.2?}, tier {}", tier(region)));
        say(format_args!("  tasks {tasks}, steals {steals}, work {work:.2?}, span {critical_path:.2?}"));
    }
    for &(span, bytes) in stats.copies.iter().take(COPYING_LINES) {
        say(format_args!("{}: writes copied {bytes} bytes", place(sources, span)));
    }
}

fn tier(region: &RegionStats) -> String {
    let scalar = if region.is_native { "native" } else { "interpreter" };
    match (region.on_lanes as f64 / region.elements.max(1) as f64 * 100.0).round() {
        0.0 if region.inner_rounds_on_lanes > 0 => format!("{scalar}, with inner loops on lanes"),
        0.0 => scalar.to_owned(),
        100.0 => "lanes".to_owned(),
        share => format!("lanes {share}%, {scalar} {}%", 100.0 - share),
    }
}
