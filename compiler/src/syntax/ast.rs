//! The syntax tree: what was written, with nothing resolved.
//!
//! Every node owns its children and carries a [`Span`]. Parentheses and `->` leave no trace. The parser bounds the
//! depth of a tree, so later stages may recurse over it freely.

use super::format::FormatSpec;
pub use crate::arith::{BinaryOperator, UnaryOperator};
use crate::id::HostId;
use crate::source::{FileId, Span};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct File {
    pub id: FileId,
    pub items: Vec<Item>,
    /// Every comment, with its `//` or its `/*` and `*/`, in order.
    pub comments: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// `x`, `math::PI`, `array<int>`, `Made<int>::count`: the name of a type or of a value. It has at least one segment.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub segments: Vec<Segment>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub name: Name,
    /// Never `Some` of an empty list.
    pub type_arguments: Option<Vec<Type>>,
}

impl Path {
    /// The name of its last segment.
    pub fn last_name(&self) -> &Name {
        &self.segments[self.segments.len() - 1].name
    }

    /// The name, if the path is one name and nothing more.
    pub fn as_name(&self) -> Option<&Name> {
        match self.segments.as_slice() {
            [Segment { name, type_arguments: None }] => Some(name),
            _ => None,
        }
    }
}

/// A type as written. The parser takes `auto`, `const` and `&` on any type; the checker says where they may stand.
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub kind: TypeKind,
    pub is_const: bool,
    pub is_reference: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    Auto,
    /// Includes `int`, `void`, `var` and `coroutine<T>`.
    Path(Path),
    /// `R(A, B)`, only ever as a type argument. In `const R&(A)` the flags are the result's.
    Signature {
        result: Box<Type>,
        parameters: Vec<Type>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// A `-` directly before a number is part of the literal, so that the least int can be written.
    Int(i64),
    /// A number that only a `uint64` can hold.
    Unsigned(u64),
    Float(f64),
    Bool(bool),
    Char(u8),
    String(Vec<u8>),
    Template(Vec<TemplatePart>),
    Null,
    This,
    Path(Path),
    Array(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    /// It has at least two parts.
    Tuple(Vec<Expr>),
    Unary {
        operator: UnaryOperator,
        operator_span: Span,
        operand: Box<Expr>,
    },
    Binary {
        operator: BinaryOperator,
        operator_span: Span,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `target = value`, or with an operator, `target += value`.
    Assign {
        operator: Option<BinaryOperator>,
        operator_span: Span,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `value is T`
    Is {
        value: Box<Expr>,
        ty: Path,
    },
    /// A method call is a call of a [`ExprKind::Member`].
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    Index {
        object: Box<Expr>,
        index: Box<Expr>,
        /// It is written `object?[index]`.
        skips_null: bool,
    },
    Member {
        object: Box<Expr>,
        name: Name,
        type_arguments: Option<Vec<Type>>,
        /// It is written `object?.name`.
        skips_null: bool,
    },
    /// `new T(arguments)`, or `new T`.
    New {
        class: Path,
        arguments: Vec<Expr>,
    },
    Lambda(Box<Lambda>),
    /// A function of the host's, as a callee. No text spells this: only the members of the host's classes have it.
    Host(HostId),
    /// Stands for text that did not parse, which has been reported.
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TemplatePart {
    Text(Vec<u8>),
    Value(Expr, Option<FormatSpec>),
}

/// A lambda in any spelling. The arrow spellings capture by reference by default.
#[derive(Clone, Debug, PartialEq)]
pub struct Lambda {
    /// That of a function inside another, by which it can call itself.
    pub name: Option<Name>,
    /// `[=]` or `[&]`.
    pub default_capture: Option<CaptureMode>,
    pub captures: Vec<Capture>,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub body: Block,
    /// The body was `=> e`, and is now `{ return e; }`.
    pub has_expression_body: bool,
    pub span: Span,
}

/// `x` or `&x`. `[this]` is a capture by reference of the name `this`.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    pub name: Name,
    pub mode: CaptureMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CaptureMode {
    Value,
    Reference,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Only a lambda's parameter can lack a type.
    pub ty: Option<Type>,
    /// For a pattern, this is its spelling, which no code can name.
    pub name: Name,
    /// The `[a, b]` that a lambda's parameter may have in place of a name.
    pub pattern: Option<Pattern>,
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub statements: Vec<Stmt>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// The body of a branch or loop is always a [`Block`], whether or not it was written with braces.
#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Expr(Expr),
    Declaration(Declaration),
    /// `auto [a, b] = value;`
    Unpack(Box<Binding>, Expr),
    Using(Box<Using>),
    /// A lone `;` is an empty block.
    Block(Block),
    /// The `if` and each `else if` is one arm.
    If {
        arms: Vec<IfArm>,
        otherwise: Option<Block>,
    },
    While {
        /// The `auto x` of `while (auto x = condition)`.
        binding: Option<Box<Binding>>,
        condition: Expr,
        body: Block,
    },
    DoWhile {
        body: Block,
        condition: Expr,
    },
    For(Box<CountedLoop>),
    /// It has exactly one binding and one range.
    RangeFor(Box<RangeLoop>),
    /// The checker judges whether the header has a shape that can be counted.
    ParallelFor(Box<CountedLoop>),
    /// It has as many ranges as bindings, and at least one.
    ParallelRangeFor(Box<RangeLoop>),
    Switch {
        subject: Expr,
        cases: Vec<Case>,
    },
    Break,
    Continue,
    Return(Option<Expr>),
    Yield(Option<Expr>),
    YieldFrom(Expr),
    /// A function inside another. It is a lambda that has a name.
    Function(Box<Lambda>),
    Throw(Option<Expr>),
    /// `catch (...)` has no binding.
    Try {
        body: Block,
        binding: Option<Name>,
        handler: Block,
    },
    /// Stands for text that did not parse, which has been reported.
    Error,
}

/// `int a = 1, b;`. The whole type, its `&` included, applies to every name.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub ty: Type,
    pub declarators: Vec<Declarator>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declarator {
    pub name: Name,
    pub initializer: Option<Initializer>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    /// `T x = e;`
    Value(Expr),
    /// `T x(arguments);`
    Arguments(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct IfArm {
    /// The `auto x` of `if (auto x = condition)`.
    pub binding: Option<Box<Binding>>,
    pub condition: Expr,
    pub body: Block,
}

/// `(init; condition; steps) body`
#[derive(Clone, Debug, PartialEq)]
pub struct CountedLoop {
    /// A declaration or an expression statement.
    pub init: Option<Stmt>,
    pub condition: Option<Expr>,
    pub steps: Vec<Expr>,
    pub body: Block,
}

/// `(bindings : ranges) body`
#[derive(Clone, Debug, PartialEq)]
pub struct RangeLoop {
    pub bindings: Vec<Binding>,
    pub ranges: Vec<Expr>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub ty: Type,
    pub pattern: Pattern,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Name(Name),
    /// `[a, b]`, which takes a value or a map's entry apart. It has at least one part.
    Parts(Vec<Pattern>, Span),
}

impl Name {
    /// Whether it is the `_` that stands for a part which is not wanted.
    pub fn is_placeholder(&self) -> bool {
        self.text == "_"
    }
}

impl Parameter {
    /// The names that it declares.
    pub fn names(&self) -> Vec<&Name> {
        self.pattern.as_ref().map_or_else(|| vec![&self.name], Pattern::names)
    }
}

impl Pattern {
    pub fn span(&self) -> Span {
        match self {
            Self::Name(name) => name.span,
            Self::Parts(_, span) => *span,
        }
    }

    /// All its names in order, each `_` included.
    pub fn names(&self) -> Vec<&Name> {
        match self {
            Self::Name(name) => vec![name],
            Self::Parts(parts, _) => parts.iter().flat_map(Self::names).collect(),
        }
    }
}

impl Expr {
    /// The member and the names, if a case's label has the shape of `Event::hit(id, damage)`.
    pub fn as_member_pattern(&self) -> Option<(&Path, Vec<&Name>)> {
        let ExprKind::Call { callee, arguments } = &self.kind else { return None };
        let ExprKind::Path(member) = &callee.kind else { return None };
        let mut names = Vec::new();
        for argument in arguments {
            let ExprKind::Path(path) = &argument.kind else { return None };
            names.push(path.as_name()?);
        }
        Some((member, names))
    }
}

/// Labels in a row and the body that they share.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub labels: Vec<CaseLabel>,
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CaseLabel {
    Value(Expr),
    Default(Span),
}

/// What a file or a namespace holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Statement(Stmt),
    Function(Box<FunctionDecl>),
    Class(ClassDecl),
    Enum(EnumDecl),
    Namespace(NamespaceDecl),

    Import(Import),
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionDecl {
    pub attributes: Vec<Attribute>,
    pub kind: FunctionKind,
    /// A constructor's is its class's name, and a destructor's is that after a `~`.
    pub name: Name,
    pub type_parameters: Vec<Name>,
    pub parameters: Vec<Parameter>,
    /// `None` for constructors and destructors. A trailing `-> T` takes the place of its `auto`, so `auto` here means
    /// "infer". For `coroutine T f()` it is `T`.
    pub result: Option<Type>,
    /// A constructor's `: super(a), field(b)`.
    pub initializers: Vec<MemberInitializer>,
    pub body: Block,
    pub is_coroutine: bool,
    pub is_static: bool,
    pub is_const: bool,
    pub is_override: bool,
    /// It has `= 0;` for a body, and `body` is empty.
    pub is_abstract: bool,
    pub access: Access,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    /// A free function or a method.
    Named,
    /// A method or a function with a name like `operator+`, `operator+=`, `operator[]` or `operator()`.
    Operator,
    Constructor,
    Destructor,
    /// These two read and write a property of a host's object, and have that property's name.
    Getter,
    Setter,
}

impl FunctionDecl {
    /// A function with none of the optional parts.
    pub fn plain(kind: FunctionKind, name: Name, parameters: Vec<Parameter>, body: Block, span: Span) -> Self {
        Self {
            attributes: Vec::new(),
            kind,
            name,
            type_parameters: Vec::new(),
            parameters,
            result: None,
            initializers: Vec::new(),
            body,
            is_coroutine: false,
            is_static: false,
            is_const: false,
            is_override: false,
            is_abstract: false,
            access: Access::Public,
            span,
        }
    }
}

/// `[[name]]` or `[[name(argument)]]`, before a function or a class.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Name,
    pub argument: Option<Name>,
}

/// `super(arguments)`, `Base(arguments)` or `field(value)`.
#[derive(Clone, Debug, PartialEq)]
pub struct MemberInitializer {
    pub target: Path,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Access {
    #[default]
    Public,
    Protected,
    Private,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClassDecl {
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub type_parameters: Vec<Name>,
    pub base: Option<Path>,
    pub fields: Vec<FieldDecl>,
    /// Methods, operators, constructors and the destructor, in source order.
    pub methods: Vec<FunctionDecl>,
    pub usings: Vec<Using>,
    /// Some member did not parse.
    pub has_errors: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldDecl {
    pub declaration: Declaration,
    pub is_static: bool,
    pub access: Access,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EnumDecl {
    pub name: Name,
    pub type_parameters: Vec<Name>,
    pub members: Vec<EnumMember>,
    pub span: Span,
}

impl EnumDecl {
    /// Whether its members are no more than named ints.
    pub fn is_plain(&self) -> bool {
        self.type_parameters.is_empty() && self.members.iter().all(|member| member.payload.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct EnumMember {
    pub name: Name,
    pub payload: Vec<Parameter>,
    pub value: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamespaceDecl {
    pub name: Name,
    pub items: Vec<Item>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub path: String,
    /// The name after `as`.
    pub alias: Option<Name>,
    /// The file that the path led to, unless it could not be imported.
    pub file: Option<FileId>,
    /// Of the keyword and the path.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Using {
    /// `using math::vec3;`
    Name(Path),
    /// `using namespace math;`
    Namespace(Path),
    /// `using Grid = array<array<float>>;`
    Alias(Name, Type),
}
