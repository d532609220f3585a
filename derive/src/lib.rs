//! `#[derive(Plain)]`. Use it through the `abreast` crate, which documents it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DataStruct, DeriveInput, Error, Fields, LitStr, Result};

#[proc_macro_derive(Plain, attributes(abreast))]
pub fn derive_plain(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    plain(&syn::parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn plain(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "only a struct with named fields can be Plain"));
    };
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(&input.generics, "a Plain struct cannot be generic"));
    }
    let ty = &input.ident;
    let name = Marks::of(&input.attrs)?.name.unwrap_or_else(|| ty.to_string());
    let mut shown = Vec::new();
    for field in &fields.named {
        if !Marks::of(&field.attrs)?.is_hidden {
            shown.push(&field.ident);
        }
    }
    let mut description = quote!(::abreast::Description::new(#name) #(.field(::abreast::field!(#ty, #shown)))*);
    if shown.len() == fields.named.len() {
        // Every field is described, which is what `whole` asks.
        description = quote!(let description = #description; unsafe { description.whole() });
    }
    Ok(quote! {
        impl ::abreast::Plain for #ty {
            fn describe() -> ::abreast::Description<Self> { #description }
        }
    })
}

/// What `#[abreast(...)]` says.
#[derive(Default)]
struct Marks {
    name: Option<String>,
    is_hidden: bool,
}

impl Marks {
    fn of(attributes: &[Attribute]) -> Result<Self> {
        let mut marks = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("abreast")) {
            attribute.parse_nested_meta(|mark| {
                if mark.path.is_ident("hidden") {
                    marks.is_hidden = true;
                } else if mark.path.is_ident("name") {
                    marks.name = Some(mark.value()?.parse::<LitStr>()?.value());
                } else {
                    return Err(mark.error("expected `hidden` on a field, or `name = \"...\"` on the struct"));
                }
                Ok(())
            })?;
        }
        Ok(marks)
    }
}
