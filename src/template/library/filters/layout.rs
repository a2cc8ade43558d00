//! Filters that arrange text in lines.

use minijinja::Value;

use crate::problem::Result;
use crate::template::library::call::fail;
use crate::template::library::methods::text::{join, lines};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;

pub const FILTERS: &[Builtin] = &[
    define("indent", "width first blank", indent),
    define("comment", "style * decoration beginning end prefix prefix_count postfix postfix_count newline", comment),
    define("truncate", "length killwords end leeway", truncate),
    define("wordwrap", "width break_long_words wrapstring break_on_hyphens", word_wrap),
    define("pprint", "", |call| value::repr(&value::plain(call.input)?).map(Value::from)),
];

fn indent(call: &Call<'_>) -> Result<Value> {
    let text = call.input.as_str().ok_or_else(|| value::expected("text", call.input))?.to_owned() + "\n";
    let margin = match call.get("width").and_then(Value::as_str) {
        Some(margin) => margin.to_owned(),
        None => " ".repeat(call.size_or("width", 4)?),
    };
    let (mut out, indents_blank) =
        (if call.flag("first") { margin.clone() } else { String::new() }, call.flag("blank"));
    for (index, line) in lines(&text, false).into_iter().enumerate() {
        if index > 0 {
            out.extend(["\n", if line.is_empty() && !indents_blank { "" } else { &margin }]);
        }
        out += line;
        value::check_bytes(out.len())?;
    }
    Ok(out.into())
}

fn comment(call: &Call<'_>) -> Result<Value> {
    let (beginning, decoration, end) = match &*call.text_or("style", "plain")? {
        "plain" => ("", "# ", ""),
        "erlang" => ("", "% ", ""),
        "c" => ("", "// ", ""),
        "cblock" => ("/*", " * ", " */"),
        "xml" => ("<!--", " - ", "-->"),
        other => return fail(format!("`{other}` is not plain, erlang, c, cblock or xml")),
    };
    let (decoration, newline) = (call.text_or("decoration", decoration)?, call.text_or("newline", "\n")?);
    let bare = decoration.trim_end();
    let (prefix, postfix) = (call.text_or("prefix", bare)?, call.text_or("postfix", bare)?);
    let mut rows: Vec<String> = Vec::new();
    rows.extend(Some(call.text_or("beginning", beginning)?.into_owned()).filter(|row| !row.is_empty()));
    if !prefix.is_empty() {
        rows.extend(vec![
            if prefix == newline { String::new() } else { prefix.into_owned() };
            call.size_or("prefix_count", 1)?
        ]);
    }
    let text = call.input_text()?;
    let mut body = text.split(&*newline).peekable();
    while let Some(line) = body.next() {
        rows.push([if line.is_empty() && body.peek().is_some() { bare } else { &decoration }, line].concat());
    }
    rows.extend(vec![postfix.into_owned(); call.size_or("postfix_count", 1)?]);
    rows.extend(Some(call.text_or("end", end)?.into_owned()).filter(|row| !row.is_empty()));
    Ok(rows.join(&newline).into())
}

fn truncate(call: &Call<'_>) -> Result<Value> {
    let (text, length, end) = (call.input_text()?, call.size_or("length", 255)?, call.text_or("end", "...")?);
    let Some(room) = length.checked_sub(end.chars().count()) else {
        return fail("the length is shorter than the ending");
    };
    if text.chars().count() <= length + call.size_or("leeway", 5)? {
        return Ok(text.into());
    }
    let start: String = text.chars().take(room).collect();
    let kept = start.rsplit_once(' ').filter(|_| !call.flag("killwords")).map_or(&*start, |(words, _)| words);
    Ok([kept, &end].concat().into())
}

fn word_wrap(call: &Call<'_>) -> Result<Value> {
    let (text, width) = (call.input_text()?, call.size_or("width", 79)?.max(1));
    let (breaks_words, breaks_at_hyphens) =
        (call.flag_or("break_long_words", true), call.flag_or("break_on_hyphens", true));
    let mut rows = Vec::new();
    for paragraph in lines(&text, false) {
        let (characters, first_row) = (paragraph.chars().collect::<Vec<_>>(), rows.len());
        let is_joined = |a: &char, b: &char| {
            a.is_whitespace() == b.is_whitespace() && !(breaks_at_hyphens && *a == '-' && b.is_alphabetic())
        };
        let mut row: Vec<char> = Vec::new();
        for mut piece in characters.chunk_by(is_joined) {
            while row.len() + piece.len() > width {
                if piece.len() > width && (breaks_words || row.is_empty()) {
                    let (head, tail) = piece.split_at(if breaks_words { width - row.len() } else { piece.len() });
                    row.extend(head);
                    piece = tail;
                }
                rows.push(Value::from(row.drain(..).collect::<String>().trim_end()));
            }
            if !row.is_empty() || rows.len() == first_row || piece.first().is_some_and(|first| !first.is_whitespace()) {
                row.extend(piece);
            }
        }
        if !row.is_empty() || rows.len() == first_row {
            rows.push(row.iter().collect::<String>().trim_end().into());
        }
    }
    join(&rows, &call.text_or("wrapstring", "\n")?)
}
