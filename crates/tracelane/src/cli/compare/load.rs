//! One side of a comparison, merged from the files of any number of shards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tracelane_formats::Source;
use tracelane_formats::sheet::results::{self, BoardRow, NetRow};
use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::files::has_extension;

#[derive(Default)]
pub(super) struct Results {
    pub boards: BTreeMap<String, BoardRow>,
    /// By board, then by net. Empty where there is no `nets.csv`.
    pub nets: BTreeMap<String, BTreeMap<String, NetRow>>,
}

pub(super) fn results(path: &Path) -> Result<Results> {
    let mut all = Results::default();
    for file in files_in(path)? {
        let source = Source::open(&file)?;
        for (line, row) in results::read_boards(&source)? {
            // Shards that shared a folder each hold the others' rows too.
            if all
                .boards
                .get(&row.board)
                .is_some_and(|other| *other != BoardRow { seconds: other.seconds, ..row.clone() })
            {
                return Err(source
                    .at_line(
                        line,
                        format!("board `{}` is listed twice, with different results", row.board),
                    )
                    .into());
            }
            all.boards.insert(row.board.clone(), row);
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let nets = file.with_file_name(name.replacen("results", "nets", 1));
        if nets != file && nets.is_file() {
            for row in results::read_nets(&Source::open(&nets)?)? {
                all.nets.entry(row.board.clone()).or_default().insert(row.net.clone(), row);
            }
        }
    }
    if all.boards.is_empty() {
        Err(Error::about(path, "there are no results here; `tracelane batch` writes them"))
    } else {
        Ok(all)
    }
}

/// `path` if it is a file; otherwise the results files below it, by name or by their columns.
fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let file = entry.map_err(Error::usage)?.into_path();
        let is_results = || {
            file.ends_with("results.csv")
                || Source::open(&file).is_ok_and(|source| results::is_results(&source))
        };
        if has_extension(&file, "csv") && file.is_file() && is_results() {
            files.push(file);
        }
    }
    Ok(files)
}
