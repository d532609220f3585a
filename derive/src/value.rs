//! `#[derive(ScriptValue)]`: declares a struct or an enum to scripts, and copies it field by field in both directions.
//!
//! A struct is treated as an enum with one variant. The code that this writes calls `abreast::derived`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, Member, Result, Type};

use crate::marks::Marks;

struct Variant {
    /// `Self` or `Self::Name`.
    path: TokenStream,
    name: String,
    fields: Vec<Field>,
}

struct Field {
    member: Member,
    /// The variable that holds it once the value has been taken apart.
    binding: Ident,
    name: String,
    is_hidden: bool,
    is_converted: bool,
    /// The type as which it crosses.
    ty: Type,
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(&input.generics, "a ScriptValue cannot be generic"));
    }
    let ty = &input.ident;
    let name = Marks::of(&input.attrs, &["name"])?.name_of(ty);
    let variants = variants(input)?;
    let kind = kind(input, &variants);
    let field_traits = variants.iter().flat_map(Variant::shown).map(Field::as_trait);
    let positions: Vec<_> = (0..variants.len()).collect();
    let patterns = variants.iter().map(Variant::pattern);
    let (writes, reads) = (variants.iter().map(Variant::write), variants.iter().map(Variant::read));
    // Such an enum has the bytes of a script's enum with the same values.
    let plain_field =
        (is_plain_enum(input) && has_int_layout(input)).then(|| quote!(unsafe impl ::abreast::PlainField for #ty {}));
    Ok(quote! {
        impl ::abreast::ScriptType for #ty {
            fn declare() -> ::abreast::derived::HostType {
                ::abreast::derived::host_type::<Self>()
            }

            fn declare_types(bindings: &mut ::abreast::derived::Bindings) {
                if ::abreast::derived::declare::<Self>(bindings, #name, || #kind) {
                    #(#field_traits::declare_types(bindings);)*
                }
            }
        }

        impl ::abreast::IntoScript for #ty {
            fn into_script(self, slot: ::abreast::derived::Slot<'_>) -> ::abreast::derived::Fallible {
                match self {
                    #(#patterns => ::abreast::derived::write::<Self>(slot, #positions, |_fields| { #writes }),)*
                }
            }
        }

        impl ::abreast::FromScript for #ty {
            fn from_script(view: ::abreast::derived::View<'_>) -> ::abreast::derived::Fallible<Self> {
                ::abreast::derived::read::<Self>(view, |member, _fields| match member {
                    #(#positions => ::core::result::Result::Ok(#reads),)*
                    _ => ::core::result::Result::Err("there is no such member".into()),
                })
            }
        }

        #plain_field
    })
}

fn variants(input: &DeriveInput) -> Result<Vec<Variant>> {
    match &input.data {
        Data::Struct(data) => {
            Ok(vec![Variant { path: quote!(Self), name: String::new(), fields: fields(&data.fields)? }])
        }
        Data::Enum(data) if !data.variants.is_empty() => {
            let variant = |variant: &syn::Variant| {
                let (ident, marks) = (&variant.ident, Marks::of(&variant.attrs, &["name"])?);
                Ok(Variant { path: quote!(Self::#ident), name: marks.name_of(ident), fields: fields(&variant.fields)? })
            };
            data.variants.iter().map(variant).collect()
        }
        _ => Err(Error::new_spanned(&input.ident, "only a struct, or an enum with variants, can be a ScriptValue")),
    }
}

fn fields(fields: &Fields) -> Result<Vec<Field>> {
    let field = |(position, (field, member)): (usize, (&syn::Field, Member))| {
        let marks = Marks::of(&field.attrs, &["hidden", "name", "via"])?;
        Ok(Field {
            member,
            binding: format_ident!("field_{position}"),
            name: marks.name_of(&field.ident.clone().unwrap_or_else(|| format_ident!("_{position}"))),
            is_hidden: marks.is_hidden,
            is_converted: marks.via.is_some(),
            ty: marks.via.unwrap_or_else(|| field.ty.clone()),
        })
    };
    fields.iter().zip(fields.members()).enumerate().map(field).collect()
}

/// The expression for the type's `HostKind`.
fn kind(input: &DeriveInput, variants: &[Variant]) -> TokenStream {
    if let Data::Struct(_) = input.data {
        let parts = variants[0].parts();
        return quote!(::abreast::derived::HostKind::Record { fields: #parts });
    }
    let members = variants.iter().zip(0i64..).map(|(variant, position)| {
        let (Variant { path, name, .. }, payload) = (variant, variant.parts());
        let value = if is_plain_enum(input) { quote!(#path as i64) } else { quote!(#position) };
        quote!(::abreast::derived::HostMember { name: #name.into(), value: #value, payload: #payload })
    });
    quote!(::abreast::derived::HostKind::Enum { members: ::std::vec![#(#members),*] })
}

fn is_plain_enum(input: &DeriveInput) -> bool {
    matches!(&input.data, Data::Enum(data) if data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit)))
}

/// Whether its only `repr` is `#[repr(i64)]`.
fn has_int_layout(input: &DeriveInput) -> bool {
    let reprs: Vec<_> = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")).collect();
    matches!(reprs[..], [only] if only.parse_args::<Ident>().is_ok_and(|repr| repr == "i64"))
}

impl Variant {
    fn shown(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| !field.is_hidden)
    }

    fn parts(&self) -> TokenStream {
        let (traits, names) = (self.shown().map(Field::as_trait), self.shown().map(|field| &field.name));
        quote!(::std::vec![#(#traits::part(#names)),*])
    }

    fn pattern(&self) -> TokenStream {
        let bindings = self.shown().map(|Field { member, binding, .. }| quote!(#member: #binding));
        let path = &self.path;
        quote!(#path { #(#bindings,)* .. })
    }

    fn write(&self) -> TokenStream {
        let traits = self.shown().map(Field::as_trait);
        let values = self.shown().map(|field @ Field { binding, .. }| field.converted(quote!(#binding)));
        quote!(#(#traits::write(#values, _fields)?;)* ::core::result::Result::Ok(()))
    }

    fn read(&self) -> TokenStream {
        let value = |field: &Field| {
            let (as_trait, name) = (field.as_trait(), &field.name);
            match field.is_hidden {
                true => quote_spanned!(field.ty.span()=> ::core::default::Default::default()),
                false => field.converted(quote!(#as_trait::read(_fields, #name)?)),
            }
        };
        let (members, values) = (self.fields.iter().map(|field| &field.member), self.fields.iter().map(value));
        let path = &self.path;
        quote!(#path { #(#members: #values),* })
    }
}

impl Field {
    /// An error in this points at the field's type.
    fn as_trait(&self) -> TokenStream {
        let ty = &self.ty;
        quote_spanned!(ty.span()=> <#ty as ::abreast::derived::ValueField>)
    }

    fn converted(&self, value: TokenStream) -> TokenStream {
        if self.is_converted { quote!(::abreast::derived::convert(#value)?) } else { value }
    }
}
