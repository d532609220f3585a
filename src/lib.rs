//! Abreast: a scripting language whose loops run on every core and on vector lanes.
