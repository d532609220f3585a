//! Has values that are never needed together share a column, so that a batch stays in the nearest cache. The same
//! spans of life say which loads can borrow memory, and which stores need no log.

use std::ops::Range;

use super::emit::FIRST_COLUMN;
use super::{Lane, LaneCode, Reg};

/// A body that needs more at once would gain nothing from lanes.
const MOST_COLUMNS: usize = 256;

pub fn allocate(mut code: LaneCode) -> Option<LaneCode> {
    let lives = lives(&mut code);
    let places = |is_wanted: fn(&Lane) -> bool| -> Vec<usize> {
        code.instructions.iter().enumerate().filter(|(_, lane)| is_wanted(lane)).map(|(at, _)| at).collect()
    };
    let (stores, last_bail) = (places(|lane| matches!(lane, Lane::Store { .. })), places(Lane::can_bail).pop());
    let (mut free_from, mut homes) = (Vec::<usize>::new(), vec![0; lives.len()]);
    let mut by_birth: Vec<_> = (0..lives.len()).filter(|&column| !lives[column].is_empty()).collect();
    by_birth.sort_by_key(|&column| lives[column].start);
    for column in by_birth {
        let free = free_from.iter().position(|&from| from <= lives[column].start);
        homes[column] = free.unwrap_or_else(|| (free_from.len(), free_from.push(0)).0);
        free_from[homes[column]] = lives[column].end;
    }
    for (at, lane) in code.instructions.iter_mut().enumerate() {
        match lane {
            Lane::Load { to, may_borrow, .. } => {
                let life = &lives[usize::from(to.0 - FIRST_COLUMN)];
                *may_borrow = !stores.iter().any(|store| life.contains(store));
            }
            Lane::Move { from, is_spent, .. } if from.0 >= FIRST_COLUMN => {
                *is_spent = lives[usize::from(from.0 - FIRST_COLUMN)].end == at + 1;
            }
            Lane::Store { is_logged, .. } => *is_logged = last_bail.is_some_and(|last| at < last),
            _ => {}
        }
        for register in lane.columns().into_iter().filter(|register| register.0 >= FIRST_COLUMN) {
            *register = Reg(code.scalars + homes[usize::from(register.0 - FIRST_COLUMN)] as u16);
        }
    }
    (free_from.len() <= MOST_COLUMNS).then_some(LaneCode { columns: free_from.len() as u16, ..code })
}

/// The instructions during which each column must be left alone.
fn lives(code: &mut LaneCode) -> Vec<Range<usize>> {
    let mut lives = vec![0..0; code.columns.into()];
    for (at, lane) in code.instructions.iter_mut().enumerate() {
        for register in lane.columns().into_iter().filter(|register| register.0 >= FIRST_COLUMN) {
            let life = &mut lives[usize::from(register.0 - FIRST_COLUMN)];
            *life = if life.end == 0 { at } else { life.start }..at + 1;
        }
    }
    // One that is in use both inside a loop and outside it lasts through every round.
    for (at, lane) in code.instructions.iter().enumerate() {
        let &Lane::Repeat { start, .. } = lane else { continue };
        let round = usize::from(start)..at + 1;
        let crossing =
            |life: &&mut Range<usize>| round.contains(&life.start) != round.contains(&life.end.wrapping_sub(1));
        for life in lives.iter_mut().filter(|life| life.end > 0).filter(crossing) {
            *life = life.start.min(round.start)..life.end.max(round.end);
        }
    }
    lives
}
