use std::fmt;
use std::path::Path;

use tracelane_formats::Diagnostic;

/// Why a file could not be read or written, or an option not be applied. Its text gives the file,
/// the line and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Diagnostic);

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error that no file is to blame for.
    pub(crate) fn usage(cause: impl fmt::Display) -> Self {
        Self::about(Path::new(""), cause)
    }

    pub(crate) fn about(file: &Path, cause: impl fmt::Display) -> Self {
        Self(Diagnostic { file: file.display().to_string(), line: None, cause: cause.to_string() })
    }

    /// The line to blame, counted from 1, if there is one.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(diagnostic)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.0.file.is_empty() { out.write_str(&self.0.cause) } else { self.0.fmt(out) }
    }
}

impl std::error::Error for Error {}
