// Reads and evaluates the formulas that a mod writes in a small Lisp, with untyped lists, closures and nested scopes.
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

struct Dice(usize);
impl Dice {
    fn roll(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

enum Form {
    Int(i64),
    Name(Rc<str>),
    List(Rc<[Form]>),
}
#[derive(Clone)]
enum Value {
    Null,
    Int(i64),
    Bool(bool),
    Builtin(fn(i64, i64) -> Value),
    Closure(Rc<[Form]>, Rc<Scope>),
}
#[derive(Default)]
struct Scope {
    names: RefCell<HashMap<Rc<str>, Value>>,
    outer: Option<Rc<Scope>>,
}

impl Scope {
    fn get(&self, name: &str) -> Option<Value> {
        self.names.borrow().get(name).cloned().or_else(|| self.outer.as_ref()?.get(name))
    }

    fn define(&self, name: &Form, value: Value) {
        let Form::Name(name) = name else { panic!("not a name") };
        self.names.borrow_mut().insert(name.clone(), value);
    }
}

fn read(tokens: &mut VecDeque<&str>) -> Form {
    let token = tokens.pop_front().unwrap();
    if token != "(" {
        return token.parse().map_or_else(|_| Form::Name(token.into()), Form::Int);
    }
    let mut list = Vec::new();
    while tokens[0] != ")" {
        list.push(read(tokens));
    }
    tokens.pop_front();
    Form::List(list.into())
}

fn call(callee: Value, args: Vec<Value>) -> Value {
    match (callee, &args[..]) {
        (Value::Builtin(body), &[Value::Int(a), Value::Int(b)]) => body(a, b),
        (Value::Closure(form, scope), _) => {
            let Form::List(params) = &form[1] else { panic!("no parameters") };
            let inner = Rc::new(Scope { names: RefCell::default(), outer: Some(scope) });
            for (param, arg) in params.iter().zip(args) {
                inner.define(param, arg);
            }
            eval(&form[2], &inner)
        }
        _ => panic!("bad call"),
    }
}

fn eval(form: &Form, scope: &Rc<Scope>) -> Value {
    let list = match form {
        Form::Int(number) => return Value::Int(*number),
        Form::Name(name) => return scope.get(name).unwrap_or_else(|| panic!("unknown name {name}")),
        Form::List(list) => list,
    };
    let head = if let Form::Name(name) = &list[0] { name } else { "" };
    match head {
        "if" => match eval(&list[1], scope) {
            Value::Bool(false) | Value::Null => eval(&list[3], scope),
            _ => eval(&list[2], scope),
        },
        "define" => {
            scope.define(&list[1], eval(&list[2], scope));
            Value::Null
        }
        "fn" => Value::Closure(list.clone(), scope.clone()),
        _ => call(eval(&list[0], scope), list[1..].iter().map(|arg| eval(arg, scope)).collect()),
    }
}

fn run(source: &str, globals: &Rc<Scope>) -> Value {
    let spaced = source.replace('(', " ( ").replace(')', " ) ");
    let mut tokens: VecDeque<_> = spaced.split_whitespace().collect();
    let mut result = Value::Null;
    while !tokens.is_empty() {
        result = eval(&read(&mut tokens), globals);
    }
    result
}

const PRELUDE: &str = "
    (define max (fn (a b) (if (< a b) b a)))
    (define total (fn (f n) (if (< n 1) 0 (+ (f n) (total f (- n 1))))))
    (define scaled (fn (percent) (fn (x) (/ (* x percent) 100))))
    (define armour (fn (block) (fn (x) (max 1 (- x block)))))
    (define then (fn (f g) (fn (x) (g (f x)))))
";

fn main() {
    let mut dice = Dice(2024);
    let globals = Rc::new(Scope::default());
    globals.names.borrow_mut().extend([
        ("+".into(), Value::Builtin(|a, b| Value::Int(a + b))),
        ("-".into(), Value::Builtin(|a, b| Value::Int(a - b))),
        ("*".into(), Value::Builtin(|a, b| Value::Int(a * b))),
        ("/".into(), Value::Builtin(|a, b| Value::Int(a / b))),
        ("<".into(), Value::Builtin(|a, b| Value::Bool(a < b))),
    ]);
    run(PRELUDE, &globals);
    let mut damage = 0;
    for _ in 0..8000 {
        let (percent, block, hits) = (100 + dice.roll(400), dice.roll(30), 5 + dice.roll(20));
        let source = format!("(total (then (scaled {percent}) (armour {block})) {hits})");
        let Value::Int(dealt) = run(&source, &globals) else { panic!("not a number") };
        damage += dealt;
    }
    println!("{damage}");
}
