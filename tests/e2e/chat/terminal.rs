//! A real terminal: a shell in a tmux server of the test's own.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use tine_tests::*;

pub struct Terminal<'a>(&'a Project);

impl<'a> Terminal<'a> {
    /// Types `command` at a shell whose prompt is `shell$`.
    pub fn start(project: &'a Project, command: &str) -> Self {
        Self::sized(project, (100, 30), command)
    }

    /// The same, with so many columns and rows.
    pub fn sized(project: &'a Project, (columns, rows): (u16, u16), command: &str) -> Self {
        let terminal = Self(project);
        let folder = std::path::Path::new(env!("CARGO_BIN_EXE_tine")).parent().unwrap();
        let shell = format!("PATH='{}':$PATH PS1='shell$ ' exec bash --norc", folder.display());
        terminal.tmux(&["new-session", "-d", "-x", &columns.to_string(), "-y", &rows.to_string(), &shell]);
        terminal.tmux(&["set", "-s", "set-clipboard", "on"]);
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

    /// It waits for each of the two to show, since text that arrives together with an Enter is a paste.
    pub fn enter(&self, text: &str) {
        let before = self.until_cursor(|cursor| !cursor.is_empty());
        self.type_text(text);
        let column = |cursor: &str| cursor.split(',').next().map(str::to_owned);
        let typed = self.until_cursor(|cursor| !cursor.is_empty() && column(cursor) != column(&before));
        self.press(&["Enter"]);
        self.until_cursor(|cursor| cursor != typed);
    }

    /// The cursor's column and row, once they are as wanted. They are empty while it is hidden.
    fn until_cursor(&self, holds: impl Fn(&str) -> bool) -> String {
        let cursor = RefCell::new(String::new());
        self.until("the cursor move", |_| {
            let place = self.tmux(&["display", "-p", "#{?cursor_flag,#{cursor_x}#,#{cursor_y},}"]);
            cursor.replace(place.trim().to_owned());
            holds(&cursor.borrow())
        });
        cursor.into_inner()
    }

    /// Pastes with the markers that most terminals put around a paste.
    pub fn paste(&self, text: &str) {
        self.load(text);
        self.tmux(&["paste-buffer", "-dp"]);
    }

    pub fn paste_without_markers(&self, text: &str) {
        self.load(text);
        self.tmux(&["paste-buffer", "-d"]);
    }

    fn load(&self, text: &str) {
        let file = self.0.scratch.join("pasted");
        self.0.write(&file, text);
        self.tmux(&["load-buffer", file.to_str().unwrap()]);
    }

    /// Lets the pause go by in which an approval takes no answer that might be an accident.
    pub fn read_the_question(&self) {
        std::thread::sleep(Duration::from_millis(750));
    }

    /// What is in view.
    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    /// The line that shows `text`, with its colour codes.
    pub fn colored(&self, text: &str) -> String {
        let row = self.text().lines().position(|line| line.contains(text)).expect(text);
        self.tmux(&["capture-pane", "-pe", "-S", "-"]).lines().nth(row).unwrap().to_owned()
    }

    /// Waits until the input box holds just this.
    #[track_caller]
    pub fn drafts(&self, wanted: &str) {
        self.shows(&format!("─\n{}\n─", format!("> {}", wanted.replace('\n', "\n  ")).trim_end()));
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
