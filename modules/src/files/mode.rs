use serde_json::Value;

use crate::parameter::{FromArgument, Kind, python_text};

/// Permissions, as `"0644"`, `u=rw,g+r` or `preserve`.
#[derive(Debug, Clone, PartialEq)]
pub enum Mode {
    Bits(u32),
    Symbolic(Vec<Clause>),
    /// Those of the source of a copy.
    Preserve,
}

/// One step of a symbolic mode, such as `ug+rw`.
#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    /// The bits that belong to the classes named. `None`: all that the umask allows.
    classes: Option<u32>,
    operator: char,
    letters: String,
}

impl Mode {
    /// The permissions of something that now has `current`.
    pub fn resolve(&self, current: u32, is_directory: bool, umask: u32) -> u32 {
        match self {
            Self::Bits(bits) => *bits,
            Self::Preserve => current,
            Self::Symbolic(clauses) => {
                clauses.iter().fold(current, |mode, clause| clause.apply(mode, is_directory, umask))
            }
        }
    }

    /// As `chmod` takes it. `preserve` is empty.
    pub(super) fn spelling(&self) -> String {
        let spell = |clause: &Clause| {
            let named = |(_, bit): &(char, u32)| clause.classes.is_some_and(|classes| classes & bit != 0);
            let classes = [('u', 0o100), ('g', 0o10), ('o', 0o1)].into_iter().filter(named).map(|(name, _)| name);
            classes.chain([clause.operator]).chain(clause.letters.chars()).collect::<String>()
        };
        match self {
            Self::Bits(bits) => format!("{bits:05o}"),
            Self::Symbolic(clauses) => clauses.iter().map(spell).collect::<Vec<_>>().join(","),
            Self::Preserve => String::new(),
        }
    }

    fn parse_symbolic(text: &str) -> Option<Self> {
        let mut clauses = Vec::new();
        for part in text.split(',') {
            let (names, steps) = part.split_at(part.find(['+', '-', '='])?);
            let class = |name| Some([0o4700, 0o2070, 0o1007, 0o7777]["ugoa".find(name)?]);
            let classes = names.chars().try_fold(0, |all, name| Some(all | class(name)?))?;
            let operators = steps.matches(['+', '-', '=']).flat_map(str::chars);
            for (operator, letters) in operators.zip(steps.split(['+', '-', '=']).skip(1)) {
                letters.chars().all(|letter| "rwxXstugo".contains(letter)).then_some(())?;
                clauses.push(Clause {
                    classes: Some(classes).filter(|bits| *bits != 0),
                    operator,
                    letters: letters.into(),
                });
            }
        }
        Some(Self::Symbolic(clauses))
    }
}

impl Clause {
    fn apply(&self, mode: u32, is_directory: bool, umask: u32) -> u32 {
        let meaning = |letter| match letter {
            'r' => 0o444,
            'w' => 0o222,
            'X' if !is_directory && mode & 0o111 == 0 => 0,
            'x' | 'X' => 0o111,
            's' => 0o6000,
            't' => 0o1000,
            'u' => (mode >> 6 & 7) * 0o111,
            'g' => (mode >> 3 & 7) * 0o111,
            _ => (mode & 7) * 0o111,
        };
        let bits = self.letters.chars().fold(0, |bits, letter| bits | meaning(letter)) & self.classes.unwrap_or(!umask);
        match self.operator {
            '+' => mode | bits,
            '-' => mode & !bits,
            _ => mode & !self.classes.unwrap_or(0o7777) | bits,
        }
    }
}

impl FromArgument for Mode {
    const KIND: Kind = Kind::Any;

    fn from_argument(value: Value) -> Result<Self, String> {
        let number = value.as_u64();
        let text = python_text(value);
        match number.or_else(|| u64::from_str_radix(text.trim().trim_start_matches("0o"), 8).ok()) {
            Some(bits @ ..=0o7777) => Some(Self::Bits(bits as u32)),
            Some(_) => None,
            None if text == "preserve" => Some(Self::Preserve),
            None => Self::parse_symbolic(&text),
        }
        .ok_or_else(|| format!("`{text}` is not a mode; write it like \"0644\" or \"u=rw,g=r\""))
    }

    /// YAML turns `0644` into 420, so a number is refused only if its digits make more sense than its value.
    fn refuse_literal(value: &Value) -> Option<String> {
        let number = u32::try_from(value.as_u64()?).ok()?;
        let as_written = u32::from_str_radix(&number.to_string(), 8).ok()?;
        // 500 is 0764, which is sensible but far rarer than 0500.
        (is_sensible(as_written) && (!is_sensible(number) || number == 500)).then(|| {
            format!("the number {number} means the permissions {number:04o}; write \"{as_written:04o}\", in quotes")
        })
    }
}

/// The owner can read, nobody else can do more than the owner, and nobody can write without reading.
fn is_sensible(bits: u32) -> bool {
    let [owner, group, other] = [bits >> 6 & 7, bits >> 3 & 7, bits & 7];
    bits <= 0o7777 && owner & 4 != 0 && (group | other) & !owner == 0 && ![group, other].contains(&2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_only_numbers_that_lost_their_leading_zero() {
        for number in
            [400, 440, 444, 500, 550, 555, 600, 640, 644, 660, 664, 666, 700, 711, 750, 755, 775, 777, 1777, 2755]
        {
            let refusal = Mode::refuse_literal(&number.into()).unwrap_or_default();
            assert!(refusal.contains(&format!("\"{number:04}\"")), "{number}: {refusal}");
        }
        for bits in
            [0, 0o400, 0o440, 0o600, 0o640, 0o644, 0o660, 0o664, 0o700, 0o755, 0o770, 0o777, 0o1777, 0o2755, 0o4755]
        {
            assert_eq!(Mode::refuse_literal(&bits.into()), None, "{bits:o}");
        }
    }

    #[test]
    fn symbolic_modes_mean_what_they_do_to_chmod() {
        for (text, before, after) in [
            ("u=rw,g=r,o=", 0o777, 0o640),
            ("+w", 0o444, 0o644),
            ("a+X", 0o644, 0o644),
            ("go+X", 0o744, 0o755),
            ("g=u-w,u+s,o+t", 0o700, 0o5750),
        ] {
            assert_eq!(Mode::from_argument(text.into()).unwrap().resolve(before, false, 0o022), after, "{text}");
        }
        assert!(["rw", "u+q", "0888", "17777", ""].iter().all(|text| Mode::from_argument((*text).into()).is_err()));
    }
}
