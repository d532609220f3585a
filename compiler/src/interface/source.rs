//! The host's classes as Abreast text. Each member calls the host function `builtin::member<its id>`.

use std::fmt::Write;

use super::{CELL, GETTER, HostClass, HostFunction, HostKind, HostType, Interface, MemberKind, SETTER};
use crate::types::{Passing, Types};

impl Interface {
    /// Empty if the host has no structs or objects.
    pub fn classes_text(&self) -> String {
        let mut text = String::new();
        for class in self.classes.iter().filter(|class| !matches!(class.kind, HostKind::Opaque { .. })) {
            // A struct that stands for one of the library's classes only has to get that loaded.
            if class.name.starts_with("math::") {
                _ = writeln!(text, "namespace builtin {{ void mention({} value) {{ }} }}", class.name);
                continue;
            }
            let (namespaces, name) = class.name.rsplit_once("::").unwrap_or(("", &class.name));
            let namespaces = namespaces.split_terminator("::");
            namespaces.clone().for_each(|namespace| _ = writeln!(text, "namespace {namespace} {{"));
            _ = writeln!(text, "class {name} {{\n{}}}", self.members_text(class, name));
            text.extend(namespaces.map(|_| "}\n"));
        }
        text
    }

    fn members_text(&self, class: &HostClass, name: &str) -> String {
        let is_its = |function: &HostFunction| function.member.as_ref().is_some_and(|member| member.class == class.key);
        let members: Vec<_> = self.functions.entries().filter(|(_, function)| is_its(function)).collect();
        let mut text = String::new();
        for (id, function) in &members {
            _ = writeln!(text, "    {}", self.member_text(function, &format!("builtin::member{}", id.0), name));
        }
        if let HostKind::Struct { fields, .. } = &class.kind {
            for field in fields {
                let default = self.literal(&field.ty, &mut field.default.iter().copied());
                _ = writeln!(text, "    {} {} = {default};", self.type_text(&field.ty), field.name);
            }
            return text;
        }
        if members.iter().all(|(_, function)| function.name != "to_string") {
            _ = writeln!(text, "    string to_string() const {{ return \"<{}>\"; }}", class.name);
        }
        _ = writeln!(text, "private:\n    shared_ptr<builtin::{CELL}> host__object;");
        if members.iter().all(|(_, function)| function.result != HostType::Cell) {
            _ = writeln!(text, "    {name}() {{ }}");
        }
        text
    }

    fn member_text(&self, function: &HostFunction, callee: &str, class: &str) -> String {
        let Some(kind) = function.member.as_ref().map(|member| member.kind) else { return String::new() };
        let has_object = matches!(kind, MemberKind::Method | MemberKind::Getter | MemberKind::Setter);
        let own = || function.parameters.iter().enumerate().skip(has_object.into());
        let declared = own().map(|(at, (ty, passing))| match (passing, self.is_object(ty)) {
            (Passing::Value, _) => format!("{} a{at}", self.type_text(ty)),
            (Passing::Reference, false) => format!("{}& a{at}", self.type_text(ty)),
            _ => format!("const {}& a{at}", self.type_text(ty)),
        });
        let passed = has_object.then(|| "*this".to_owned()).into_iter().chain(own().map(|(at, _)| format!("a{at}")));
        let (declared, call) =
            (declared.collect::<Vec<_>>().join(", "), format!("{callee}({})", passed.collect::<Vec<_>>().join(", ")));
        let (name, result) = (&function.name, self.type_text(&function.result));
        // An object is shared, so even a method that changes it leaves the script's value as it is.
        let is_const = function
            .parameters
            .first()
            .is_some_and(|(ty, passing)| *passing != Passing::Reference || self.is_object(ty));
        let qualifier = if has_object && is_const { "const " } else { "" };
        let rest = format!("({declared}) {qualifier}{{ return {call}; }}");
        match kind {
            MemberKind::Constructor => format!("{class}({declared}) : host__object({call}) {{ }}"),
            MemberKind::Static => format!("static {result} {name}{rest}"),
            MemberKind::Method => format!("{result} {name}{rest}"),
            MemberKind::Getter => format!("{result} {GETTER}{name}{rest}"),
            MemberKind::Setter => format!("{result} {SETTER}{name}{rest}"),
            MemberKind::Default => String::new(),
        }
    }

    pub fn is_object(&self, ty: &HostType) -> bool {
        matches!(ty, HostType::Class(key) if matches!(self.class(key), Some(HostClass { kind: HostKind::Object, .. })))
    }

    /// A type as a script spells it.
    pub fn type_text(&self, ty: &HostType) -> String {
        match ty {
            HostType::Array(element) => format!("array<{}>", self.type_text(element)),
            HostType::Map(key, value) => format!("map<{}, {}>", self.type_text(key), self.type_text(value)),
            HostType::Class(key) => self.class(key).map_or_else(|| rust_name(key), |class| &class.name).to_owned(),
            HostType::Function(parameters, result) => {
                let parameters: Vec<_> = parameters.iter().map(|ty| self.type_text(ty)).collect();
                format!("function<{}({})>", self.type_text(result), parameters.join(", "))
            }
            HostType::Coroutine(yields) => format!("coroutine<{}>", self.type_text(yields)),
            _ => ty.plain().map_or("auto".into(), |ty| Types::default().name(ty)),
        }
    }

    /// The first type that a declaration uses and the host has not declared.
    pub fn undeclared_class(&self) -> Option<&str> {
        let signatures = self.functions.iter().flat_map(|f| f.parameters.iter().map(|p| &p.0).chain([&f.result]));
        let mut pending: Vec<&HostType> = signatures.collect();
        while let Some(ty) = pending.pop() {
            match ty {
                HostType::Class(key) if key.contains(' ') && self.class(key).is_none() => return Some(rust_name(key)),
                HostType::Array(inner) | HostType::Coroutine(inner) => pending.push(inner),
                HostType::Map(key, value) => pending.extend([&**key, value]),
                HostType::Function(parameters, result) => pending.extend(parameters.iter().chain([&**result])),
                _ => {}
            }
        }
        None
    }

    fn literal(&self, ty: &HostType, words: &mut dyn Iterator<Item = u64>) -> String {
        if let HostType::Class(key) = ty
            && let Some(HostClass { name, kind: HostKind::Struct { fields, .. }, .. }) = self.class(key)
        {
            let parts: Vec<_> = fields.iter().map(|field| self.literal(&field.ty, words)).collect();
            return format!("{name}({})", parts.join(", "));
        }
        let word = words.next().unwrap_or(0);
        match (ty, f64::from_bits(word)) {
            (HostType::Bool, _) => (word != 0).to_string(),
            (HostType::Float | HostType::Float32, float) if float.is_nan() => "math::NAN".into(),
            (HostType::Float | HostType::Float32, float) => format!("{float:?}").replace("inf", "math::INF"),
            _ => format!("{word:#x}"),
        }
    }
}

/// A key is a Rust type's name, a space, and what tells it from others of that name.
fn rust_name(key: &str) -> &str {
    key.rsplit_once(' ').map_or(key, |parts| parts.0)
}
