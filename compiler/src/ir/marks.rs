//! What a program that is compiled for a debugger tells it as it runs. Any other program has none of this.
//!
//! From these *marks* the machine keeps a list of the calls that are under way and of their variables. Every way out of
//! a scope or a call has its mark, an error's too, so that list never holds the address of a value that is gone.

use crate::id::{Table, ids};
use crate::source::Span;

ids! {
    MarkId "mark";
}

pub type Marks = Table<MarkId, Mark>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A call begins, or a coroutine goes on.
    Enter(Callee),
    /// It returns, raises or yields.
    Leave,
    /// A statement is about to run, or a loop to test whether it goes on.
    Statement(Point),
    /// A variable comes into scope.
    Bind(Variable),
    /// The variable of that mark is a reference that has had its last use, so its place may go.
    Expire(MarkId),
    /// The variable of that mark goes out of scope.
    Unbind(MarkId),
    /// An error has reached a `catch`.
    Catch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    pub name: String,
    pub span: Span,
    /// It is an element of a `parallel_for`, which sees the variables of the call around it.
    pub is_element: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub span: Span,
    pub line: u32,
    pub is_in_try: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    /// It lives behind a handle, since a lambda may outlive it.
    pub is_cell: bool,
}
