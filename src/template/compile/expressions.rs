//! Rewrites expressions into chains of the operations in `run`. Every form that is written can take a `|` after it.

use minijinja::Value;
use minijinja::machinery::Span;
use minijinja::machinery::ast::{self, BinOpKind, CompareOpKind, Expr, Spanned, UnaryOpKind};

use super::statements::Rewriter;
use crate::limits;
use crate::template::library::{self, Kind};

impl Rewriter<'_> {
    pub(super) fn offset(&self, span: Span) -> usize {
        self.source.user_offset(span.start_offset as usize)
    }

    /// Leaves the operation's brackets open for more arguments.
    pub(super) fn operation(&mut self, name: &str, span: Span) {
        let separator = if self.program.rewritten.ends_with(['|', ' ']) { "" } else { "|" };
        self.write(&format!("{separator}{name}({}", self.offset(span)));
    }

    pub(super) fn through(&mut self, operation: &str, expression: &Expr<'_>) {
        self.expression(expression);
        self.operation(operation, start(expression));
        self.write(")");
    }

    pub(super) fn quote(&mut self, text: &str) {
        self.write(&format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")));
    }

    pub(super) fn separated<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.write(if index == 0 { "" } else { "," });
            write(self, item);
        }
    }

    /// An undefined value.
    pub(super) fn absent(&mut self, what: &str, span: Span) {
        self.quote(what);
        self.operation("absent", span);
        self.write(")");
    }

    /// A value that the template may go on to change in place.
    pub(super) fn thawed(&mut self, expression: &Expr<'_>) {
        self.expression(expression);
        self.if_mutating("thaw", start(expression));
    }

    /// An operation that matters only to a template that changes lists or maps in place.
    pub(super) fn if_mutating(&mut self, operation: &str, span: Span) {
        if self.mutates {
            self.operation(operation, span);
            self.write(")");
        }
    }

    pub(super) fn condition(&mut self, expression: &Expr<'_>) {
        let was_in_if = std::mem::replace(&mut self.is_in_if, true);
        self.tested(expression);
        self.is_in_if = was_in_if;
    }

    fn tested(&mut self, expression: &Expr<'_>) {
        self.through(if self.is_in_if { "tested_by_if" } else { "tested" }, expression);
    }

    pub(super) fn expression(&mut self, expression: &Expr<'_>) {
        if self.depth > limits::EXPRESSION_DEPTH {
            self.too_deep_at = Some(self.offset(expression.span()));
            return;
        }
        self.depth += 1;
        match expression {
            Expr::Var(node) => self.variable(node),
            Expr::Const(node) => self.constant(&node.value, node.span()),
            Expr::List(node) => self.sequence("[", &node.items, "]"),
            Expr::Tuple(node) => self.sequence("(", &node.items, if node.items.len() == 1 { ",)" } else { ")" }),
            Expr::Map(node) => {
                self.write("{");
                self.separated(node.keys.iter().zip(&node.values), |this, (key, value)| {
                    this.through("defined", key);
                    this.write(":");
                    this.expression(value);
                });
                self.write("}");
            }
            Expr::GetAttr(node) => {
                self.expression(&node.expr);
                self.operation("item", last_word(node.span(), node.name));
                self.write(&format!(",\"{}\")", node.name));
            }
            Expr::GetItem(node) => {
                self.expression(&node.expr);
                self.operation("item", start(&node.subscript_expr));
                self.sequence(",", [&node.subscript_expr], ")");
            }
            Expr::Slice(node) => {
                self.expression(&node.expr);
                self.operation("slice", node.span());
                for bound in [&node.start, &node.stop, &node.step] {
                    match bound {
                        Some(bound) => self.sequence(",", [bound], ""),
                        None => self.write(",none"),
                    }
                }
                self.write(")");
            }
            Expr::UnaryOp(node) if matches!(node.op, UnaryOpKind::Neg) => self.through("negate", &node.expr),
            Expr::UnaryOp(node) => {
                self.write("(not ");
                self.tested(&node.expr);
                self.write(")");
            }
            Expr::BinOp(node) => self.binary(node, start(expression)),
            Expr::Compare(node) => self.comparisons(node),
            Expr::IfExpr(node) => self.choice(node, false),
            Expr::Filter(node) => self.filter(node),
            Expr::Test(node) => match &node.expr {
                Expr::Var(variable) if library::short_name(node.name) == "vault_encrypted" => {
                    self.quote(variable.id);
                    self.operation("is_vault", node.span());
                    self.write(")");
                }
                subject => {
                    self.expression(subject);
                    self.named(Kind::Test, node.name, node.span(), &node.args);
                }
            },
            Expr::Call(node) => self.call(node),
        }
        match expression {
            Expr::List(_) | Expr::Map(_) => self.if_mutating("literal", expression.span()),
            Expr::Filter(_) | Expr::Call(_) => self.if_mutating("pass", expression.span()),
            _ => {}
        }
        self.depth -= 1;
    }

    fn variable(&mut self, node: &Spanned<ast::Var<'_>>) {
        if !self.locals.contains(node.id) && !matches!(node.id, "loop" | "caller") {
            self.program.variables.insert(node.id.to_owned());
        }
        self.write(&format!("({})", node.id));
        self.operation("variable", node.span());
        self.write(&format!(",\"{}\",{})", node.id, self.mutates));
    }

    fn constant(&mut self, value: &Value, span: Span) {
        match value.as_str() {
            Some(_) => self.quote(&self.source.string(span, self.keeps_backslashes)),
            None => self.write(&format!("({})", self.source.slice(span))),
        }
    }

    fn sequence<'e>(&mut self, open: &str, items: impl IntoIterator<Item = &'e Expr<'e>>, close: &str) {
        self.write(open);
        self.separated(items, Self::expression);
        self.write(close);
    }

    fn binary(&mut self, node: &ast::BinOp<'_>, span: Span) {
        let symbol = match node.op {
            BinOpKind::ScAnd | BinOpKind::ScOr => {
                self.write("(");
                self.logic(node);
                return self.write(")");
            }
            BinOpKind::Eq => "==",
            BinOpKind::Ne => "!=",
            BinOpKind::Lt => "<",
            BinOpKind::Lte => "<=",
            BinOpKind::Gt => ">",
            BinOpKind::Gte => ">=",
            BinOpKind::In => "in",
            BinOpKind::Add => "+",
            BinOpKind::Sub => "-",
            BinOpKind::Mul => "*",
            BinOpKind::Div => "/",
            BinOpKind::FloorDiv => "//",
            BinOpKind::Rem => "%",
            BinOpKind::Pow => "**",
            BinOpKind::Concat => "~",
        };
        self.operator(&node.left, symbol, &node.right, span);
    }

    /// A run of one operator is written flat, as minijinja limits the depth of brackets.
    fn logic(&mut self, node: &ast::BinOp<'_>) {
        let (mut first, mut middle) = (&node.left, Vec::new());
        while let Expr::BinOp(inner) = first
            && std::mem::discriminant(&inner.op) == std::mem::discriminant(&node.op)
        {
            middle.push(&inner.right);
            first = &inner.left;
        }
        for operand in std::iter::once(first).chain(middle.into_iter().rev()) {
            self.tested(operand);
            self.write(if matches!(node.op, BinOpKind::ScAnd) { " and " } else { " or " });
        }
        self.expression(&node.right);
    }

    fn operator(&mut self, left: &Expr<'_>, symbol: &str, right: &Expr<'_>, span: Span) {
        let compares_rc =
            matches!(symbol, "==" | "!=" | "<" | "<=" | ">" | ">=" | "in") && (is_rc(left) || is_rc(right));
        self.expression(left);
        self.operation(if compares_rc { "compare_rc" } else { "binary" }, span);
        self.sequence(&format!(",\"{symbol}\","), [right], ")");
    }

    fn comparisons(&mut self, node: &ast::Compare<'_>) {
        let mut left = &node.expr;
        self.write("(true");
        for step in &node.ops {
            let (joint, symbol) = match step.op {
                CompareOpKind::Eq => (" and ", "=="),
                CompareOpKind::Ne => (" and ", "!="),
                CompareOpKind::Lt => (" and ", "<"),
                CompareOpKind::Lte => (" and ", "<="),
                CompareOpKind::Gt => (" and ", ">"),
                CompareOpKind::Gte => (" and ", ">="),
                CompareOpKind::In => (" and ", "in"),
                CompareOpKind::NotIn => (" and not ", "in"),
            };
            self.write(joint);
            self.operator(left, symbol, &step.expr, start(left));
            left = &step.expr;
        }
        self.write(")");
    }

    /// With no `else`, the other value is empty text, except to `default`.
    pub(super) fn choice(&mut self, node: &Spanned<ast::IfExpr<'_>>, has_default: bool) {
        self.sequence("(", [&node.true_expr], " if ");
        self.condition(&node.test_expr);
        self.write(" else ");
        match &node.false_expr {
            Some(other) => self.expression(other),
            None if has_default => self.absent("an `if` with no `else`", node.span()),
            None => self.quote(""),
        }
        self.write(")");
    }
}

