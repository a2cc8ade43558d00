//! Rewrites filters, tests and calls.

use minijinja::machinery::Span;
use minijinja::machinery::ast::{self, CallArg, CallType, Expr, Spanned};

use super::expressions::last_word;
use super::statements::Rewriter;
use crate::template::library::{self, Kind};

impl Rewriter<'_> {
    pub(super) fn filter(&mut self, node: &Spanned<ast::Filter<'_>>) {
        let name = library::short_name(node.name);
        match &node.expr {
            Some(Expr::IfExpr(choice)) => self.choice(choice, matches!(name, "default" | "d")),
            Some(input) if name == "ternary" => self.through("tested", input),
            Some(input) => self.expression(input),
            None => {}
        }
        self.named(Kind::Filter, node.name, node.span(), &node.args);
    }

    pub(super) fn named(&mut self, kind: Kind, name: &str, span: Span, arguments: &[CallArg<'_>]) {
        let name: String = name.split_whitespace().collect();
        self.operation(kind.noun(), span);
        self.arguments(&name, arguments);
        self.program.names.push((kind, name, self.offset(span)));
    }

    pub(super) fn call(&mut self, node: &Spanned<ast::Call<'_>>) {
        match node.identify_call() {
            CallType::Block(name) => self.write(&format!("self.{name}()")),
            CallType::Function(name @ ("loop" | "super" | "caller")) => {
                self.write(&format!("{name}("));
                self.separated(&node.args, Self::argument);
                self.write(")");
            }
            CallType::Function(name) => {
                if let ("lookup" | "query" | "q", Some(CallArg::Pos(Expr::Const(first)))) = (name, node.args.first()) {
                    self.program.names.push((Kind::Lookup, first.value.to_string(), self.offset(first.span())));
                }
                self.write(&format!("({name})"));
                self.operation("call", node.expr.span());
                self.arguments(name, &node.args);
            }
            CallType::Method(receiver, name) => {
                self.expression(receiver);
                self.operation("method", last_word(node.expr.span(), name));
                self.arguments(name, &node.args);
            }
            CallType::Object(callee) => {
                self.through("defined", callee);
                self.operation("call", node.span());
                self.arguments("", &node.args);
            }
        }
    }

    fn arguments(&mut self, name: &str, arguments: &[CallArg<'_>]) {
        self.write(&format!(",\"{name}\","));
        self.separated(arguments, Self::argument);
        self.write(")");
    }

    pub(super) fn argument(&mut self, argument: &CallArg<'_>) {
        let (prefix, operation, value) = match argument {
            CallArg::Pos(value) => (String::new(), None, value),
            CallArg::Kwarg(name, value) => (format!("{name}="), None, value),
            CallArg::PosSplat(value) => ("*".to_owned(), Some("iterate"), value),
            CallArg::KwargSplat(value) => ("**".to_owned(), Some("defined"), value),
        };
        self.write(&prefix);
        match operation {
            Some(operation) => self.through(operation, value),
            None => {
                self.thawed(value);
                self.if_mutating("pass", value.span());
            }
        }
    }
}
