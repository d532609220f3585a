//! What the vectorizer must know about a round before it can write code for it.

mod divergence;
mod places;
mod stores;
mod totals;
mod widths;

pub use self::divergence::Divergence;
pub use self::places::{Places, private_slot};
pub use self::stores::{Rivals, Stores, Touch, Update};
pub use self::totals::{Passing, Totals};
pub use self::widths::{Widths, signed_width};

use super::round::Round;
use super::{Assumptions, Kernel, Obstacle};
use crate::types::Types;

pub struct Analysis {
    pub totals: Totals,
    pub divergence: Divergence,
    pub stores: Stores,
    pub widths: Widths,
}

impl Analysis {
    pub fn new(types: &Types, kernel: &Kernel, round: &Round, assumptions: &Assumptions) -> Result<Self, Obstacle> {
        let totals = Totals::new(round, types)?;
        let divergence = Divergence::new(round, &totals, assumptions);
        let stores = Stores::new(types, kernel, round, &divergence)?;
        let widths = Widths::new(types, kernel, round, &totals, assumptions);
        Ok(Self { totals, divergence, stores, widths })
    }
}
