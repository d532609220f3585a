//! The work-stealing pool. It knows nothing about scripts.
