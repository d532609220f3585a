//! The jobs that are open to helpers.
//!
//! A job is listed after the jobs around it, and a search takes the first with work. So helpers go to the outermost
//! loop, whose ranges are the largest, and reach the inner ones only when that has run out.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::RwLock;

use crate::flight::Flight;

#[derive(Default)]
pub(crate) struct Board {
    /// Idle workers all search it at once.
    flights: RwLock<Vec<Arc<Flight>>>,
}

impl Board {
    /// Lists a job and the jobs around it: if a part is worth sharing, so is the whole.
    pub(crate) fn offer(&self, flight: &Arc<Flight>) {
        let mut flights = self.flights.write();
        let listed = flights.len();
        for flight in flight.lineage().take_while(|flight| !flight.is_offered.load(Ordering::Relaxed)) {
            flight.is_offered.store(true, Ordering::Relaxed);
            flights.push(Arc::clone(flight));
        }
        flights[listed..].reverse();
    }

    pub(crate) fn withdraw(&self, flight: &Arc<Flight>) {
        if flight.is_offered.load(Ordering::Relaxed) {
            self.flights.write().retain(|listed| !Arc::ptr_eq(listed, flight));
        }
    }

    /// Any job with work, for an idle worker.
    pub(crate) fn find(&self) -> Option<Arc<Flight>> {
        self.flights.read().iter().find(|flight| flight.has_work()).cloned()
    }

    /// A job with work that the caller of `scope` may run while it waits. Any other could keep it there forever,
    /// waiting for the failure of the very task that lies beneath it on the stack.
    pub(crate) fn find_within(&self, scope: &Flight) -> Option<Arc<Flight>> {
        self.flights.read().iter().find(|flight| flight.is_within(scope) && flight.has_work()).cloned()
    }
}
