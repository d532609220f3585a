//! `#[derive(Plain)]` and `#[derive(ScriptValue)]`. Use them through the `abreast` crate, which documents them.

mod marks;
mod plain;
mod value;

use proc_macro::TokenStream;
use syn::Error;

#[proc_macro_derive(Plain, attributes(abreast))]
pub fn derive_plain(input: TokenStream) -> TokenStream {
    plain::derive(&syn::parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

#[proc_macro_derive(ScriptValue, attributes(abreast))]
pub fn derive_script_value(input: TokenStream) -> TokenStream {
    value::derive(&syn::parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}
