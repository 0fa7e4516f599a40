//! The bottom of the screen: what is still changing, the input box, and the line of status.

use std::time::Instant;

use crossterm::style::Color;
use tine_protocol::{Approval, Status, TodoStatus};

use super::line::{Line, Style, paragraph};
use super::repeats::Repeats;
use super::screen::Frame;
use super::{Chat, TICK, draw, keys, markdown};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
/// Rows shown of the todo list and of completions.
const LISTED: usize = 6;

impl Chat {
    pub(super) fn frame(&mut self) -> Frame {
        let (width, height) = (self.screen.width, self.screen.height);
        let live = self.transcript.flush(&mut self.screen);
        self.announce_approval();
        self.busy_since = self.is_busy().then(|| self.busy_since.unwrap_or_else(Instant::now));
        let rule = Line::new(Style::dim(), &"─".repeat(width));
        let mut frame = Frame { lines: self.progress(), cursor: None };
        frame.lines.push(rule.clone());
        match (self.overlays.last(), self.transcript.state.approvals.first()) {
            (Some(overlay), _) => overlay.draw(&mut frame, width, self.overlay_height()),
            (None, Some(approval)) => self.choices(approval, &mut frame),
            (None, None) => self.input.draw(&mut frame, width, height / 3, false),
        }
        frame.lines.push(rule);
        match (&self.completions, self.armed) {
            (Some((completions, selected)), _) => {
                let line = |item: &tine_protocol::Completion| {
                    Line::new(Style::plain(), &format!("{:<18}", item.text.trim_end()))
                        .and(Style::dim(), &format!("  {}", item.description))
                };
                frame.lines.extend(draw::list(completions.items.iter().map(line).collect(), *selected, LISTED));
            }
            (None, Some((_, hint))) => frame.lines.push(Line::new(Style::dim(), hint)),
            (None, None) => frame.lines.push(draw::status(&self.transcript.state, width)),
        }
        let room = height.saturating_sub(frame.lines.len() + 1).min(live.len());
        frame.lines.splice(0..0, live[live.len() - room..].iter().cloned());
        frame.cursor = frame.cursor.map(|(row, column)| (row + room, column));
        frame
    }

    pub(super) fn overlay_height(&self) -> usize {
        self.screen.height.saturating_sub(8).max(2)
    }

    /// All of what is to be approved goes into the scrollback, where no window is too small for it.
    fn announce_approval(&mut self) {
        if self.transcript.state.status == Status::Idle {
            self.repeats = Repeats::default();
        }
        let Some(approval) = self.transcript.state.approvals.first() else { return self.approval = None };
        if self.approval.as_ref().is_none_or(|(id, _)| *id != approval.id) {
            let width = self.screen.width;
            self.screen.print(paragraph(Style::color(Color::DarkYellow), &format!("? {}", approval.title), width));
            self.screen.print(draw::answer(&approval.text, width));
            self.screen.print(approval.edit.as_ref().map(|edit| markdown::diff(&edit.diff, width)).unwrap_or_default());
            self.screen.ring();
            self.repeats.shown(&self.input.text);
            self.approval = Some((approval.id.clone(), 0));
        }
    }

    fn choices(&self, approval: &Approval, frame: &mut Frame) {
        let width = self.screen.width;
        frame.lines.push(Line::new(Style::bold(), &approval.title));
        let line = |choice: &tine_protocol::Choice| {
            Line::new(Style::accent(), &format!("{}  ", choice.key)).and(Style::plain(), &choice.label)
        };
        let selected = self.approval.as_ref().map_or(0, |(_, selected)| *selected);
        let chosen = keys::chosen(approval, selected, &self.input.text);
        let rows = approval.choices.iter().map(line).collect();
        frame.lines.extend(draw::list(rows, chosen.unwrap_or(selected), self.overlay_height()));
        let hint = match chosen {
            Some(_) => "Type a key or use the arrows, then Enter.",
            None => "Enter queues this as a prompt. Clear it to answer.",
        };
        frame.lines.push(Line::new(Style::dim(), hint));
        self.input.draw(frame, width, 3, false);
    }

    /// The spinner, open tasks, queued prompts and attachments.
    fn progress(&self) -> Vec<Line> {
        let (state, mut lines) = (&self.transcript.state, Vec::new());
        if let Some(elapsed) = self.busy_since.map(|since| since.elapsed()) {
            let spinner = SPINNER[(elapsed.as_millis() / TICK.as_millis()) as usize % SPINNER.len()];
            let activity = if state.activity.is_empty() { "Working…" } else { &state.activity };
            let stop = if state.status == Status::Idle { "" } else { " · Esc stops" };
            let line = Line::new(Style::accent(), spinner).and(Style::plain(), &format!(" {activity}"));
            lines.extend(line.and(Style::dim(), &format!(" ({} s{stop})", elapsed.as_secs())).wrap(self.screen.width));
        } else if let Some(action) = &state.session.resume_turn {
            lines
                .push(Line::new(Style::dim(), &format!("The turn was cut short. {} goes on with it.", action.command)));
        }
        if !self.overlays.is_empty() {
            return lines;
        }
        let open = state.todos.iter().position(|todo| todo.status != TodoStatus::Completed);
        let todos = state.todos.iter().skip(open.map_or(usize::MAX, |first| first.saturating_sub(1))).take(LISTED);
        lines.extend(todos.map(|todo| match todo.status {
            TodoStatus::Completed => Line::new(Style::dim(), &format!("  [x] {}", todo.content)),
            TodoStatus::InProgress => Line::new(Style::bold(), &format!("  [>] {}", todo.content)),
            TodoStatus::Pending => Line::new(Style::plain(), &format!("  [ ] {}", todo.content)),
        }));
        for prompt in &state.queue {
            let heading = match &prompt.held {
                Some(why) => format!("{why} (↑ edits, /queue send sends)"),
                None => "Queued (↑ edits)".to_owned(),
            };
            lines.push(Line::new(Style::dim(), &format!("{heading}: {}", tine_session::text::line(&prompt.text, 200))));
        }
        let attached = tine_session::text::count(self.attachments.len(), "attachment");
        lines.extend((!self.attachments.is_empty()).then(|| Line::new(Style::dim(), &format!("+ {attached}"))));
        lines
    }
}
