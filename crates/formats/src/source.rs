//! An input's text, and messages that point into it.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::limits;

/// An error or a warning about an input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The file, as the user named it.
    pub file: String,
    /// The line, counted from 1, if one line is to blame.
    pub line: Option<usize>,
    /// What is wrong, and where possible what to do.
    pub cause: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}:{line}: {}", self.file, self.cause),
            None => write!(out, "{}: {}", self.file, self.cause),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// What a reader returns.
pub type Result<T> = std::result::Result<T, Diagnostic>;

/// What a reader wants the user to know, though it could go on.
pub type Warnings = Vec<Diagnostic>;

/// The text of an input, with the name that messages call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Text that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// Decodes `bytes`. What is not Unicode becomes U+FFFD, which is harmless in a comment or a
    /// part's value; readers refuse it in the names that they must write back.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Self {
        Self::new(name, encoding_rs::UTF_8.decode(bytes).0)
    }

    /// Reads a file, as [`Source::from_bytes`] does.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::from_bytes(path.display().to_string(), &read_bytes(path)?))
    }

    /// Reads a file that will be written back byte for byte, and so must be UTF-8.
    pub fn open_exact(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        match String::from_utf8(read_bytes(path)?) {
            Ok(text) => Ok(Self { name, text }),
            Err(error) => {
                let line = line_of(error.as_bytes(), error.utf8_error().valid_up_to());
                Err(Diagnostic { file: name, line: Some(line), cause: NOT_UTF8.to_owned() })
            }
        }
    }

    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's name without its folder and extension.
    pub fn stem(&self) -> String {
        Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A message about the file as a whole.
    pub fn about(&self, cause: impl Into<String>) -> Diagnostic {
        Diagnostic { file: self.name.clone(), line: None, cause: cause.into() }
    }

    /// A message about a line, counted from 1.
    pub fn at_line(&self, line: usize, cause: impl Into<String>) -> Diagnostic {
        Diagnostic { line: Some(line), ..self.about(cause) }
    }

    /// A message about the line that holds the byte at `offset`.
    pub fn at(&self, offset: usize, cause: impl Into<String>) -> Diagnostic {
        self.at_line(line_of(self.text.as_bytes(), offset), cause)
    }
}

/// The cause to give for text that could not be decoded.
pub(crate) const NOT_UTF8: &str = "this text is not UTF-8; save the file in that encoding";

fn line_of(text: &[u8], offset: usize) -> usize {
    1 + text[..offset.min(text.len())].iter().filter(|&&byte| byte == b'\n').count()
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    const COMPOUND_FILE: [u8; 4] = [0xD0, 0xCF, 0x11, 0xE0];
    let refuse = |cause| Diagnostic { file: path.display().to_string(), line: None, cause };
    let unreadable = |error| refuse(format!("cannot read it: {error}"));
    let too_large = || refuse(format!("it is past the limit of {} MiB", limits::FILE_BYTES >> 20));

    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > limits::FILE_BYTES {
        return Err(too_large());
    }
    // A pipe has no size to go by, so the reading is bounded as well.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        Err(too_large())
    } else if bytes.starts_with(&COMPOUND_FILE) {
        Err(refuse("it is a binary document, such as an OrCAD schematic, not a text file".into()))
    } else {
        Ok(bytes)
    }
}
