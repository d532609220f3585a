//! Generates loops that are safe or racy, in many spellings, and runs them while the machine checks for races.
//!
//! No loop that is admitted may have two elements touch one address that either writes. It must also leave what its serial
//! twin leaves, although the checking mode runs its elements from last to first. One that is refused must change nothing.

mod generate;

use std::cell::Cell;

use abreast::{Engine, Limits, Pool, Tier};
use proptest::prelude::*;

use self::generate::program;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Finished,
    /// An element raised what the serial loop raises.
    Failed,
    LeftItsRow,
    Refused,
}

fn run(engine: &Engine, text: &str) -> Result<Outcome, String> {
    let program = engine.compile("ownership.ab", text).map_err(|error| error.to_string())?;
    let mut script = program.start(Limits::new()).map_err(|error| error.to_string())?;
    let mut get = |name: &str| script.get::<String>(name).unwrap();
    let (error, serial_error) = (get("error"), get("serial_error"));
    let outcome = match error.as_str() {
        "" => Outcome::Finished,
        _ if error.ends_with("leaves its row") => Outcome::LeftItsRow,
        _ if error.starts_with("parallel_for: ") => Outcome::Refused,
        _ => Outcome::Failed,
    };
    let mut holds = |name: &str| script.get::<bool>(name).unwrap();
    // An inner loop's check on entry is the error of an outer element, which may have written by then.
    let is_nested = text.matches("parallel_for").count() > 1;
    let is_right = match outcome {
        Outcome::Finished => serial_error.is_empty() && holds("is_like_twin"),
        Outcome::Failed => error == serial_error && (holds("is_like_twin") || holds("is_in_place")),
        Outcome::LeftItsRow => true,
        Outcome::Refused => holds("is_unchanged") || is_nested,
    };
    if is_right { Ok(outcome) } else { Err(format!("the loop gave {error:?}, and its twin {serial_error:?}")) }
}

#[test]
fn admitted_loops_have_no_race() {
    let mut engine = Engine::new();
    engine.tier(Tier::Interpreter).pool(Pool::new(1)).skip_optimizer().check_races();
    let counts = Cell::new([0; 4]);
    let outcome = crate::runner(600).run(&proptest::collection::vec(any::<u8>(), 64), |choices| {
        let text = program(&choices);
        let outcome = run(&engine, &text).map_err(|fault| TestCaseError::fail(format!("{fault}\n{text}")))?;
        let mut counted = counts.get();
        counted[outcome as usize] += 1;
        counts.set(counted);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));

    // Loops that were nearly all refused, or nearly all admitted, would show little.
    let [finished, failed, left_row, refused] = counts.get();
    let all = finished + failed + left_row + refused;
    println!("{finished} loops finished, {failed} failed, {left_row} left a row, and {refused} were refused");
    assert!(all < 200 || (finished > all / 5 && refused > all / 5), "{finished} finished, and {refused} were refused");
}
