//! Finding things by name, and saying so when that fails.

use std::collections::HashMap;

/// Says that there is no `what` called `name`, and suggests the nearest of the `known` names.
pub fn unknown_name<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    const LONGEST_NAME: usize = 80;
    let wanted: String = name.chars().take(LONGEST_NAME).flat_map(char::to_lowercase).collect();
    let known: Vec<&str> = known.into_iter().filter(|name| name.len() <= LONGEST_NAME).collect();
    let nearest = known
        .iter()
        .map(|&other| (strsim::osa_distance(&wanted, &other.to_lowercase()), other))
        .filter(|&(edits, other)| edits <= (other.len() / 3).max(1) && edits < other.len())
        .min();
    match nearest {
        Some((_, other)) => format!("unknown {what} `{name}`; did you mean `{other}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`"),
        None => format!("unknown {what} `{name}`; there are {}", list_some(&known, 16)),
    }
}

/// The first `most` of `names`, and how many more there are.
pub fn list_some(names: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Values by name. A name matches exactly or, failing that, in any case if only one does.
#[derive(Debug)]
pub(crate) struct Names<T> {
    values: Vec<T>,
    exact: HashMap<String, usize>,
    folded: HashMap<String, Option<usize>>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self { values: Vec::new(), exact: HashMap::new(), folded: HashMap::new() }
    }
}

impl<T> Names<T> {
    /// The value with exactly this name, which `make` supplies if it is new.
    pub fn entry(&mut self, name: &str, make: impl FnOnce() -> T) -> &mut T {
        let index = self.exact.get(name).copied().unwrap_or_else(|| {
            let index = self.values.len();
            self.values.push(make());
            self.exact.insert(name.to_owned(), index);
            self.folded
                .entry(name.to_lowercase())
                .and_modify(|only| *only = None)
                .or_insert(Some(index));
            index
        });
        &mut self.values[index]
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        let index = self.exact.get(name).copied();
        index.or_else(|| *self.folded.get(&name.to_lowercase())?).map(|index| &self.values[index])
    }

    /// The message for a `name` that [`Names::get`] did not find.
    pub fn unknown(&self, what: &str, name: &str) -> String {
        let mut known: Vec<&str> = self.exact.keys().map(String::as_str).collect();
        known.sort_unstable();
        unknown_name(what, name, known)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_is_folded_only_when_one_name_fits() {
        let mut names = Names::default();
        for (name, value) in [("clk", 1), ("CLK", 2), ("Gnd", 3)] {
            names.entry(name, || value);
        }
        assert_eq!(["CLK", "Clk", "GND"].map(|name| names.get(name)), [Some(&2), None, Some(&3)]);
    }

    #[test]
    fn a_near_miss_gets_a_suggestion() {
        let message = |name| unknown_name("layer", name, ["top", "bottom"]);
        assert_eq!(message("botom"), "unknown layer `botom`; did you mean `bottom`?");
        assert_eq!(message("inner"), "unknown layer `inner`; there are top, bottom");
    }
}
