use serde_json::Value;

/// The size of a quantity such as `250m`, `1.5Gi` or `1e3`.
pub fn size(quantity: &Value) -> Option<f64> {
    let Some(text) = quantity.as_str().map(str::trim) else { return quantity.as_f64() };
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |units: &[&str]| units.iter().position(|unit| *unit == &text[number.len()..]).map(|at| at as i32);
    let binary = power(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|power| 1024_f64.powi(power));
    let decimal = power(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]).map(|power| 1000_f64.powi(power - 3));
    Some(number.parse::<f64>().ok()? * binary.or(decimal)?)
}

/// Whether both are quantities, and the first is larger by more than rounding explains.
pub fn exceeds(first: &Value, second: &Value) -> bool {
    size(first).zip(size(second)).is_some_and(|(first, second)| first - second > second.abs() * 1e-14)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::exceeds;

    #[test]
    fn compares_across_units() {
        let table = json!([
            ["4Gi", "1Gi", true],
            ["1Gi", "1G", true],
            ["1G", "1Gi", false],
            ["1024Mi", "1Gi", false],
            [255, "2", true],
            ["300m", 0.3, false],
            [0.3, "300m", false],
            ["301m", 0.3, true],
            ["1e3", "999", true],
            ["1E", "1P", true],
            ["lots", "1", false],
            ["1", null, false],
            ["1073741825", "1Gi", true]
        ]);
        for row in table.as_array().unwrap() {
            assert_eq!(exceeds(&row[0], &row[1]), row[2], "{row}");
        }
    }
}
