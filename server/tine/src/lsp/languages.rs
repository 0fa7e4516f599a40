//! The editor's other language servers and its terminal, reached through a Tine plugin.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tine_protocol::{Empty, ForwardParams, Forwarded, LanguageServer, OpenFile, OpenFiles, OpenParams, TerminalOutput};
use tine_tools::Workspace;
use tine_tools::language::{METHODS, Servers, uri_of};
use tower_lsp::lsp_types::request::Request;

use super::buffers::Buffers;

enum Open {}

impl Request for Open {
    type Params = OpenParams;
    type Result = OpenFiles;
    const METHOD: &'static str = "tine/open";
}

enum Forward {}

impl Request for Forward {
    type Params = ForwardParams;
    type Result = Forwarded;
    const METHOD: &'static str = "tine/forward";
}

pub enum Terminal {}

impl Request for Terminal {
    type Params = Empty;
    type Result = TerminalOutput;
    const METHOD: &'static str = "tine/terminal";
}

pub struct EditorServers(pub Arc<Buffers>);

#[tower_lsp::async_trait]
impl Servers for EditorServers {
    async fn open(&self, _: &Workspace, paths: &[PathBuf], reopen: bool) -> Result<Vec<OpenFile>, String> {
        let uri = |path: &PathBuf| self.0.find(path).map_or_else(|| uri_of(path), |(uri, ..)| uri.into());
        let methods = METHODS.iter().map(|(method, _)| (*method).to_owned()).collect();
        let params = OpenParams { uris: paths.iter().map(uri).collect(), methods, reopen };
        let OpenFiles { files } = self.0.ask_as::<Open>("The editor's language server", params).await?;
        for (path, file) in paths.iter().zip(&files) {
            self.0.set_hidden(path, file.hidden);
        }
        Ok(files)
    }

    async fn request(&self, server: &LanguageServer, uri: &str, method: &str, params: Value) -> Result<Value, String> {
        let params =
            ForwardParams { server: server.id.clone(), uri: uri.to_owned(), method: method.to_owned(), params };
        let forwarded = self.0.ask_as::<Forward>(&format!("The language server {}", server.name), params).await?;
        Ok(forwarded.result.unwrap_or_default())
    }

    fn version(&self, _: &LanguageServer, path: &Path) -> Option<i32> {
        self.0.find(path).map(|(_, version, _)| version)
    }
}
