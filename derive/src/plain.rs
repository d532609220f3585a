//! `#[derive(Plain)]`: describes where a struct's fields lie, so that scripts can use it in place.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataStruct, DeriveInput, Error, Fields, Result};

use crate::marks::Marks;

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = &input.data else {
        let message = "only a struct with named fields can be Plain: derive ScriptValue for this";
        return Err(Error::new_spanned(&input.ident, message));
    };
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(&input.generics, "a Plain struct cannot be generic"));
    }
    if fields.named.is_empty() {
        return Err(Error::new_spanned(&input.ident, "a Plain struct needs a field: derive ScriptValue for this"));
    }
    let ty = &input.ident;
    let name = Marks::of(&input.attrs, &["name"])?.name_of(ty);
    let mut shown = Vec::new();
    for field in &fields.named {
        let marks = Marks::of(&field.attrs, &["hidden", "name", "described"])?;
        let Some(ident) = field.ident.as_ref().filter(|_| !marks.is_hidden) else { continue };
        let (name, field_type) = (marks.name_of(ident), &field.ty);
        let make = match marks.is_described {
            true => quote!(::abreast::Field::<#ty>::like),
            false => quote_spanned!(field_type.span()=> ::abreast::Field::<#ty>::checked::<#field_type>),
        };
        // `offset_of` follows no pointer, and a reference to a field compiles only if the field is aligned.
        shown.push(quote!(unsafe { #make(#name, ::core::mem::offset_of!(#ty, #ident), |it| &it.#ident) }));
    }
    let mut description = quote!(::abreast::Description::new(#name) #(.field(#shown))*);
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
