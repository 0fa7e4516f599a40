//! The formats that a conversation can be exported in.

use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "txt")]
    Text,
    Html,
    Json,
    Bundle,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Text => "txt",
            Self::Html => "html",
            Self::Json => "json",
            Self::Bundle => "bundle",
        }
    }

    /// The format that was asked for, else the one that the file's name suggests.
    pub fn choose(asked: Option<Self>, file: Option<&Path>) -> Self {
        let by_name = || clap::ValueEnum::from_str(file?.extension()?.to_str()?, true).ok();
        asked.or_else(by_name).unwrap_or_default()
    }
}
