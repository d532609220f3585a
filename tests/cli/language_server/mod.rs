//! `abreast lsp`, over its real protocol.

mod client;
mod features;
mod robustness;
