//! Plans, questions, subagents, background commands, goals and schedules.