fn is_rc(expression: &Expr<'_>) -> bool {
    match expression {
        Expr::Var(node) => node.id == "rc",
        Expr::GetAttr(node) => node.name == "rc",
        Expr::GetItem(node) => matches!(&node.subscript_expr, Expr::Const(key) if key.value.as_str() == Some("rc")),
        Expr::Filter(node) => matches!(node.name, "default" | "d" | "int") && node.expr.as_ref().is_some_and(is_rc),
        _ => false,
    }
}

/// The span of an expression's first operand. The parser's own spans often start a token early or late.
fn start(mut expression: &Expr<'_>) -> Span {
    for _ in 0..limits::EXPRESSION_DEPTH {
        expression = match expression {
            Expr::BinOp(node) => &node.left,
            Expr::Compare(node) => &node.expr,
            Expr::GetAttr(node) => &node.expr,
            Expr::GetItem(node) => &node.expr,
            Expr::Slice(node) => &node.expr,
            Expr::Call(node) => &node.expr,
            Expr::Test(node) => &node.expr,
            Expr::IfExpr(node) => &node.true_expr,
            Expr::Filter(node) if let Some(input) = &node.expr => input,
            _ => break,
        };
    }
    expression.span()
}

pub(super) fn last_word(span: Span, word: &str) -> Span {
    Span { start_offset: span.end_offset.saturating_sub(word.len() as u32), ..span }
}
