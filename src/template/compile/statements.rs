//! Rewrites statements. They keep their shape; only their expressions change.

use std::collections::HashSet;

use minijinja::machinery::Span;
use minijinja::machinery::ast::{Expr, ForLoop, IfCond, Macro, Stmt};

use super::prepare::Prepared;
use super::{Mode, Origin, Program, Settings};
use crate::limits;
use crate::problem::{Problem, Result};
use crate::template::library::methods;

pub struct Rewriter<'a> {
    pub(super) source: &'a Prepared,
    pub(super) program: Program,
    mode: Mode,
    /// Whether the template may change a list or a map in place.
    pub(super) mutates: bool,
    pub(super) keeps_backslashes: bool,
    /// Inside the test of an `if`.
    pub(super) is_in_if: bool,
    /// Inside a macro or the like, whose output is text and not the template's result.
    is_captured: bool,
    /// The names that the template has bound so far.
    pub(super) locals: HashSet<String>,
    pub(super) depth: usize,
    pub(super) too_deep_at: Option<usize>,
}

impl<'a> Rewriter<'a> {
    pub fn new(source: &'a Prepared, mode: Mode, settings: &Settings) -> Self {
        let ending = &source.text[source.text.trim_end_matches(['\r', '\n']).len()..];
        let trailing_newlines = if mode == Mode::Expression { 0 } else { ending.matches('\n').count() };
        Self {
            source,
            program: Program { settings: settings.clone(), trailing_newlines, ..Program::default() },
            mode,
            mutates: methods::may_mutate(&source.text),
            keeps_backslashes: false,
            is_in_if: false,
            is_captured: false,
            locals: HashSet::new(),
            depth: 0,
            too_deep_at: None,
        }
    }

    pub fn lone(&mut self, expression: &Expr<'_>) {
        self.program.is_native = true;
        self.write("{{ ");
        self.expression(expression);
        self.write("|result(0) }}");
    }

    pub fn template(&mut self, template: &Stmt<'_>) {
        self.program.is_native = self.mode != Mode::Included && is_native(template);
        self.statement(template);
    }

    pub fn finish(self, origin: &Origin) -> Result<Program> {
        let Some(offset) = self.too_deep_at else { return Ok(self.program) };
        let message = format!("the expression is past the limit of {} chained operations", limits::EXPRESSION_DEPTH);
        Err(Problem::new(message).at(&origin.position(offset)))
    }

    pub(super) fn write(&mut self, text: &str) {
        self.program.rewritten += text;
    }

