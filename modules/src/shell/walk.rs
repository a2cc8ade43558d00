//! Decides which check each command of a script gets.

use brush_parser::ast::{
    Command, CompoundCommand, CompoundList, FunctionDefinition, Pipeline, SeparatorOperator, SimpleCommand,
};

use super::command::{final_command, is_grep, name, redirects, sets_option, silences_stderr, words};
use super::source::{Source, Span};
use super::splice::Splicer;

type Step = Result<(), String>;

/// What surrounds a command.
#[derive(Clone, Copy)]
pub struct Place {
    /// False where the script tests the command, silences it or leaves it in the background.
    pub checked: bool,
    /// Its status becomes that of a stage or a substitution, so it counts even if the script judges its own lines.
    pub decisive: bool,
    /// Its output goes to a later stage.
    pub piped: bool,
    /// A grep that finds nothing has not failed.
    pub searching: bool,
}

impl Place {
    pub const TOP: Self = Self { checked: true, decisive: false, piped: false, searching: false };

    fn checked_if(self, condition: bool) -> Self {
        Self { checked: self.checked && condition, ..self }
    }

    /// The flags of `checks.sh`.
    pub fn flags(self, grep: bool) -> String {
        let flags = [(true, '-'), (self.piped, 'p'), (self.searching, 'q'), (grep, 'g')];
        flags.iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect()
    }
}

