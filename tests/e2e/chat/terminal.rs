//! A real terminal: a shell in a tmux server of the test's own.

use std::time::{Duration, Instant};

use tine_tests::*;

pub struct Terminal<'a>(&'a Project);

impl<'a> Terminal<'a> {
    /// Types `command` at a shell whose prompt is `shell$`.
    pub fn start(project: &'a Project, command: &str) -> Self {
        let terminal = Self(project);
        let folder = std::path::Path::new(env!("CARGO_BIN_EXE_tine")).parent().unwrap();
        let shell = format!("PATH='{}':$PATH PS1='shell$ ' exec bash --norc", folder.display());
        terminal.tmux(&["new-session", "-d", "-x", "100", "-y", "30", &shell, ";", "set", "-s", "set-clipboard", "on"]);
        terminal.shows("shell$");
        terminal.enter(command);
        terminal
    }

    pub fn tmux(&self, args: &[&str]) -> String {
        let mut tmux = self.0.program("tmux");
        let output =
            tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.scratch.join("tmux")).args(args).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    /// Keys by tmux's names.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    pub fn type_text(&self, text: &str) {
        self.tmux(&["send-keys", "-l", "--", text]);
    }

    pub fn enter(&self, text: &str) {
        self.type_text(text);
        self.press(&["Enter"]);
    }

    /// The screen and its scrollback.
    pub fn text(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-S", "-"])
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let text = self.text();
            if holds(&text) {
                return text;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "the terminal never showed {what}:\n{text}");
            std::thread::sleep(Duration::from_millis(40));
        }
    }

    #[track_caller]
    pub fn shows(&self, wanted: &str) -> String {
        self.until(wanted, |text| text.contains(wanted))
    }

    /// Waits for this text, with no turn or command under way.
    #[track_caller]
    pub fn settles_on(&self, wanted: &str) -> String {
        self.until(wanted, |text| text.contains(wanted) && !text.contains("… ("))
    }

    #[track_caller]
    pub fn hides(&self, gone: &str) -> String {
        self.until(&format!("the end of {gone}"), |text| !text.contains(gone))
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
