//! The shapes of statements and items.

use abreast_compiler::syntax::ast::*;

use crate::{items, show, statement};

#[test]
fn declarations_name_several_variables() {
    let StmtKind::Declaration(declaration) = statement("const map<int, array<n::T>>& a = 1, b, c(x & y, 2);") else {
        panic!("not a declaration")
    };
    assert_eq!(show::ty(&declaration.ty), "const map<int, array<n::T>>&");
    let initializers: Vec<_> = declaration.declarators.into_iter().map(|declarator| declarator.initializer).collect();
    assert!(matches!(initializers[..], [Some(Initializer::Value(_)), None, Some(Initializer::Arguments(_))]));
    assert!(matches!(statement("coroutine<int> c = f();"), StmtKind::Declaration(_)));
    assert!(matches!(statement("a * b;"), StmtKind::Expr(_)));
}

#[test]
fn else_belongs_to_the_nearest_if() {
    let StmtKind::If { arms, otherwise: None } = statement("if (a) if (b) x; else if (c) y; else z;") else {
        panic!("the outer 'if' has an 'else'")
    };
    assert!(matches!(&arms[0].body.statements[0].kind, StmtKind::If { arms, otherwise: Some(_) } if arms.len() == 2));
}

#[test]
fn loops_are_told_apart() {
    assert!(matches!(statement("for (;;) {}"), StmtKind::For(it) if it.init.is_none() && it.condition.is_none()));
    assert!(matches!(statement("for (xs[0] = 1; a; a++, b--);"), StmtKind::For(it) if it.steps.len() == 2));
    let StmtKind::RangeFor(entries) = statement("for (auto& [k, v] : c ? m : n) {}") else { panic!("not a range") };
    assert!(matches!(entries.bindings[0].pattern, Pattern::Parts(..)));
    assert!(matches!(statement("parallel_for (int i = 0; i < n; i++) {}"), StmtKind::ParallelFor(_)));
    let zip = statement("parallel_for (auto& x, int y : xs, f(1, 2)) {}");
    assert!(matches!(zip, StmtKind::ParallelRangeFor(it) if it.ranges.len() == 2));
    assert!(matches!(statement("do x++; while (x);"), StmtKind::DoWhile { .. }));
}

#[test]
fn labels_in_a_row_share_a_body() {
    let StmtKind::Switch { cases, .. } = statement("switch (x) { case E::a: default: f(); g(); case -1: }") else {
        panic!("not a switch")
    };
    let sizes: Vec<_> = cases.iter().map(|case| (case.labels.len(), case.body.statements.len())).collect();
    assert_eq!(sizes, [(2, 2), (1, 0)]);
}

#[test]
fn catch_has_several_spellings() {
    for (written, is_bound) in [("e", true), ("var e", true), ("const auto& e", true), ("...", false)] {
        let parsed = statement(&format!("try {{ throw; }} catch ({written}) {{ }}"));
        assert!(matches!(parsed, StmtKind::Try { binding, .. } if binding.is_some() == is_bound));
    }
}

#[test]
fn classes_keep_their_members() {
    let text = "class D<T> : n::B<T> {
        static int count = 0, other;
        D(int a = 1) : super(a), x(2) { }
        ~D() { }
    private:
        T x;
        auto get<U>(U u) const -> T& override { return x; }
        static coroutine void run() { yield; }
        int operator()(int a) { }
        int& operator[](int a) { }
        void operator >>= (int a) { }
    };";
    let [Item::Class(class)] = &items(text)[..] else { panic!("not one class") };
    assert_eq!(class.base.as_ref().map(show::path).unwrap(), "n::B<T>");
    let fields: Vec<_> = class.fields.iter().map(|field| (field.is_static, field.access)).collect();
    assert_eq!(fields, [(true, Access::Public), (false, Access::Private)]);
    let names: Vec<_> = class.methods.iter().map(|method| method.name.text.as_str()).collect();
    assert_eq!(names, ["D", "~D", "get", "run", "operator()", "operator[]", "operator>>="]);

    let [constructor, _, get, run, ..] = &class.methods[..] else { unreachable!() };
    assert_eq!((show::parameters(&constructor.parameters).as_str(), constructor.initializers.len()), ("int a = 1", 2));
    assert_eq!(get.result.as_ref().map(show::ty).unwrap(), "T&");
    assert!(get.is_const && get.is_override && get.access == Access::Private && get.type_parameters.len() == 1);
    assert!(run.is_static && run.is_coroutine);
}

#[test]
fn namespaces_hold_items() {
    let text = "\u{feff}#!/bin/abreast\r\nnamespace n { enum E { a, b = 4, }; int f() { } int x(1); } // end";
    let [Item::Namespace(namespace)] = &items(text)[..] else { panic!("not one namespace") };
    assert!(
        matches!(&namespace.items[..], [Item::Enum(it), Item::Function(_), Item::Statement(_)] if it.members.len() == 2)
    );
}