    fn body(&mut self, statements: &[Stmt<'_>], end: &str) {
        self.write(" %}");
        statements.iter().for_each(|statement| self.statement(statement));
        self.write(end);
    }

    fn captured(&mut self, statements: &[Stmt<'_>], end: &str) {
        let was_captured = std::mem::replace(&mut self.is_captured, true);
        self.body(statements, end);
        self.is_captured = was_captured;
    }

    fn open(&mut self, text: &str, span: Span) {
        self.program.statements.push((self.program.rewritten.len(), self.offset(span)));
        self.write(text);
    }

    fn close_output(&mut self, as_text: &str, span: Span) {
        self.operation(if self.program.is_native && !self.is_captured { "emit" } else { as_text }, span);
        self.write(") }}");
    }

    fn statement(&mut self, statement: &Stmt<'_>) {
        match statement {
            Stmt::Template(node) => node.children.iter().for_each(|child| self.statement(child)),
            Stmt::EmitRaw(node) => {
                self.write("{{ ");
                let text = self.source.slice(node.span()).replace("\r\n", "\n").replace('\r', "\n");
                self.quote(&text.replace('\n', self.program.settings.newline()));
                self.close_output("verbatim", node.span());
            }
            Stmt::EmitExpr(node) => {
                self.open("{{ ", node.span());
                self.keeps_backslashes = self.mode == Mode::Inline;
                self.expression(&node.expr);
                self.keeps_backslashes = false;
                self.close_output("print", node.span());
            }
            Stmt::ForLoop(node) => self.for_loop(node, node.span()),
            Stmt::IfCond(node) => self.if_chain(node, node.span()),
            Stmt::WithBlock(node) => {
                self.open("{% with ", node.span());
                self.separated(&node.assignments, |this, (target, value)| this.assignment(target, value));
                self.body(&node.body, "{% endwith %}");
            }
            Stmt::Set(node) => {
                self.open("{% set ", node.span());
                self.assignment(&node.target, &node.expr);
                self.write(" %}");
            }
            Stmt::SetBlock(node) => {
                self.open("{% set ", node.span());
                self.target(&node.target);
                if let Some(filter) = &node.filter {
                    self.write("|");
                    self.expression(filter);
                }
                self.captured(&node.body, "{% endset %}");
            }
            Stmt::AutoEscape(node) => {
                self.open("{% autoescape ", node.span());
                self.expression(&node.enabled);
                self.body(&node.body, "{% endautoescape %}");
            }
            Stmt::FilterBlock(node) => {
                self.open("{% filter ", node.span());
                self.expression(&node.filter);
                self.operation("print", node.span());
                self.write(")");
                self.body(&node.body, "{% endfilter %}");
            }
            Stmt::Block(node) => {
                let required = if node.required { " required" } else { "" };
                self.open(&format!("{{% block {}{required}", node.name), node.span());
                self.body(if node.required { &[] } else { &node.body }, "{% endblock %}");
            }
            Stmt::Extends(node) => self.load("extends", &node.name, false, " %}"),
            Stmt::Include(node) => self.load("include", &node.name, node.ignore_missing, " %}"),
            Stmt::Import(node) => {
                self.load("import", &node.expr, false, " as ");
                self.target(&node.name);
                self.write(" %}");
            }
            Stmt::FromImport(node) => {
                self.load("from", &node.expr, false, " import ");
                self.separated(&node.names, |this, (name, alias)| {
                    this.target(name);
                    this.write(" as ");
                    this.target(alias.as_ref().unwrap_or(name));
                });
                self.write(" %}");
            }
            Stmt::Macro(node) => {
                self.locals.insert(node.name.to_owned());
                self.open(&format!("{{% macro {}", node.name), node.span());
                self.parameters(node);
                self.thaw_parameters(node);
                self.captured(&node.body, "{% endmacro %}");
            }
            Stmt::CallBlock(node) => {
                self.open("{% call", node.span());
                self.parameters(&node.macro_decl);
                self.write(" (");
                self.expression(&node.call.expr);
                self.operation("defined", node.span());
                self.write("))(");
                self.separated(&node.call.args, Self::argument);
                self.write(")");
                self.captured(&node.macro_decl.body, "{% endcall %}");
            }
            Stmt::Continue(_) => self.write("{% continue %}"),
            Stmt::Break(_) => self.write("{% break %}"),
            Stmt::Do(node) => {
                self.open("{% if ", node.span());
                self.call(&node.call);
                self.operation("defined", node.span());
                self.write(") %}{% endif %}");
            }
        }
    }

    fn for_loop(&mut self, node: &ForLoop<'_>, span: Span) {
        self.open("{% for ", span);
        self.target(&node.target);
        self.write(" in ");
        self.through("iterate", &node.iter);
        if let Some(filter) = &node.filter_expr {
            self.write(" if ");
            self.condition(filter);
        }
        self.write(if node.recursive { " recursive" } else { "" });
        self.body(&node.body, "{% else");
        self.body(&node.else_body, "{% endfor %}");
    }

    fn if_chain(&mut self, mut node: &IfCond<'_>, span: Span) {
        self.open("{% if ", span);
        loop {
            self.condition(&node.expr);
            self.body(&node.true_body, "{% el");
            let [Stmt::IfCond(next)] = &node.false_body[..] else { break };
            self.write("if ");
            node = next;
        }
        self.write("se");
        self.body(&node.false_body, "{% endif %}");
    }

    fn assignment(&mut self, target: &Expr<'_>, value: &Expr<'_>) {
        let locals_before = self.locals.clone();
        self.target(target);
        let locals_after = std::mem::replace(&mut self.locals, locals_before);
        self.write(" = ");
        match target {
            Expr::List(_) => self.through("iterate", value),
            _ => self.thawed(value),
        }
        self.locals = locals_after;
    }

    fn target(&mut self, target: &Expr<'_>) {
        match target {
            Expr::Var(variable) => {
                self.locals.insert(variable.id.to_owned());
                self.write(variable.id);
            }
            Expr::GetAttr(node) => {
                self.target(&node.expr);
                self.write(&format!(".{}", node.name));
            }
            Expr::List(list) => {
                self.write("(");
                self.separated(&list.items, Self::target);
                self.write(if list.items.len() == 1 { ",)" } else { ")" });
            }
            other => self.expression(other),
        }
    }

    /// A parameter with no default gets an undefined one, so that it still hides a variable of its name.
    fn parameters(&mut self, node: &Macro<'_>) {
        let required = node.args.len() - node.defaults.len();
        self.write("(");
        self.separated(node.args.iter().enumerate(), |this, (index, parameter)| {
            this.target(parameter);
            this.write("=");
            match index.checked_sub(required) {
                Some(index) => this.thawed(&node.defaults[index]),
                None => {
                    this.absent(&format!("the parameter `{}`", this.source.slice(parameter.span())), parameter.span())
                }
            }
        });
        self.write(")");
    }

    /// The caller may be a template that changes nothing itself, and so thaws nothing.
    fn thaw_parameters(&mut self, node: &Macro<'_>) {
        for parameter in if self.mutates { &node.args[..] } else { &[] } {
            self.write(" %}{% set ");
            self.target(parameter);
            self.write(" = ");
            self.thawed(parameter);
        }
    }

    fn load(&mut self, keyword: &str, name: &Expr<'_>, may_be_missing: bool, end: &str) {
        self.open(&format!("{{% {keyword} "), name.span());
        self.expression(name);
        self.operation("load", name.span());
        self.write(&format!(",{may_be_missing}){end}"));
    }
}

/// False if minijinja itself writes some of the output, which is then text.
fn is_native(statement: &Stmt<'_>) -> bool {
    let all = |bodies: &[&[Stmt<'_>]]| bodies.iter().all(|body| body.iter().all(is_native));
    match statement {
        Stmt::Template(node) => all(&[&node.children]),
        Stmt::ForLoop(node) => !node.recursive && all(&[&node.body, &node.else_body]),
        Stmt::IfCond(node) => all(&[&node.true_body, &node.false_body]),
        Stmt::WithBlock(node) => all(&[&node.body]),
        Stmt::AutoEscape(_) | Stmt::FilterBlock(_) | Stmt::CallBlock(_) => false,
        Stmt::Block(_) | Stmt::Extends(_) | Stmt::Include(_) => false,
        _ => true,
    }
}
