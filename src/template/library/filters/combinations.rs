use minijinja::Value;

use crate::problem::Result;
use crate::template::library::call::{fail, list};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;

pub const FILTERS: &[Builtin] = &[
    define("zip", "* strict", |call| {
        let lists = lists(call)?;
        let (shortest, rows) = (lists.iter().map(Vec::len).min().unwrap_or_default(), zip_longest(&lists, &().into()));
        if call.flag("strict") && rows.len() != shortest {
            return fail("the lists differ in length");
        }
        Ok(list(rows.into_iter().take(shortest)))
    }),
    define("zip_longest", "* fillvalue", |call| Ok(list(zip_longest(&lists(call)?, &call.get("fillvalue").into())))),
    define("product", "* repeat", |call| {
        let lists = lists(call)?;
        let count = lists.len() * call.size_or("repeat", 1)?;
        product(&lists.into_iter().cycle().take(count).collect::<Vec<_>>())
    }),
    define("permutations", "r", |call| arrangements(call, |chosen, next| !chosen.contains(&next))),
    define("combinations", "r", |call| {
        arrangements(call, |chosen, next| chosen.last().is_none_or(|last| *last < next))
    }),
];

fn lists(call: &Call<'_>) -> Result<Vec<Vec<Value>>> {
    [call.input].into_iter().chain(call.rest()).map(value::items).collect()
}

pub fn zip_longest(lists: &[Vec<Value>], filling: &Value) -> Vec<Value> {
    let row = |index| {
        value::tuple(lists.iter().map(|list| list.get(index).unwrap_or(filling)).cloned().collect::<Vec<Value>>())
    };
    (0..lists.iter().map(Vec::len).max().unwrap_or_default()).map(row).collect()
}

pub fn product(lists: &[Vec<Value>]) -> Result<Value> {
    let count = lists.iter().map(Vec::len).fold(1, usize::saturating_mul);
    value::check_items(count)?;
    Ok(list((0..count).map(|mut number| {
        let mut row = Vec::with_capacity(lists.len());
        for list in lists.iter().rev() {
            row.push(list[number % list.len()].clone());
            number /= list.len();
        }
        row.reverse();
        value::tuple(row)
    })))
}

/// Every row of `r` items in which each index is one that `may_follow` those before it.
fn arrangements(call: &Call<'_>, may_follow: fn(&[usize], usize) -> bool) -> Result<Value> {
    let items = call.items()?;
    let mut rows = vec![Vec::new()];
    for _ in 0..call.size_or("r", items.len() as i64)?.min(items.len() + 1) {
        let mut longer = Vec::new();
        for row in &rows {
            longer
                .extend((0..items.len()).filter(|next| may_follow(row, *next)).map(|next| [row, &[next][..]].concat()));
            value::check_items(longer.len())?;
        }
        rows = longer;
    }
    Ok(list(rows.iter().map(|row| value::tuple(row.iter().map(|index| items[*index].clone()).collect::<Vec<_>>()))))
}