impl Splicer<'_> {
    pub fn program(&mut self, source: &Source, place: Place) -> Step {
        self.lines(source, &source.program.complete_commands, place)
    }

    fn list(&mut self, source: &Source, list: &CompoundList, place: Place) -> Step {
        self.lines(source, std::slice::from_ref(list), place)
    }

    fn lines(&mut self, source: &Source, lists: &[CompoundList], place: Place) -> Step {
        let mut items = lists.iter().flat_map(|list| &list.0).peekable();
        while let Some(item) = items.next() {
            let next = items.peek().and_then(|next| self.script.get(source.and_or(&next.0)?));
            let is_inspected = next.is_some_and(|text| text.contains("PIPESTATUS"));
            let place = Place { decisive: place.decisive && items.peek().is_none(), ..place }
                .checked_if(matches!(item.1, SeparatorOperator::Sequence) && !is_inspected);
            for (index, (_, pipeline)) in item.0.iter().enumerate() {
                let is_tested = pipeline.bang || index < item.0.additional.len();
                self.pipeline(source, pipeline, place.checked_if(!is_tested && !self.silenced))?;
            }
        }
        Ok(())
    }

    fn pipeline(&mut self, source: &Source, pipeline: &Pipeline, place: Place) -> Step {
        let Some((last, earlier)) = pipeline.seq.split_last() else { return Ok(()) };
        let whole = self.tight(source.pipeline(pipeline))?;
        if earlier.is_empty() {
            return self.line(source, last, whole, place);
        }
        self.insert_if(place.checked, whole.start, "{ ");
        for (index, command) in earlier.iter().enumerate() {
            // To dash, `time` is a program, so it must stay next to its arguments.
            let span = self.tight(source.command(command))?;
            let span = if index == 0 { whole.start..span.end } else { span };
            self.stage(source, command, span, Place { decisive: true, piped: true, searching: true, ..place })?;
        }
        let span = self.tight(source.command(last))?;
        if self.runs_last_stage_itself {
            self.line(source, last, span, place)?;
        } else {
            self.stage(source, last, span, place)?;
        }
        self.insert_if(place.checked, whole.end, format!("; {}; }}", self.call("_sp_poll")));
        Ok(())
    }

    fn stage(&mut self, source: &Source, command: &Command, span: Span, place: Place) -> Step {
        // These two describe the shell that they run in, which must not be a new one.
        let is_introspective = name(command).is_some_and(|name| name == "jobs" || name == "trap");
        let place = place.checked_if(!is_introspective);
        let is_guarded = self.is_judged(command, place);
        if is_guarded {
            let site = self.site("a pipeline stage on ", &span);
            let guard = self.call(&format!("_sp_guard {site} {}", place.flags(self.ends_with_grep(command))));
            self.insert(span.start, format!("( {guard}; "));
        }
        self.command(source, command, &span, place, is_guarded)?;
        self.insert_if(is_guarded, span.end, " )");
        Ok(())
    }

    fn line(&mut self, source: &Source, command: &Command, span: Span, place: Place) -> Step {
        if name(command).is_some_and(|name| name == "exec") {
            self.silenced = silences_stderr(command).unwrap_or(self.silenced);
        }
        let has_own_status = match command {
            Command::Function(_) => false,
            // `((count++))` is false when the count was 0.
            Command::Compound(CompoundCommand::Arithmetic(sum), _) => {
                !["++", "--", "+=", "-="].iter().any(|operator| sum.expr.value.contains(operator))
            }
            Command::Compound(block, redirects) => redirects.is_some() || !is_transparent(block),
            Command::Simple(_) | Command::ExtendedTest(..) => true,
        };
        let is_judged = has_own_status && self.is_judged(command, place);
        let is_wrapped = place.checked && !matches!(command, Command::Function(_));
        self.insert_if(is_wrapped, span.start, "{ ");
        self.command(source, command, &span, place, is_judged && !redirects(command).is_empty())?;
        let check = if is_judged && !self.is_only_substitutions(command) {
            format!("_sp_line {} {}", self.site("", &span), place.flags(self.ends_with_grep(command)))
        } else {
            "_sp_poll".to_owned()
        };

        self.insert_if(is_wrapped, span.end, format!("; {}; }}", self.call(&check)));
        Ok(())
    }

    /// Adds the checks inside a command. With `marks_end`, a block says when it has run to its end.
    fn command(&mut self, source: &Source, command: &Command, span: &Span, place: Place, marks_end: bool) -> Step {
        let inside = place.checked_if(silences_stderr(command) != Some(true));
        let is_block = matches!(command, Command::Compound(..));
        self.substitutions(source, command, span, if is_block { inside } else { place })?;
        match command {
            Command::Simple(simple) => self.simple(source, simple, inside),
            Command::Function(function) => self.function(source, function),
            Command::ExtendedTest(..) => Ok(()),
            Command::Compound(block, _) => {
                let is_marked = marks_end && is_transparent(block);
                let body = self.tight(source.compound(block))?;
                self.insert_if(is_marked, body.start, "{ ");
                self.block(source, block, inside)?;
                self.insert_if(is_marked, body.end, format!("; {}; }}", self.call("_sp_ended")));
                Ok(())
            }
        }
    }

    fn simple(&mut self, source: &Source, simple: &SimpleCommand, place: Place) -> Step {
        self.traits.judges_lines |= sets_option(simple, 'e', "errexit");
        self.traits.traces |= sets_option(simple, 'x', "xtrace");
        let Some(word) = &simple.word_or_name else { return Ok(()) };
        let mut words = words(simple);
        let name = words.next().unwrap_or_default();
        match name.as_str() {
            "trap" | "eval" => self.traits.judges_lines |= words.any(|word| word.contains("$?")),
            "export" | "declare" | "typeset" => {
                self.traits.exports_functions |= words.any(|word| word.starts_with('-') && word.contains('f'));
            }
            _ if place.checked && self.traits.functions.contains_key(&name) => {
                let start = self.tight(source.word(word))?.start;
                self.insert(start, format!("_sp_call=${{_sp_on:+${{_sp_on}}{}}} ", place.flags(false)));
            }
            _ => {}
        }
        Ok(())
    }

    /// A function's lines are checked only on calls that say so, as another call may be a test.
    fn function(&mut self, source: &Source, function: &FunctionDefinition) -> Step {
        let block = &function.body.0;
        let ends_with_grep = final_command(block).is_some_and(|last| self.ends_with_grep(last));
        self.traits.functions.insert(function.fname.value.clone(), ends_with_grep);
        let place = Place::TOP.checked_if(!self.traits.exports_functions);
        let body = self.tight(source.compound(block))?;
        let enter = self.call("local _sp_rc=$? _sp_on=$_sp_call _sp_call= && _sp_status $_sp_rc");
        self.insert_if(place.checked, body.start, format!("{{ {enter}; "));
        self.block(source, block, place)?;
        self.insert_if(place.checked, body.end, "; }");
        Ok(())
    }

    fn block(&mut self, source: &Source, block: &CompoundCommand, place: Place) -> Step {
        let tested = place.checked_if(false);
        match block {
            CompoundCommand::Arithmetic(sum) => self.traits.judges_lines |= sum.expr.value.contains("$?"),
            CompoundCommand::Coprocess(_) => {}
            CompoundCommand::BraceGroup(group) => self.list(source, &group.list, place)?,
            CompoundCommand::Subshell(subshell) => self.list(source, &subshell.list, place)?,
            CompoundCommand::ForClause(clause) => self.list(source, &clause.body.list, place)?,
            CompoundCommand::ArithmeticForClause(clause) => self.list(source, &clause.body.list, place)?,
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(source, &clause.0, tested)?;
                self.list(source, &clause.1.list, place)?;
            }
            CompoundCommand::CaseClause(clause) => {
                for body in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
                    self.list(source, body, place)?;
                }
            }
            CompoundCommand::IfClause(clause) => {
                let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
                for (condition, body) in [(Some(&clause.condition), &clause.then)].into_iter().chain(others) {
                    condition.map_or(Ok(()), |condition| self.list(source, condition, tested))?;
                    self.list(source, body, place)?;
                }
            }
        }
        Ok(())
    }

    fn is_judged(&self, command: &Command, place: Place) -> bool {
        let ends_silently = match command {
            Command::Compound(block @ CompoundCommand::Subshell(_), _) => {
                final_command(block).and_then(silences_stderr)
            }
            _ => None,
        };
        place.checked
            && (place.decisive || !self.traits.judges_lines)
            && silences_stderr(command).or(ends_silently) != Some(true)
    }

    fn ends_with_grep(&self, command: &Command) -> bool {
        match command {
            Command::Simple(simple) => {
                let function = name(command).and_then(|name| self.traits.functions.get(&name).copied());
                function.unwrap_or_else(|| is_grep(simple))
            }
            Command::Compound(block, _) => final_command(block).is_some_and(|last| self.ends_with_grep(last)),
            _ => false,
        }
    }

    fn insert_if(&mut self, condition: bool, at: usize, text: impl Into<String>) {
        if condition {
            self.insert(at, text);
        }
    }
}

/// Whether a block's status is only ever that of one of its lines, which has been judged already.
fn is_transparent(block: &CompoundCommand) -> bool {
    !matches!(block, CompoundCommand::Subshell(_) | CompoundCommand::Arithmetic(_))
}
